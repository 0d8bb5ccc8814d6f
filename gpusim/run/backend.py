"""Where a run is computed: on a GPU, or by the reference."""

import os
import threading
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial

from gpusim.cpu.stepper import ReferenceStepper
from gpusim.gpu.context import NoOpenGLError, open_device
from gpusim.gpu.device import Device
from gpusim.gpu.passes import World
from gpusim.gpu.stepper import GpuStepper
from gpusim.model.arrays import State, in_declared_types
from gpusim.model.errors import GpusimError, unknown, warn
from gpusim.model.model import Baseline, Clock, Stepper, Watch
from gpusim.model.preset import Preset
from gpusim.model.work import in_one_slice, in_thread

BACKENDS = ("auto", "gpu", "cpu")


def checked_backend_name(typed: object) -> str:
    if (name := str(typed).strip().lower()) not in BACKENDS:
        raise unknown("backend", typed, BACKENDS)
    return name


@dataclass(frozen=True)
class Backend:
    gpu: Device | None
    device_index: int | None
    threaded: bool = False  # the reference works in a thread, so that a window stays alive
    _lock: AbstractContextManager[object] = field(
        default_factory=threading.RLock, init=False, compare=False
    )

    @classmethod
    def choose(cls, name: str, device_index: int | None) -> "Backend":
        choice = checked_backend_name(name)
        if choice == "cpu":
            return cls(None, device_index)
        try:
            device = open_device(device_index)
            if not device.has_compute:
                raise NoOpenGLError(
                    f"{device.name} offers OpenGL {device.version}, and compute shaders need 4.3"
                )
        except NoOpenGLError as lack:
            if choice == "gpu":
                raise GpusimError(f"the GPU backend is not available: {lack}") from None
            warn(f"using the slower CPU backend: {lack}")
            return cls(None, device_index)
        return cls(device, device_index)

    @property
    def name(self) -> str:
        return "cpu" if self.gpu is None else "gpu"

    @property
    def device_name(self) -> str:
        return "numpy" if self.gpu is None else self.gpu.name

    def active(self) -> AbstractContextManager[object]:
        """The block in which its steppers may be used, by one thread at a time."""
        return self.gpu or self._lock

    def free_unused(self) -> None:
        """Free the buffers that Python has dropped, unless they are a forked parent's."""
        if self.gpu is not None and self.gpu.process == os.getpid() and not self.gpu.closed:
            with self.gpu:
                self.gpu.free_unused()

    def wait(self) -> None:
        """Return once every submitted step is done, which is what a timing needs."""
        if self.gpu is not None:
            with self.gpu:
                self.gpu.context.finish()

    def drawing_device(self) -> Device:
        return self.gpu or open_device(self.device_index)

    def stepper(self, preset: Preset, state: State, steps: int) -> Stepper:
        """Make a stepper for arrays of that step, in any types that a stepper or a file gives."""
        model, params, clock = preset.model, preset.params, Clock(preset.seed, steps)
        state = in_declared_types(model.arrays, state)
        if self.gpu is None or model.steps_on_cpu(params, state):
            return ReferenceStepper(
                model, params, state, clock, in_thread if self.threaded else in_one_slice
            )
        with self.gpu:
            return GpuStepper(self.gpu, model, [World(params, clock.seed)], [state], clock.steps)

    def watch(self, preset: Preset, baseline: Baseline, step: int) -> Watch | None:
        """Make the model's watch, if it has one, for a run that counts from that step."""
        make = preset.model.watch
        return make and make(preset.params, baseline, step, partial(self.stepper, preset))
