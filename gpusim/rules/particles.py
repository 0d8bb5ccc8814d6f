"""The arguments of `step`: one particle, and those near it."""

import math
from collections.abc import Mapping
from typing import Any, NoReturn, Protocol

import numpy as np

from gpusim.model.arrays import Array
from gpusim.model.errors import GpusimError, unknown
from gpusim.rules.values import Value

INTEGERS = np.iinfo(np.int32)
LEAST_BOUND = 1e-30  # of a bounded sum, whose terms are divided by it


class Source(Protocol):
    """Supplies a step's values: a trace, or the arrays of a state."""

    def own(self, name: str) -> Value: ...

    def other(self, name: str) -> Value: ...

    def offset(self) -> Value: ...

    def random(self) -> Value: ...

    def pair_random(self) -> Value: ...

    def value(self, given: Any) -> Value:
        """A value as it is, or a constant as a value."""

    def reduce(self, how: str, value: Value) -> Value:
        """Take the sum, min or max over the neighbors.

        With none, that is 0 or the far end of the range.
        """

    def bounded_sum(self, value: Value, most: Value) -> Value:
        """The sum of floats of at most that size. It is NaN if any reaches twice that."""

    def entry(self, table: str, indices: tuple[Value, ...]) -> Value: ...

    def extreme(self, table: str, how: str) -> Value:
        """Give the min or max of all of a table's entries."""


class _Particle:
    """A particle, whose arrays are attributes. `particle["name"]` reaches one of any name."""

    def __init__(self, source: Source, arrays: Mapping[str, Array], *, wraps: bool) -> None:
        vars(self).update(_source=source, _arrays=arrays, _wraps=wraps)

    def __getitem__(self, name: str) -> Value:
        if not isinstance(name, str):
            raise GpusimError("there is no loop over near; use near.sum, near.min or near.max")
        if name not in self._arrays:
            raise unknown(
                "array", name, [*self._arrays, *(n for n in dir(type(self)) if n[0] != "_")]
            )
        if self._arrays[name].table:
            raise GpusimError(f"{name} is a Table; read it as self.{name}[...]")
        source: Source = self._source
        if not isinstance(self, Near):
            return source.own(name)
        is_image = name == "position" and self._wraps
        return source.own(name) + source.offset() if is_image else source.other(name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self[name]

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise GpusimError(f'step sees only the old state; end it with return {{"{name}": ...}}')


class Me(_Particle):
    def __getattribute__(self, name: str) -> Any:
        """An array named `random` or `normal` comes before the method."""
        if name in ("random", "normal") and name in self._arrays:
            return self[name]
        return super().__getattribute__(name)

    def random(self) -> Value:
        """Uniform from 0 to below 1, and fresh at each call."""
        return self._source.random()

    def normal(self, loc: Any = 0, scale: Any = 1) -> Value:
        """Draw a normal number, by the method of Box and Muller (1958)."""
        size = np.sqrt(2 * abs(np.log(1 - self._source.random())))
        return loc + scale * size * np.cos(math.tau * self._source.random())


class Near(_Particle):
    """Each other particle nearer than the radius. `where` leaves some of them out."""

    @property
    def offset(self) -> Value:
        return self._source.offset()

    @property
    def distance(self) -> Any:
        return np.linalg.norm(self.offset)

    @property
    def count(self) -> Value:
        return self.sum(1)

    def random(self) -> Value:
        """Draw a uniform number of its own for each neighbor."""
        return self._source.pair_random()

    def sum(self, value: Any, where: Any = None, most: Any = None) -> Value:
        """Add up over the neighbors.

        `most`, a bound on the terms, allows a faster sum in fixed point.
        """
        if most is None:
            return self._reduce("sum", value, where)
        source: Source = self._source
        terms, bound = source.value(value).astype(float), source.value(most).astype(float)
        if bound.per_neighbor or bound.width > 1:
            raise GpusimError("most= is one number, the same for all neighbors")
        terms = terms if where is None else source.value(np.where(where, terms, 0.0))
        return source.bounded_sum(terms, source.value(np.maximum(bound, LEAST_BOUND)))

    def min(self, value: Any, where: Any = None) -> Value:
        return self._reduce("min", value, where)

    def max(self, value: Any, where: Any = None) -> Value:
        return self._reduce("max", value, where)

    def mean(self, value: Any, where: Any = None) -> Value:
        """0 with no neighbor."""
        return self.sum(value, where) / np.maximum(self.sum(1, where), 1)

    def any(self, condition: Any) -> Any:
        return self.sum(1, condition) > 0

    def all(self, condition: Any) -> Any:
        return self.sum(1, np.logical_not(condition)) == 0

    def __len__(self) -> NoReturn:
        raise GpusimError("the number of neighbors is near.count")

    def _reduce(self, how: str, given: Any, where: Any) -> Value:
        source: Source = self._source
        value: Any = source.value(given)
        value = value.astype(int) if value.kind == "b" else value
        if where is not None:
            value = np.where(where, value, identity(how, value.kind))
        return source.reduce(how, value)


class TableReader:
    """A `Table` as `step` sees it. An index past its end gives NaN."""

    def __init__(self, source: Source, name: str, shape: tuple[int, ...]) -> None:
        self._source, self._name, self.shape = source, name, shape

    def __len__(self) -> int:
        return self.shape[0]

    def min(self) -> Value:
        return self._source.extreme(self._name, "min")

    def max(self) -> Value:
        return self._source.extreme(self._name, "max")

    def __getitem__(self, given: Any) -> Value:
        indices = given if isinstance(given, tuple) else (given,)
        if len(indices) != len(self.shape) or any(isinstance(i, slice) for i in indices):
            example = ", ".join(["me.species", "near.species"][: len(self.shape)])
            raise GpusimError(f"read one entry at a time, as in self.{self._name}[{example}]")
        values = tuple(map(self._source.value, indices))
        if any(value.kind == "f" or value.width > 1 for value in values):
            raise GpusimError(
                f"an index of {self._name} should be an integer; start its array with "
                "integers, or use .astype(int)"
            )
        return self._source.entry(self._name, tuple(value.astype(int) for value in values))

    def __iter__(self) -> NoReturn:
        raise GpusimError(f"in step, read one entry of {self._name} at a time")


def identity(how: str, kind: str) -> float:
    """What a reduction over no neighbor gives."""
    if how == "sum":
        return 0.0 if kind == "f" else 0
    least, most = (-math.inf, math.inf) if kind == "f" else (INTEGERS.min, INTEGERS.max)
    return most if how == "min" else least
