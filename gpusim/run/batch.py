"""Runs that step together and have no history: those of a sweep, or of the explorer."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import NamedTuple, Self, TypeVar

from gpusim.gpu.passes import World
from gpusim.gpu.stepper import GpuStepper
from gpusim.model.arrays import State, in_declared_types
from gpusim.model.errors import StepError
from gpusim.model.model import Clock, Stepper
from gpusim.model.picture import Picture
from gpusim.model.preset import Preset
from gpusim.model.work import Work
from gpusim.run.backend import Backend

T = TypeVar("T")


class Start(NamedTuple):
    preset: Preset
    state: State
    steps: int = 0

    @classmethod
    def from_read(cls, preset: Preset, state: State, steps: int) -> Self:
        """Make a start from arrays in the types that a stepper or a file holds them in."""
        return cls(preset, in_declared_types(preset.model.arrays, state), steps)

    def stepper(self, backend: Backend) -> Stepper:
        preset, state, steps = self
        return backend.stepper(preset.model, preset.params, state, Clock(preset.seed, steps))


def batch_key(backend: Backend, start: Start) -> Hashable | None:
    """Runs with equal keys share their dispatches. One with no key has its own."""
    model = start.preset.model
    if backend.gpu is None or model.steps_on_cpu(start.preset.params, start.state):
        return None
    key = model.gpu.batch_key(backend.gpu.profile, start.preset.params, start.state)
    return None if key is None else (model, start.steps, key)


class Batch:
    """Steps any runs together, each with the bits that it has alone.

    Use it inside `backend.active()`. One that blows up leaves the others as they are. Keys are not
    followed.
    """

    def __init__(
        self,
        backend: Backend,
        starts: Sequence[Start],
        keys: Sequence[Hashable | None] | None = None,
    ) -> None:
        """Group the runs by their `batch_key`, which `keys` gives if they are at hand."""
        self.presets = [start.preset for start in starts]
        groups: dict[Hashable, list[int]] = defaultdict(list)
        for index, key in enumerate(keys or [batch_key(backend, start) for start in starts]):
            groups[index if key is None else key].append(index)
        self._steppers: list[Stepper] = []
        self._places = [(0, 0)] * len(starts)  # of each run: its stepper, and its world in that
        for members in groups.values():
            for world, run in enumerate(members):
                self._places[run] = len(self._steppers), world
            self._steppers.append(_stepper(backend, [starts[run] for run in members]))
        self._worlds = [self._steppers[stepper].world(n) for stepper, n in self._places]

    def __len__(self) -> int:
        return len(self.presets)

    def step(self, count: int) -> Work[None]:
        """Work that is dropped part-way leaves the batch unfit for use."""
        for stepper in self._steppers:
            with suppress(StepError):
                yield from stepper.step(count)

    def steps(self, run: int) -> int:
        return self._worlds[run].steps

    def blow_ups(self) -> list[StepError | None]:
        """Give each run's blow-up, if any. This waits for the GPU."""
        return self._by_run(lambda stepper: stepper.blow_ups())

    def states(self) -> list[State | None]:
        """Read each run's state, or None for one that has blown up."""
        finite = [blow_up is None for blow_up in self.blow_ups()]
        states = self._by_run(lambda stepper: [{}] if stepper.failure else stepper.read_worlds())
        return [
            state if is_finite else None for state, is_finite in zip(states, finite, strict=True)
        ]

    def measure(self) -> Work[list[dict[str, float]]]:
        """Measure each run, after `blow_ups`.

        The measures of one that has blown up mean nothing.
        """
        found: dict[Stepper, list[dict[str, float]]] = {}
        for stepper in self._steppers:
            found[stepper] = [{}] if stepper.failure else (yield from stepper.measure_worlds())
        return self._by_run(found.__getitem__)

    def picture(self, run: int) -> Picture:
        """Give a run's picture, which holds until the next step.

        A lone run may raise its blow-up.
        """
        preset, drawn = self.presets[run], self._worlds[run]
        clock = Clock(preset.seed, drawn.steps)
        return preset.model.picture(preset.params, preset.look, drawn, clock)

    def _by_run(self, by_world: Callable[[Stepper], Sequence[T]]) -> list[T]:
        found = list(map(by_world, self._steppers))
        return [found[stepper][world] for stepper, world in self._places]


def _stepper(backend: Backend, starts: Sequence[Start]) -> Stepper:
    if len(starts) == 1:
        return starts[0].stepper(backend)
    preset, _, steps = starts[0]
    assert backend.gpu is not None
    worlds = [World(start.preset.params, start.preset.seed) for start in starts]
    return GpuStepper(backend.gpu, preset.model, worlds, [start.state for start in starts], steps)
