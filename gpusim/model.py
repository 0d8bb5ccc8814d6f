"""A model is a record of small parts. This is all that the rest of gpusim knows of one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np

from gpusim.arrays import LARGEST, Array, State
from gpusim.errors import NotFiniteError
from gpusim.interaction import Brush, Inspector
from gpusim.look import Look
from gpusim.params import Params
from gpusim.picture import Picture, Values

if TYPE_CHECKING:
    from gpusim.gl.device import Device

P = TypeVar("P", bound=Params)


class Clock(NamedTuple):
    """All that a step's randomness may depend on."""

    seed: int
    steps: int  # taken so far


class Difference(NamedTuple):
    """How the GPU's result of one step differs from the reference's."""

    error: float  # infinite where a discrete outcome is wrong
    tolerance: float
    borderline: int = 0  # particles whose other outcome is shown to hang on rounding


class Stepper(ABC):
    """Holds a state on one backend, in any layout. An edit of the run makes a new stepper."""

    @abstractmethod
    def step(self, clock: Clock) -> None: ...

    @abstractmethod
    def read(self) -> State:
        """Fresh copies, from which a new stepper would go on bit for bit."""

    @abstractmethod
    def view(self, name: str) -> Values:
        """An array for drawing, where it lies. Views that are drawn together share a row order."""

    @abstractmethod
    def measure(self, clock: Clock) -> dict[str, float]: ...

    def finished(self, clock: Clock) -> bool:
        """Whether growth has ended. Asked before every step."""
        return False

    def check(self) -> None:  # noqa: B027
        """End a batch of steps: submit any that were put off, and raise if one has blown up."""


@dataclass(frozen=True)
class FileFormat(Generic[P]):
    """A file type of the model's own.

    `read(data, params)` gives a preset's keys and values, knowing the parameters that the user set.
    """

    read: Callable[[bytes, Mapping[str, Any]], dict[str, Any]]
    write: Callable[[P, State, str], bytes] | None = None  # the text is the preset's title


class Workload(NamedTuple):
    """What `gpusim bench` times: a source at several sizes, counted in `unit`."""

    title: str
    source: str
    sizes: tuple[int, ...]  # rising; a slow device stops early
    params: Callable[[int], Mapping[str, Any]]
    settle: int  # steps before the timing, in which structure forms
    unit: str = "particles"
    grows: bool = False  # time the whole growth to that size rather than a step


def endless(params: Params, state: State, clock: Clock) -> bool:
    """The `finished` of a model whose runs never end."""
    return False


@dataclass(frozen=True, kw_only=True)
class Model(Generic[P]):
    name: str
    hotkey: int
    default_preset: str
    tour: tuple[str, ...]  # the presets that `gpusim demo` shows
    params: type[P]
    arrays: Mapping[str, Array]
    measures: Mapping[str, str]  # name: meaning
    colorings: tuple[str, ...]  # the choices of `color_by`, the default first

    # Every array of step 0, given those that the user supplied, which then replace them.
    start: Callable[[P, np.random.Generator, State], State]
    # Refuses a state that breaks the rule's assumptions, and puts others in their normal form.
    admit: Callable[[P, State], State] = lambda params, state: state
    step: Callable[[P, State, Clock], State]
    measure: Callable[[P, State, Clock], dict[str, float]]
    finished: Callable[[P, State, Clock], bool] = endless

    gpu: Callable[[Device, P, State, Clock], Stepper]
    # Holds the GPU's result against the reference's, given the state before and after its step.
    difference: Callable[[P, State, State, Clock], Difference]
    picture: Callable[[P, Look, Stepper, Clock], Picture]

    workloads: tuple[Workload, ...] = ()
    brush: Brush | None = None
    inspector: Inspector | None = None
    formats: Mapping[str, FileFormat[P]] = field(default_factory=dict)  # by suffix


class ReferenceStepper(Stepper, Generic[P]):
    """The CPU backend of every model."""

    def __init__(self, model: Model[P], params: P, state: State) -> None:
        self._model, self._params, self._state = model, params, state

    def step(self, clock: Clock) -> None:
        with np.errstate(all="ignore"):
            after = self._model.step(self._params, self._state, clock)
        if not all(float(np.abs(values).max(initial=0)) <= LARGEST for values in after.values()):
            raise NotFiniteError(clock.steps + 1)
        self._state = after

    def read(self) -> State:
        return {name: values.copy() for name, values in self._state.items()}

    def view(self, name: str) -> Values:
        return self._state[name]

    def measure(self, clock: Clock) -> dict[str, float]:
        return self._model.measure(self._params, self._state, clock)

    def finished(self, clock: Clock) -> bool:
        return self._model.finished(self._params, self._state, clock)
