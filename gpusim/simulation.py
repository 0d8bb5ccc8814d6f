"""The one object that users hold."""

import copy
import reprlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gpusim.arrays import State, checked_arrays
from gpusim.backend import Backend
from gpusim.errors import GpusimError, NotFiniteError
from gpusim.files.preset import Preset
from gpusim.files.saving import save_run
from gpusim.files.snapshot import Progress
from gpusim.files.sources import Source, open_source
from gpusim.look import Look
from gpusim.model import Clock, Stepper
from gpusim.notebook import notebook_html
from gpusim.params import whole_number
from gpusim.picture import Picture
from gpusim.render.renderer import DEFAULT_SIZE, Renderer

STEPS_PER_CHECK = 256


class Simulation:
    """A run of a model.

    `source` is a bundled preset (`"pps/cells"`), a model's name, or the path of a preset, a
    snapshot or a pattern file. The other arguments override it: `state` gives starting arrays,
    `look` changes the picture, and any further keyword is a parameter. `backend` is `"gpu"`,
    `"cpu"` (the reference) or `"auto"`, and `device` an index as `gpusim doctor` lists them.
    """

    _preset: Preset
    _steps: int
    _failed_step: int | None

    def __init__(
        self,
        source: Source,
        *,
        seed: int | None = None,
        backend: str = "auto",
        device: int | None = None,
        state: Mapping[str, Any] | None = None,
        look: Mapping[str, Any] | None = None,
        **params: Any,
    ) -> None:
        preset, progress = open_source(source, seed=seed, params=params, look=look, state=state)
        if progress is not None and progress.backend == "cpu" and backend == "auto":
            backend = "cpu"  # only there does it go on exactly
        self.backend = Backend.choose(backend, device)
        self._stepper: Stepper | None = None
        if progress is None:
            self._begin(preset, preset.first_state(), 0)
        else:
            self._begin(preset, progress.state, progress.steps)

    @property
    def preset(self) -> Preset:
        return self._preset

    @property
    def params(self) -> Any:
        return self._preset.params

    @property
    def look(self) -> Look:
        return self._preset.look

    @property
    def seed(self) -> int:
        return self._preset.seed

    @property
    def steps(self) -> int:
        return self._steps

    @property
    def clock(self) -> Clock:
        return Clock(self._preset.seed, self._steps)

    @property
    def state(self) -> State:
        """Read-only copies of the arrays, at the precision that the backend computes in."""
        with self.backend.active():
            state = self._sound_stepper().read()
        for values in state.values():
            values.flags.writeable = False
        return state

    @property
    def finished(self) -> bool:
        """Whether growth has ended, so that further steps do nothing."""
        with self.backend.active():
            return self._sound_stepper().finished(self.clock)

    def step(self, count: int = 1) -> None:
        """Advance `count` steps, or until growth ends."""
        count = whole_number("the number of steps", count)
        with self.backend.active():
            stepper = self._sound_stepper()
            try:
                for _ in range(count):
                    clock = self.clock
                    if stepper.finished(clock):
                        break
                    stepper.step(clock)
                    vars(self)["_steps"] += 1  # `__setattr__` is too slow for few-body steps
                    if self._steps % STEPS_PER_CHECK == 0:
                        stepper.check()
                stepper.check()
            except NotFiniteError as failure:
                self._failed_step = failure.step
                raise

    def set(
        self,
        *,
        state: Mapping[str, Any] | None = None,
        look: Mapping[str, Any] | None = None,
        **params: Any,
    ) -> None:
        """Change parameters, arrays or the look at once. A parameter of the start restarts."""
        self._require_open()
        edits = checked_arrays(self._preset.model.arrays, {} if state is None else state)
        preset = self._preset.edited(params, look, edits)
        if preset.starts_unlike(self._preset):
            preset = preset.changed(params=params, state=edits)
            self._begin(preset, preset.first_state(), 0)
        elif edits or preset.params != self.params:
            self._begin(preset, preset.merged(self.state, edits), self._steps)
        else:
            self._preset = preset

    def reset(self, seed: int | None = None) -> None:
        """Return to step 0 with the current parameters."""
        self._require_open()
        preset = self._preset.changed(seed=seed)
        self._begin(preset, preset.first_state(), 0)

    def measure(self) -> dict[str, float]:
        """The model's measures of the present state."""
        with self.backend.active():
            measured = self._sound_stepper().measure(self.clock)
        return {name: float(measured[name]) for name in self._preset.model.measures}

    def picture(self) -> Picture:
        """What there is to draw. It points into the state, so it holds until the next step."""
        with self.backend.active():
            return self._preset.model.picture(
                self.params, self.look, self._sound_stepper(), self.clock
            )

    def render(self, size: tuple[int, int] = DEFAULT_SIZE) -> NDArray[np.uint8]:
        """The present state without trails, as (height, width, 3) with the top row first."""
        self._require_open()
        with self.backend.drawing_device() as device:
            return Renderer(device, size).image(self.picture(), self.look)

    def save(self, path: Source) -> None:
        """Write a snapshot (`.npz`), the preset alone (`.toml`), or a file of the model's own."""
        progress = Progress(self.state, self._steps, self.backend.name, self.backend.device_name)
        save_run(Path(path), self._preset, progress)

    def copy(self, backend: str | None = None) -> Self:
        """An independent run at the same step, by default on the same backend."""
        twin = copy.copy(self)
        if backend is not None:
            twin.backend = Backend.choose(backend, self.backend.device_index)
        twin._begin(
            self._preset, checked_arrays(self._preset.model.arrays, self.state), self._steps
        )
        return twin

    def close(self) -> None:
        """Free the run's memory."""
        with self.backend.active():
            self._stepper = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __setattr__(self, name: str, value: Any) -> None:
        if hasattr(self, "_preset") and name in self.params.declared():
            raise GpusimError(f"change a parameter with sim.set({name}=...)")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"<Simulation {self._preset.name}, seed {self.seed}, step {self._steps}>"

    def _repr_html_(self) -> str:
        return notebook_html(self._preset, self._steps, self.render)

    def _begin(self, preset: Preset, state: State, steps: int) -> None:
        with self.backend.active():
            clock = Clock(preset.seed, steps)
            self._stepper = self.backend.stepper(preset.model, preset.params, state, clock)
        self._preset, self._steps = preset, steps
        self._failed_step = None

    def _require_open(self) -> Stepper:
        if self._stepper is None:
            raise GpusimError("this Simulation is closed")
        return self._stepper

    def _sound_stepper(self) -> Stepper:
        stepper = self._require_open()
        if self._failed_step is not None:
            raise NotFiniteError(self._failed_step)
        return stepper


def require_simulation(sim: object) -> None:
    """Commands and `sweep` take a source, so one is easily passed where a run is due."""
    if not isinstance(sim, Simulation):
        raise GpusimError(
            f"expected a run, as from gpusim.Simulation(...), not {reprlib.repr(sim)}"
        )
