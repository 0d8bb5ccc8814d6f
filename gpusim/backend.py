"""Where a run is computed: on a GPU, or by the reference."""

import warnings
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from gpusim.arrays import State
from gpusim.errors import GpusimError, unknown
from gpusim.gl.context import NoOpenGLError, open_device
from gpusim.gl.device import Device
from gpusim.model import Clock, Model, ReferenceStepper, Stepper

BACKENDS = ("auto", "gpu", "cpu")


@dataclass(frozen=True)
class Backend:
    gpu: Device | None
    device_index: int | None

    @classmethod
    def choose(cls, name: str, device_index: int | None) -> "Backend":
        choice = str(name).strip().lower()
        if choice not in BACKENDS:
            raise unknown("backend", name, BACKENDS)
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
            warnings.warn(f"using the slower CPU backend: {lack}", stacklevel=1)
            return cls(None, device_index)
        return cls(device, device_index)

    @property
    def name(self) -> str:
        return "cpu" if self.gpu is None else "gpu"

    @property
    def device_name(self) -> str:
        return "numpy" if self.gpu is None else self.gpu.name

    def active(self) -> AbstractContextManager[object]:
        """The block in which its steppers may be used."""
        return self.gpu or nullcontext()

    def wait(self) -> None:
        """Return once every submitted step is done, which is what a timing needs."""
        if self.gpu is not None:
            with self.gpu:
                self.gpu.context.finish()

    def drawing_device(self) -> Device:
        return self.gpu or open_device(self.device_index)

    def stepper(self, model: Model[Any], params: Any, state: State, clock: Clock) -> Stepper:
        if self.gpu is None:
            return ReferenceStepper(model, params, state)
        with self.gpu:
            return model.gpu(self.gpu, params, state, clock)
