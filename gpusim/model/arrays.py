"""State is named arrays: their declarations, and the checking of arrays that users give."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from gpusim.model.errors import GpusimError
from gpusim.model.params import known_keys

State: TypeAlias = dict[str, NDArray[Any]]

LARGEST = 1e36  # beyond this, single precision is about to overflow, and a run has blown up
MAX_PARTICLES = 2**24  # of a rule; a float32 holds the number of each row

# Arrays whose names begin with a space are the engine's own. Snapshots hold them, and users never
# see them. No user's name begins so.
ROW = " row"  # of a particle, where passes reorder them; or a cell's number, row after row
IMAGE = " image"  # how often a particle has crossed the edges of a torus, along each axis
NEXT_ID = " next id"  # that the next newborn gets


def is_hidden(name: str) -> bool:
    return name.startswith(" ")


def low_part(name: str) -> str:
    """Name what a float32 leaves of an array that the GPU holds as the sum of two."""
    return f" low {name}"


T = TypeVar("T")


class Domain(Enum):
    """What an array's values belong to. One model may have arrays of several domains."""

    PARTICLES = auto()  # a row for each, and `position` is among these
    CELLS = auto()  # of a board, as (height, width)
    TABLE = auto()  # part of the rule: edited in the panel, and kept on saving
    OTHER = auto()  # only the model's own code reads it


@dataclass(frozen=True)
class Array:
    """One array of a model's state.

    An axis is a length or a name. Axes of one name have one length, and a name that is also a
    parameter (`count`, `width`) ties the start to that parameter.
    """

    shape: tuple[int | str, ...]
    dtype: type[np.generic]  # in the reference; the GPU may hold floats in single precision
    meaning: str
    least: float = -LARGEST
    most: float = LARGEST
    period: float | None = None  # values wrap around to lie from 0 up to this
    domain: Domain = Domain.PARTICLES
    output: bool = False  # each step writes it, and none reads it
    label: bool = False  # it only tells particles apart, and no step depends on it
    accepts_flat: bool = False  # (n, 2) stands for (n, 3) with z = 0
    unique: bool = False  # no two particles share a value; a new one takes the next number
    refers_to_rows: bool = False  # its values are rows, or -1, and follow them when others go

    @property
    def has_limits(self) -> bool:
        return (self.least, self.most) != (-LARGEST, LARGEST)

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the greatest value that both its declaration and its type allow."""
        if self.dtype is np.bool_:
            return 0, 1
        if issubclass(self.dtype, np.integer):
            held = np.iinfo(self.dtype)
            return max(self.least, held.min), min(self.most, held.max)
        return self.least, self.most

    @property
    def table(self) -> bool:
        return self.domain is Domain.TABLE

    @property
    def width(self) -> int:
        """The components of one particle's or one cell's value: 1 for a number."""
        components = self.shape[2 if self.domain is Domain.CELLS else 1 :]
        return int(components[0]) if components else 1


def shown(arrays: Mapping[str, T]) -> dict[str, T]:
    """Leave out the hidden arrays."""
    return {name: array for name, array in arrays.items() if not is_hidden(name)}


class UserState(State):
    """A state as users see it. `"image"` and `"unwrapped"` are there when they are asked for."""

    def __init__(self, state: State, sides: tuple[float, ...]) -> None:
        super().__init__(shown(state))
        self._image, self._sides = state.get(IMAGE), sides

    def __missing__(self, name: str) -> NDArray[Any]:
        if name not in ("image", "unwrapped") or "position" not in self:
            raise KeyError(name)
        position = self["position"]
        image = np.zeros(position.shape, np.int32) if self._image is None else self._image
        return image if name == "image" else position + image * self._sides[: position.shape[1]]


class SavedState:
    """The arrays of some step, which nothing changes any more."""

    def __init__(self, state: State) -> None:
        self._state, self.nbytes = state, sum(values.nbytes for values in state.values())

    def read(self) -> State:
        return self._state

    def __reduce__(self) -> tuple[Any, ...]:
        return SavedState, (self.read(),)


def in_declared_types(declared: Mapping[str, Array], state: State) -> State:
    return {name: values.astype(declared[name].dtype, copy=False) for name, values in state.items()}


def require_all_arrays(declared: Mapping[str, Array], state: Mapping[str, Any]) -> None:
    """Refuse a stored state that lacks an array. A model fills in its hidden ones."""
    if missing := [name for name in declared if name not in state and not is_hidden(name)]:
        raise GpusimError(f"it lacks the array {missing[0]!r}")


def checked_arrays(declared: Mapping[str, Array], given: Mapping[str, Any]) -> State:
    """Copies of the given arrays in their declared types, each one valid by itself."""
    named = known_keys(given, declared, "array")
    return {name: _checked(name, values, declared[name]) for name, values in named.items()}


def axis_lengths(declared: Mapping[str, Array], state: State) -> dict[str, int]:
    """The length of each named axis, refusing arrays that disagree."""
    first_seen: dict[str, tuple[str, int]] = {}
    for name, values in state.items():
        for axis, length in zip(declared[name].shape, values.shape, strict=True):
            if isinstance(axis, str):
                other, expected = first_seen.setdefault(axis, (name, length))
                if length != expected:
                    raise GpusimError(
                        f"the arrays disagree on {axis}: {other} has {expected}, {name} {length}"
                    )
    return {axis: length for axis, (_, length) in first_seen.items()}


def arrays_that_fit(declared: Mapping[str, Array], state: State, lengths: dict[str, int]) -> State:
    """Pick the arrays of `state` whose named axes agree with `lengths`."""
    return {
        name: values
        for name, values in state.items()
        if all(
            lengths.get(axis, n) == n for axis, n in axis_lengths(declared, {name: values}).items()
        )
    }


def as_numbers(name: str, given: Any) -> NDArray[Any]:
    try:
        values = np.asarray(given)
    except ValueError:
        raise GpusimError(f"{name} is ragged: its rows differ in length") from None
    if values.dtype.kind == "c":
        raise GpusimError(f"{name} is complex; give its abs(...), or its .real and .imag")
    if values.dtype.kind not in "biuf":
        raise GpusimError(f"{name} should hold numbers only")
    return values


def _checked(name: str, given: Any, array: Array) -> NDArray[Any]:
    values = as_numbers(name, given)
    if values.shape == (0,):
        values = values.reshape([0 if isinstance(axis, str) else axis for axis in array.shape])
    if array.accepts_flat and values.ndim == 2 and values.shape[1] == 2:
        values = np.pad(values, ((0, 0), (0, 1)))
    if values.ndim != len(array.shape) or any(
        isinstance(axis, int) and axis != length
        for axis, length in zip(array.shape, values.shape, strict=True)
    ):
        wanted = ", ".join(map(str, array.shape))
        raise GpusimError(f"{name} has shape {values.shape}; it should be ({wanted})")
    if values.size:
        _check_values(name, values, array)
    return values.astype(array.dtype)


def _check_values(name: str, values: NDArray[Any], array: Array) -> None:
    least, most = values.min().item(), values.max().item()
    if not np.isfinite([float(least), float(most)]).all():
        raise GpusimError(f"{name} holds NaN or an infinity")
    low, high = array.limits
    if issubclass(array.dtype, np.floating):  # a value on a limit may have been rounded to float32
        low, high = min(low, float(np.float32(low))), max(high, float(np.float32(high)))
    if least < low or most > high:
        stray = least if least < low else most
        raise GpusimError(f"{name} holds {stray}; values should be between {low:g} and {high:g}")
    if values.dtype.kind == "f" and not issubclass(array.dtype, np.floating) and (values % 1).any():
        raise GpusimError(f"{name} should hold whole numbers")


def in_3d(vectors: NDArray[Any]) -> NDArray[Any]:
    """Give vectors a z of 0, if they have none."""
    return np.pad(vectors, ((0, 0), (0, 3 - vectors.shape[1])))
