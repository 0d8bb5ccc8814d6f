"""The one object that users hold."""

import reprlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpusim.files.columns import NAME, columns_of, has_names
from gpusim.files.saving import save_run
from gpusim.files.sources import FilePath, Source, open_source, required_model
from gpusim.files.state_sources import GivenState, edited_state
from gpusim.model.arrays import State
from gpusim.model.edits import Add, Edit, Remove, Set
from gpusim.model.errors import GpusimError
from gpusim.model.given_state import chosen_params, suited_params
from gpusim.model.history import Entry, History
from gpusim.model.keyframes import Keyframes
from gpusim.model.look import Look
from gpusim.model.model import Clock, endless
from gpusim.model.params import whole_number
from gpusim.model.picture import Picture
from gpusim.model.preset import Preset
from gpusim.model.work import Work, finish
from gpusim.render.renderer import DEFAULT_SIZE, Renderer
from gpusim.run.backend import Backend
from gpusim.run.editing import advice_on_setting
from gpusim.run.notebook import notebook_html
from gpusim.run.run import MIN_STEPS_PER_DRIFT_CHECK, Bookmark, Run


class Simulation:
    """A run of a model.

    `source` is a bundled preset (`"pps/cells"`), a model's name, a `ParticleModel` class, or the
    path of its file, a preset, a snapshot or a pattern. The other arguments override it. `state`
    gives starting arrays, a DataFrame, or the path of a table or a picture. `look` changes the
    picture, `model` names the class or file that a preset or snapshot needs, and any further
    keyword is a parameter. `backend` is `"gpu"`, `"cpu"` (the reference) or `"auto"`, and `device`
    an index as `gpusim doctor` lists them.
    """

    _run: Run | None = None
    _closed: tuple[Preset, int, float]  # with the step and the time
    _threaded = False  # see `Backend`
    revision = 0  # rises with each change that is no step

    def __init__(
        self,
        source: Source,
        *,
        seed: int | None = None,
        backend: str = "auto",
        device: int | None = None,
        state: GivenState = None,
        look: Mapping[str, Any] | None = None,
        model: Source | None = None,
        **params: Any,
    ) -> None:
        preset, progress = open_source(
            source, seed=seed, params=params, look=look, state=state, model=model
        )
        if progress is not None and progress.backend == "cpu" and backend == "auto":
            backend = "cpu"  # the run continues bit for bit only there
        self.backend = replace(Backend.choose(backend, device), threaded=self._threaded)
        self._chosen = chosen_params(preset, params)
        with self.backend.active():
            if progress is None:
                self._run = Run.started(self.backend, preset)
            else:
                self._run = Run.opened(self.backend, preset, progress)

    @classmethod
    def of_run(cls, run: Run) -> Self:
        sim = object.__new__(cls)
        sim._chosen, sim._threaded = frozenset(), run.backend.threaded
        sim._jump(run)
        return sim

    @property
    def preset(self) -> Preset:
        return self._run.preset if self._run is not None else self._closed[0]

    @property
    def params(self) -> Any:
        return self.preset.params

    @property
    def look(self) -> Look:
        return self.preset.look

    @property
    def seed(self) -> int:
        return self.preset.seed

    @property
    def steps(self) -> int:
        return self._run.stepper.steps if self._run is not None else self._closed[1]

    @property
    def time(self) -> float:
        """The sum of `dt` over the steps, or their number in a model that has no `dt`."""
        return self._run.time if self._run is not None else self._closed[2]

    @property
    def on_cpu(self) -> bool:
        return self.open_run().on_cpu

    @property
    def clock(self) -> Clock:
        return Clock(self.seed, self.steps)

    @property
    def history(self) -> list[Entry]:
        """The edits in order, later ones too, each with its `step`, `kind` and `edit`."""
        return list(self.run_history.entries)

    @property
    def step_range(self) -> range:
        """From the earliest step that `seek` can reach, to the farthest that was reached."""
        with self.backend.active():
            self.open_run().settled_stepper()
            return range(self.run_history.start.place.step, self.run_history.end + 1)

    @property
    def run_history(self) -> History:
        return self.open_run().history

    @property
    def state(self) -> State:
        """Read-only copies of the arrays, at the precision that the backend computes in."""
        with self.backend.active():
            state = self.open_run().checked_stepper().read()
            finish(self.open_run().checking_drift(MIN_STEPS_PER_DRIFT_CHECK))
        for values in state.values():
            values.flags.writeable = False
        return state

    def table(self) -> dict[str, NDArray[Any]]:
        """The particles as columns, for `pandas.DataFrame`. For a board, the live cells."""
        return columns_of(self.preset.model, self.params, self.state)

    def orbits(self, primary: int | str | None = None) -> dict[str, NDArray[Any]]:
        """Each body's elements as columns: about that row or name, or else its own primary."""
        if (orbits := self.preset.model.orbits) is None:
            raise GpusimError(f"{self.preset.model.name} has no orbits; gravity has")
        state = self.state
        table = columns_of(self.preset.model, self.params, state)
        labels = {name: table[name] for name in (NAME, "id") if name in table}
        return labels | orbits(self.params, state, primary)

    @property
    def finished(self) -> bool:
        """Whether growth has ended, so that further steps do nothing."""
        with self.backend.active():
            run = self.open_run()
            ends = run.preset.model.finished is not endless
            return (run.checked_stepper() if ends else run.idle_stepper()).finished

    @property
    def tables(self) -> State:
        """Those of the arrays that are tables. Unlike `state`, this reads nothing from the GPU."""
        return self.open_run().stepper.tables()

    @property
    def busy(self) -> bool:
        """Whether `stepping` was left in the middle of a step, which the next use will finish."""
        return self._run is not None and self._run.stepper.busy

    def step(self, count: int = 1) -> None:
        """Advance `count` steps, or until growth ends."""
        count = whole_number("the number of steps", count)
        with self.backend.active():
            run = self.open_run()
            finish(run.stepping(count))
            run.stepper.check()

    def stepping(self, count: int, arrived: Callable[[Picture], None] | None = None) -> Work[None]:
        """`step` in slices, inside `backend.active()`. It doesn't wait to learn of a blow-up."""
        run = self.open_run()
        yield from run.stepping(count, arrived)
        run.stepper.poll()

    def seek(self, step: int) -> None:
        """Go back or forward to a step, with the edits up to and including that step."""
        with self.backend.active():
            step, origin = self.checked_goal(step), self.steps
            finish(self.seeking(step))
            if (last := self.open_run().checked_stepper().steps) < step:
                finish(self.seeking(origin))
                raise GpusimError(f"step {step:,} is out of reach: growth ends at step {last:,}")

    def checked_goal(self, step: object) -> int:
        return self.open_run().checked_goal(step)

    def seeking(self, step: int) -> Work[None]:
        """`seek` in slices, inside `backend.active()`."""
        self._jump(self.open_run().nearest(step))
        yield from self.stepping(step - self.steps)

    def bookmark(self) -> Bookmark:
        with self.backend.active():
            return self.open_run().bookmark()

    def restore(self, bookmark: Bookmark) -> None:
        """Become that run, at its last checkpoint up to the bookmark's step."""
        with bookmark.backend.active():
            self._jump(self.open_run().returned_to(bookmark))

    def follow(self, history: History) -> None:
        """Go on under another history from the same start, inside `backend.active()`."""
        self._jump(self.open_run().following(history))

    def move_to(self, backend: Backend, *, threaded: bool) -> None:
        """For a window, which draws only what lies on its own device."""
        if self._run is not None:
            self._jump(self._run.moved_to(replace(backend, threaded=threaded)))

    def set(
        self,
        *,
        state: GivenState = None,
        look: Mapping[str, Any] | None = None,
        model: Source | None = None,
        **params: Any,
    ) -> None:
        """Change parameters, arrays, the look or the model. One of the start restarts the run."""
        state, changes = edited_state(state, self.preset, params, lambda: self.state)
        self.apply(Set(changes, look, state, None if model is None else required_model(model)))

    def add(self, /, **arrays: Any) -> None:
        """Add one particle or many. Arrays other than `position` may be left out.

        In gravity, orbital elements may stand for position and velocity, and `name` names them.
        """
        model = self.preset.model
        named = arrays.pop(NAME, None) if has_names(model) else None
        names = None if named is None else [str(name) for name in np.atleast_1d(named)]
        chosen = self._chosen | chosen_params(
            self.preset, {}, source_too=not self.preset.is_bundled
        )
        self.apply(Add(model.placed(self.params, lambda: self.state, arrays, chosen), names=names))

    def remove(self, rows: ArrayLike) -> None:
        """Remove particles, given by row or by a mask. The others keep their order."""
        self.apply(Remove(rows))

    def apply(self, edit: Edit) -> None:
        """Make any change to the run. One that is refused changes nothing."""
        with self.backend.active():
            run = self.open_run()
            after = run.apply(edit, self._chosen)
            if isinstance(edit, Remove) and not run.stepper.particle_count:
                own = suited_params(run.preset, 0, self._chosen)
                run.apply(Set(own), self._chosen)  # whatever comes next is the user's
            if isinstance(edit, Set) and edit.params:
                self._chosen |= chosen_params(after.preset, edit.params)
            self.revision += 1
            if after is not run:
                self._jump(after)

    def reset(self, seed: int | None = None) -> None:
        """Return to step 0 with the current parameters, and begin a new history."""
        with self.backend.active():
            preset = self.open_run().preset.with_overrides(seed=seed)
            self._jump(Run.started(self.backend, preset))

    def measure(self) -> dict[str, float]:
        """The model's measures of the present state."""
        with self.backend.active():
            return finish(self.measuring())

    def measuring(self) -> Work[dict[str, float]]:
        """`measure` in slices, inside `backend.active()`."""
        names = self.preset.model.measures
        measured = yield from self.open_run().measuring()
        return {name: float(measured[name]) for name in names}

    def picture(self) -> Picture:
        """What there is to draw. It points into the state, so it holds until the next step."""
        with self.backend.active():
            run = self.open_run()
            run.idle_stepper()
            return run.picture()

    def render(self, size: tuple[int, int] = DEFAULT_SIZE) -> NDArray[np.uint8]:
        """The present state without trails, as (height, width, 3 or 4) with the top row first."""
        with self.backend.active(), self.backend.drawing_device() as device:
            self.open_run().checked_stepper()
            return Renderer(device, size).image(self.picture(), self.look)

    def save(self, path: FilePath) -> None:
        """Write a snapshot (`.npz`), the start (`.toml`), a table (`.csv`) or the model's own."""
        with self.backend.active():
            progress = self.open_run().progress()
            finish(self.open_run().checking_drift(1))
        save_run(path, self.preset, progress, self.built_start)

    def built_start(self) -> State | None:
        """See `Run.built_start`."""
        with self.backend.active():
            return self.open_run().built_start()

    def copy(self, backend: str | None = None, *, plain: bool = False) -> Self:
        """An independent run at the same step. A `plain` one has no keys and no history."""
        twin, parts = object.__new__(type(self)), self.__getstate__()
        if backend is not None:
            parts["backend"] = backend, self.backend.device_index
        if plain:
            preset, progress = parts["_run"]
            parts["_run"] = (
                replace(preset, keys=Keyframes()),
                replace(progress, history=None, trails={}),
            )
        twin.__setstate__(parts)
        return twin

    def close(self) -> None:
        """Free the run's memory."""
        self._closed, self._run = (self.preset, self.steps, self.time), None
        self.backend.free_unused()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        """The run as plain values, which `copy` and `pickle` use."""
        with self.backend.active():
            return vars(self) | {
                "_run": (self.preset, self.open_run().progress()),
                "backend": (self.backend.name, self.backend.device_index),
            }

    def __setstate__(self, parts: dict[str, Any]) -> None:
        backend = replace(Backend.choose(*parts["backend"]), threaded=self._threaded)
        with backend.active():
            vars(self).update(parts, backend=backend, _run=Run.opened(backend, *parts["_run"]))

    def __setattr__(self, name: str, value: Any) -> None:
        if self._run is not None and (advice := advice_on_setting(self.preset, name)):
            raise advice
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"<Simulation {self.preset.name}, seed {self.seed}, step {self.steps}>"

    def _repr_html_(self) -> str:
        return notebook_html(self.preset, self.steps, self.render)

    def _jump(self, run: Run) -> None:
        self._run, self.backend = run, run.backend
        self.revision += 1

    def open_run(self) -> Run:
        if self._run is None:
            raise GpusimError("this Simulation is closed")
        return self._run


def require_simulation(sim: object) -> None:
    """Commands and `sweep` take a source, so one is easily passed where a run is due."""
    if not isinstance(sim, Simulation):
        raise GpusimError(
            f"expected a run, as from gpusim.Simulation(...), not {reprlib.repr(sim)}"
        )
