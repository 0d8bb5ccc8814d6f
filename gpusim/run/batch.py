"""Several runs that are stepped and measured through one loop: a sweep's, or the explorer's."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeVar

from gpusim.gpu.passes import World
from gpusim.gpu.stepper import GpuStepper
from gpusim.model.arrays import SavedState, State, in_declared_types
from gpusim.model.errors import StepError
from gpusim.model.look import Look
from gpusim.model.model import Baseline, Clock, Drawable, Epoch, Measures, Review, Stepper, Watch
from gpusim.model.picture import Picture
from gpusim.model.preset import Preset
from gpusim.model.work import Work
from gpusim.run.backend import Backend
from gpusim.run.run import Run

T = TypeVar("T")


class Start(NamedTuple):
    """A run with no history, which may share its dispatches with others."""

    preset: Preset
    state: State
    steps: int = 0
    baseline: Measures | None = None  # of its model's watch, if it has been measured
    epoch: Epoch = Epoch()


def batch_key(backend: Backend, start: Start) -> Hashable | None:
    """Runs with equal keys share their dispatches. One with no key has its own."""
    model = start.preset.model
    if backend.gpu is None or model.steps_on_cpu(start.preset.params, start.state):
        return None
    key = model.gpu.batch_key(backend.gpu.profile, start.preset.params, start.state)
    return None if key is None else (model, start.steps, start.epoch, key)


class Batch:
    """Steps any runs together, each with the bits that it has alone.

    Use it inside `backend.active()`. One that blows up leaves the others as they are. Only a `Run`
    follows its keyframes and edits.
    """

    def __init__(
        self,
        backend: Backend,
        runs: Sequence[Start | Run],
        keys: Sequence[Hashable | None] | None = None,
    ) -> None:
        """Group the runs by their `batch_key`, which `keys` gives if they are at hand."""
        self.backend, self._runs = backend, list(runs)
        keys = keys or [batch_key(backend, r) if isinstance(r, Start) else None for r in runs]
        groups: dict[Hashable, list[int]] = defaultdict(list)
        for index, key in enumerate(keys):
            groups[index if key is None else key].append(index)
        self._groups = [self._group([runs[n] for n in members]) for members in groups.values()]
        self._places = [(0, 0)] * len(runs)  # of each run: its group, and its world in that
        for group, members in enumerate(groups.values()):
            for world, run in enumerate(members):
                self._places[run] = group, world
        self._worlds: dict[tuple[Stepper, int], Drawable] = {}  # pictures know them by identity
        self._watches: dict[int, Watch] = {}

    def __len__(self) -> int:
        return len(self._runs)

    def preset(self, run: int) -> Preset:
        return self._runs[run].preset

    def world(self, run: int) -> Drawable:
        group, index = self._places[run]
        stepper = _stepper_of(self._groups[group])
        return self._worlds.setdefault((stepper, index), stepper.world(index))

    def step(self, count: int) -> Work[None]:
        """Step every run. Work that is dropped part-way leaves the batch unfit for use."""
        for group in self._groups:
            with suppress(StepError):
                yield from group.stepping(count) if isinstance(group, Run) else group.step(count)

    def blow_ups(self) -> list[StepError | None]:
        """Give each run's blow-up, if any. This waits for the GPU."""
        return self._by_run(lambda stepper: stepper.blow_ups())

    def states(self) -> list[State | None]:
        """Read each run's state, or None for one that has blown up."""
        blow_ups = self.blow_ups()
        states = self._by_run(lambda stepper: [{}] if stepper.failure else stepper.read_worlds())
        return [None if bad else state for state, bad in zip(states, blow_ups, strict=True)]

    def begin_watching(self) -> Work[None]:
        """Before the first step, give each `Start` its model's watch, if the model has one."""
        watched = {
            index: run
            for index, run in enumerate(self._runs)
            if isinstance(run, Start) and run.preset.model.watch
        }
        firsts = (yield from self.measure()) if watched else []
        for index, (preset, state, steps, baseline, _) in watched.items():
            first = firsts[index]
            assert isinstance(first, Review)
            known = Baseline(baseline or first.measures)
            if watch := self.backend.watch(preset, known, steps):
                watch.before_steps(steps, partial(SavedState, state))
                self._watches[index] = watch

    def measure(self) -> Work[list[Review | StepError]]:
        """Give each run's measures and any warning, or else why it has stopped."""
        blow_ups, measured = self.blow_ups(), dict[Stepper, list[Measures]]()
        for group in self._groups:
            is_idle = isinstance(group, Run) or group.failure
            found = [{}] if is_idle else (yield from _stepper_of(group).measure_worlds())
            measured[_stepper_of(group)] = found
        results: list[Review | StepError] = []
        warned = False  # after one warning, the others needn't be as exact
        for index, measures in enumerate(self._by_run(measured.__getitem__)):
            try:
                result = blow_ups[index] or (yield from self._review(index, measures, warned))
            except StepError as stop:
                result, warned = stop, True
            results.append(result)
            warned |= isinstance(result, Review) and bool(result.warning)
        return results

    def picture(self, run: int, look: Look | None = None) -> Picture:
        """Give a run's picture, which holds until the next step.

        A lone run may raise its blow-up.
        """
        preset, world = self.preset(run), self.world(run)
        return preset.model.picture(
            preset.params, look or preset.look, world, Clock(preset.seed, world.steps)
        )

    def _review(self, index: int, measures: Measures, warned: bool) -> Work[Review]:
        if isinstance(run := self._runs[index], Run):
            return Review((yield from run.measuring()), run.history.warning)
        if index not in self._watches:
            return Review(measures)
        return (yield from self._watches[index].review(self.world(index), measures, warned=warned))

    def _by_run(self, by_world: Callable[[Stepper], Sequence[T]]) -> list[T]:
        found = [by_world(_stepper_of(group)) for group in self._groups]
        return [found[group][world] for group, world in self._places]

    def _group(self, runs: Sequence[Start | Run]) -> Stepper | Run:
        if isinstance(first := runs[0], Run):
            return first
        if len(runs) == 1:
            stepper = self.backend.stepper(first.preset, first.state, first.steps)
            stepper.epoch = first.epoch
            return stepper
        model, starts = first.preset.model, [run for run in runs if isinstance(run, Start)]
        assert self.backend.gpu is not None
        worlds = [World(start.preset.params, start.preset.seed) for start in starts]
        states = [in_declared_types(model.arrays, start.state) for start in starts]
        stepper = GpuStepper(self.backend.gpu, model, worlds, states, first.steps)
        stepper.epoch = first.epoch
        return stepper


def _stepper_of(group: Stepper | Run) -> Stepper:
    return group.stepper if isinstance(group, Run) else group
