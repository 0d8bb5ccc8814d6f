"""A sweep's runs on this machine: shared among its GPUs, in batches that fit their memory."""

from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, ThreadPoolExecutor, wait
from functools import cache
from threading import Event
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from gpusim.files.snapshot import SavedRun
from gpusim.files.sources import Source, SourceReader
from gpusim.gpu.context import devices_like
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
from gpusim.model.errors import GpusimError, StepError
from gpusim.model.look import Look
from gpusim.model.model import Epoch, Review, endless
from gpusim.model.picture import Picture
from gpusim.model.work import Work, finish
from gpusim.render.renderer import Renderer
from gpusim.run.backend import Backend
from gpusim.run.batch import Batch, Start, batch_key
from gpusim.run.run import Run
from gpusim.run.simulation import Simulation, simulation_of

T = TypeVar("T")

MAX_WORLDS = 4096  # in a batch
MEMORY_SHARE = 0.25  # of the device's, for one batch
# What a world takes, at most: its arrays with their sorted copies and scratch, and spare cells.
BYTES_PER_STATE_BYTE, BYTES_PER_WORLD = 4, 2**13
STEPS_PER_CHECK = 1000  # of whether any world is left that has not blown up

POLL_SECONDS = 0.2  # on Windows, Ctrl-C doesn't end a wait


class Member(NamedTuple):
    """A run with its first state. With no `key`, it steps alone."""

    run: RunValues
    start: Start
    key: Hashable | None

    @property
    def nbytes(self) -> int:
        held = sum(values.nbytes for values in self.start.state.values())
        return BYTES_PER_STATE_BYTE * held + BYTES_PER_WORLD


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
        """Take runs as one batch. If it fails as a whole, halve it until the cause is found."""
        runs, starts, keys = zip(*members, strict=True)
        try:
            with self._backend.active():
                found = list(self._outcomes(Batch(self._backend, starts, keys), runs))
            return [outcome for _, outcome in sorted(found, key=lambda pair: pair[0])]
        except (GpusimError, MemoryError) as error:
            if len(members) == 1:
                return [_failure(members[0].run, error)]
        half = len(members) // 2
        return self.together(members[:half]) + self.together(members[half:])

    def alone(self, values: RunValues, start: Start | None = None) -> list[Outcome]:
        """Take a run that follows its history. `start` is its step 0, if that has been made."""
        outcomes: list[Outcome] = []
        try:
            with self._opened(values, start) as sim, sim.run.backend.active():
                sim.run.history.quiet = True
                for _, outcome in self._outcomes(Batch(sim.run.backend, [sim.run]), [values]):
                    outcomes.append(outcome)
        except (GpusimError, MemoryError) as error:
            outcomes.append(_failure(values, error))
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

    def _outcomes(self, batch: Batch, runs: Sequence[RunValues]) -> Iterator[tuple[int, Outcome]]:
        """Step to each stop, and give the outcome of each run that goes on, with its index."""
        step, going_on = self._spec.first_step, dict(enumerate(runs))
        self._finish(batch.begin_watching())
        for stop in self._spec.stops:
            while step < stop and not all(batch.blow_ups()):
                self._finish(batch.step(count := min(STEPS_PER_CHECK, stop - step)))
                step += count
            reviews, states = self._finish(batch.measure()), cache(batch.states)
            for index, run in list(going_on.items()):
                try:
                    if isinstance(review := reviews[index], StepError):
                        raise review
                    yield index, self._result(batch, index, run, stop, review, states)
                except GpusimError as error:
                    yield index, _failure(going_on.pop(index), error)
            if not going_on:
                return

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
                baseline = progress.last_edit.baseline.measures if progress.last_edit else None
                epoch = progress.last_edit.epoch if progress.last_edit else Epoch()
                start = Start(preset, progress.state, progress.steps, baseline, epoch)
            key = batch_key(self._backend, start)
        except (GpusimError, MemoryError):  # alone, it fails with its own message
            return None
        return None if key is None and progress is not None else Member(run, start, key)

    def _room_for(self, nbytes: int) -> int:
        return min(max(int(self._budget // nbytes), 1), MAX_WORLDS)

    def _finish(self, work: Work[T]) -> T:
        return finish(work, self._raise_if_stopped)

    def _raise_if_stopped(self) -> None:
        if self._stopped():
            raise CancelledError

    def _result(
        self,
        batch: Batch,
        index: int,
        run: RunValues,
        step: int,
        review: Review,
        states: Callable[[], list[State | None]],
    ) -> Result:
        spec, preset, row = self._spec, batch.preset(index), cells_of(run)
        measures = {column_of(n, row): float(review.measures[n]) for n in preset.model.measures}
        if preset.model.finished is not endless:
            measures[FINISHED] = float(batch.world(index).finished)
        measures |= spec.measure(preset, states()[index] or {}) if spec.measure else {}
        row |= {STEP: step} if spec.every else {}
        image = None
        is_last = step == spec.first_step + spec.steps
        if spec.pictures and run["seed"] == spec.pictures.seed and is_last:
            with batch.backend.drawing_device() as device:
                image = self._image(device, batch.picture(index), preset.look)
        return Result(row, measures, batch.backend.device_name, image, review.warning)

    def _image(self, device: Device, picture: Picture, look: Look) -> NDArray[np.uint8]:
        """Draw a run's picture in the proportions of its world."""
        assert self._spec.pictures is not None
        scale = self._spec.pictures.side / max(picture.frame.half_size)
        width, height = (max(round(scale * half), 1) for half in picture.frame.half_size)
        if self._renderer is None or self._renderer.size != (width, height):
            self._renderer = Renderer(device, (width, height))
        return self._renderer.image(picture, look, alpha=False)


def _needs_no_replay(progress: SavedRun) -> bool:
    """Whether a snapshot goes on from its state on the GPU, with no edit still to come."""
    entries = progress.history.entries if progress.history else []
    has_later_edits = bool(entries) and entries[-1].step > progress.steps
    return not (progress.at_start or has_later_edits or progress.backend == "cpu")


def _failure(run: RunValues, error: Exception) -> Failure:
    return Failure(run, "out of memory" if isinstance(error, MemoryError) else str(error))


def on_this_machine(spec: RunSpec, runs: Sequence[RunValues]) -> Generator[Outcome, None, None]:
    """The outcomes, batch by batch. Each GPU has a thread, and an equal share of the runs."""
    indices, stopped = _device_indices(spec)[: len(runs)], Event()
    with spec.opened_source() as source:
        shares = [
            Runner(spec, source, index, stopped.is_set).batches(runs[n :: len(indices)])
            for n, index in enumerate(indices)
        ]
        if len(shares) == 1:
            for batch in shares[0]:
                yield from batch
            return
        with ThreadPoolExecutor(len(shares)) as threads:
            try:
                running = {threads.submit(_next_batch, share): share for share in shares}
                while running:
                    for done in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                        share = running.pop(done)
                        if outcomes := done.result():
                            yield from outcomes
                            running[threads.submit(_next_batch, share)] = share
            finally:
                stopped.set()


def batch_size(spec: RunSpec, run: RunValues) -> int:
    """How many runs like that one fill this machine's GPUs once."""
    indices = _device_indices(spec)
    with spec.opened_source() as source:
        return len(indices) * Runner(spec, source, indices[0]).batch_size(run)


def _next_batch(share: Iterator[list[Outcome]]) -> list[Outcome]:
    return next(share, [])


def _device_indices(spec: RunSpec) -> Sequence[int | None]:
    """Choose GPUs of one kind. Others round differently, and a row wouldn't replay."""
    gpu = Backend.choose(spec.backend, spec.device).gpu  # a missing device is one refusal, not many
    if gpu is None or spec.device is not None:
        return [spec.device]
    return devices_like(gpu) or [None]
