"""A sweep's runs on one device, in batches that fit its memory."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from functools import cache, partial
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from gpusim.files.snapshot import SavedRun
from gpusim.files.sources import Source, SourceReader
from gpusim.gpu.device import Device
from gpusim.jobs.sweeps.plan import (
    FINISHED,
    STEP,
    Failure,
    Outcome,
    Result,
    RunSpec,
    RunValues,
    cells_of,
    column_of,
)
from gpusim.model.arrays import State
from gpusim.model.errors import GpusimError
from gpusim.model.look import Look
from gpusim.model.model import Measures, endless
from gpusim.model.picture import Picture
from gpusim.model.preset import Preset
from gpusim.model.work import Work, finish
from gpusim.render.renderer import Renderer
from gpusim.run.backend import Backend
from gpusim.run.batch import Batch, Start, batch_key
from gpusim.run.drift import MAX_REPLAYED, drift_warning
from gpusim.run.run import Run
from gpusim.run.simulation import Simulation, simulation_of

T = TypeVar("T")

MAX_WORLDS = 4096  # in a batch
MEMORY_SHARE = 0.25  # of the device's, for one batch
# What a world takes, at most: its arrays with their sorted copies and scratch, and spare cells.
BYTES_PER_STATE_BYTE, BYTES_PER_WORLD = 4, 2**13
STEPS_PER_CHECK = 1000  # of whether any world is left that has not blown up


class Member(NamedTuple):
    """A run with its first state. With no `key`, it steps alone."""

    run: RunValues
    start: Start
    key: Hashable | None
    baseline: Measures | None = None  # of a snapshot whose rule goes on unchanged

    @property
    def nbytes(self) -> int:
        held = sum(values.nbytes for values in self.start.state.values())
        return BYTES_PER_STATE_BYTE * held + BYTES_PER_WORLD


class _World(NamedTuple):
    """What a row is made from, whether its run is alone or in a batch."""

    run: RunValues
    preset: Preset
    backend: Backend
    state: Callable[[], State]
    picture: Callable[[], Picture]


class Runner:
    """Takes a sweep's runs on one device.

    Once `stopped()`, its work raises `CancelledError` at the end of a slice.
    """

    def __init__(
        self,
        spec: RunSpec,
        source: Source,
        device: int | None,
        stopped: Callable[[], bool] = lambda: False,
    ) -> None:
        self._spec, self._source, self._stopped = spec, source, stopped
        self._backend = Backend.choose(spec.backend, device)
        self._reader = SourceReader(source, spec.overrides["model"])
        self._renderer: Renderer | None = None
        self._has_located_drift = False
        self._budget = 0.0  # bytes
        if (gpu := self._backend.gpu) is not None:
            with gpu:
                self._budget = min(MEMORY_SHARE * gpu.memory(), gpu.profile.batch_bytes)

    def batches(self, runs: Iterable[RunValues]) -> Iterator[list[Outcome]]:
        """The outcomes of one batch after another. A run that fits into none is one by itself."""
        waiting: list[Member] = []
        largest = 0  # a dispatch gives each world the threads of the largest
        for run in runs:
            if (member := self._member(run)) is None or member.key is None:
                yield self.alone(run, member and member.start)
                continue
            if waiting and len(waiting) >= self._room_for(max(largest, member.nbytes)):
                yield self.together(waiting)
                waiting, largest = [], 0
            waiting.append(member)
            largest = max(largest, member.nbytes)
        if waiting:
            yield self.together(waiting)

    def batch_size(self, run: RunValues) -> int:
        """How many runs like that one make a batch."""
        member = self._member(run)
        return 1 if member is None or member.key is None else self._room_for(member.nbytes)

    def together(self, members: Sequence[Member]) -> list[Outcome]:
        """A batch that fails as a whole is halved, until the runs that fail are found."""
        try:
            with self._backend.active():
                return self._step_together(members)
        except (GpusimError, MemoryError) as error:
            if len(members) == 1:
                return [_failure(members[0].run, error)]
        half = len(members) // 2
        return self.together(members[:half]) + self.together(members[half:])

    def alone(self, run: RunValues, start: Start | None = None) -> list[Outcome]:
        """Take one run by itself. `start` is its step 0, if that has been made already."""
        spec = self._spec
        outcomes: list[Outcome] = []
        try:
            with self._opened(run, start) as sim, sim.run.backend.active():
                sim.run.history.quiet, step = True, spec.first_step
                for stop in spec.stops:
                    self._finish(sim.run.stepping(stop - step))
                    measured, step = self._finish(sim.run.measuring()), stop
                    if sim.run.preset.model.finished is not endless:
                        measured[FINISHED] = sim.finished
                    world = _World(
                        run, sim.run.preset, sim.run.backend, lambda: sim.state, sim.run.picture
                    )
                    outcomes.append(self._result(world, stop, measured, sim.run.history.drift))
        except (GpusimError, MemoryError) as error:
            return [*outcomes, _failure(run, error)]
        return outcomes

    def _opened(self, run: RunValues, start: Start | None) -> Simulation:
        backend, spec = self._backend, self._spec
        if start is not None:
            with backend.active():
                return simulation_of(Run.started(backend, start.preset, start.state))
        keywords = spec.keywords(run)
        return Simulation(
            self._source, backend=spec.backend, device=backend.device_index, **keywords
        )

    def _step_together(self, members: Sequence[Member]) -> list[Outcome]:
        runs, starts, keys, baselines = zip(*members, strict=True)
        batch, step = Batch(self._backend, starts, keys), self._spec.first_step
        outcomes: list[list[Outcome]] = [[] for _ in members]
        if starts[0].preset.model.conservation is not None:
            firsts = self._finish(batch.measure())
            baselines = tuple(own or first for own, first in zip(baselines, firsts, strict=True))
        for stop in self._spec.stops:
            while not all(blow_ups := batch.blow_ups()) and step < stop:
                self._finish(batch.step(count := min(STEPS_PER_CHECK, stop - step)))
                step += count
            measures, states = self._finish(batch.measure()), cache(batch.states)
            for n, (run, own) in enumerate(zip(runs, outcomes, strict=True)):
                if own and isinstance(own[-1], Failure):
                    continue
                world = _World(
                    run,
                    batch.presets[n],
                    self._backend,
                    partial(_nth, states, n),
                    partial(batch.picture, n),
                )
                try:
                    if (blow_up := blow_ups[n]) is not None:
                        raise blow_up
                    drift = self._add_error(starts[n], baselines[n], measures[n], stop)
                    own.append(self._result(world, stop, measures[n], drift))
                except GpusimError as error:
                    own.append(_failure(run, error))
        return [outcome for own in outcomes for outcome in own]

    def _add_error(self, start: Start, first: Measures | None, now: Measures, step: int) -> str:
        """Add the conserved measure's error to `now`, and give the warning if it has drifted.

        Finding the step at which a drift began is slow, so only the first warning does that.
        """
        preset = start.preset
        if (rule := preset.model.conservation) is None or first is None:
            return ""
        now[rule.measure] = rule.error(first, now)
        if not rule.has_drifted(preset.params, first, now):
            return ""
        seeks = not self._has_located_drift and len(start.state["position"]) <= MAX_REPLAYED
        self._has_located_drift = True
        return self._finish(
            drift_warning(self._backend, preset, start if seeks else None, first, now, step)
        )

    def _member(self, run: RunValues) -> Member | None:
        """Prepare a run for a batch, or give None if it has keyframes or edits to follow."""
        if self._backend.gpu is None:
            return None
        params = self._spec.keywords(run)
        options = {name: params.pop(name) for name in ("seed", "state", "look")}
        del params["model"]
        try:
            preset, progress = self._reader.open(params=params, **options)
            if preset.keys or (progress is not None and not _needs_no_replay(progress)):
                return None
            if progress is None:
                start = Start(preset, preset.first_state())
            else:
                start = Start.from_read(preset, progress.state, progress.steps)
            key = batch_key(self._backend, start)
        except (GpusimError, MemoryError):  # alone, it fails with its own message
            return None
        if key is None and progress is not None:
            return None
        last_edit = progress and progress.last_edit
        return Member(run, start, key, last_edit.baseline.measures if last_edit else None)

    def _room_for(self, nbytes: int) -> int:
        return min(max(int(self._budget // nbytes), 1), MAX_WORLDS)

    def _finish(self, work: Work[T]) -> T:
        return finish(work, self._raise_if_stopped)

    def _raise_if_stopped(self) -> None:
        if self._stopped():
            raise CancelledError

    def _result(self, world: _World, step: int, measured: Measures, drift: str) -> Result:
        spec, (run, preset, backend, state, picture) = self._spec, world
        row = cells_of(run)
        measures = {column_of(name, row): float(measured[name]) for name in preset.model.measures}
        if preset.model.finished is not endless:
            measures[FINISHED] = float(measured[FINISHED])
        measures |= spec.measure(state()) if spec.measure else {}
        row |= {STEP: step} if spec.every else {}
        image = None
        is_last = step == spec.first_step + spec.steps
        if spec.pictures and run["seed"] == spec.pictures.seed and is_last:
            with backend.drawing_device() as device:
                image = self._image(device, picture(), preset.look)
        return Result(row, measures, backend.device_name, image, drift)

    def _image(self, device: Device, picture: Picture, look: Look) -> NDArray[np.uint8]:
        """Draw a run's picture in the proportions of its world."""
        assert self._spec.pictures is not None
        scale = self._spec.pictures.side / max(picture.frame.half_size)
        width, height = (max(round(scale * half), 1) for half in picture.frame.half_size)
        if self._renderer is None or self._renderer.size != (width, height):
            self._renderer = Renderer(device, (width, height))
        return self._renderer.image(picture, look, alpha=False)


def _nth(states: Callable[[], list[State | None]], index: int) -> State:
    return states()[index] or {}


def _needs_no_replay(progress: SavedRun) -> bool:
    """Whether a snapshot goes on from its state on the GPU, with no edit still to come."""
    entries = progress.history.entries if progress.history else []
    has_later_edits = bool(entries) and entries[-1].step > progress.steps
    return not (progress.at_start or has_later_edits or progress.backend == "cpu")


def _failure(run: RunValues, error: Exception) -> Failure:
    return Failure(run, "out of memory" if isinstance(error, MemoryError) else str(error))
