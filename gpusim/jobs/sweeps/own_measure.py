"""A function of the user's, whose results are further columns of a sweep."""

import reprlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

from gpusim.files.table import FORMULA_STARTS
from gpusim.model.arrays import State, as_numbers
from gpusim.model.errors import GpusimError
from gpusim.model.fingerprint import fingerprint


@dataclass(frozen=True)
class OwnMeasure:
    function: Callable[[State], Any]
    columns: tuple[str, ...]
    digest: str  # a resumed sweep compares it, to notice a changed function

    @classmethod
    def tried(cls, function: object, state: State, taken: Collection[str]) -> Self:
        """Call the function once on `state`, to learn its columns."""
        if not callable(function):
            raise GpusimError(f"measure should be a function, not {reprlib.repr(function)}")
        digest = fingerprint(function)
        columns, lowered = tuple(_called(function, state)), [name.lower() for name in taken]
        for name in columns:
            if name.lower() in lowered:
                raise GpusimError(f"the table has a column {name!r} already; rename that measure")
            lowered.append(name.lower())
        return cls(function, columns, digest)

    def __call__(self, state: State) -> dict[str, float]:
        found = _called(self.function, state)
        for name in found.keys() ^ set(self.columns):
            raise GpusimError(f"measure gives {name!r} only at times; if need be, give np.nan")
        return {name: found[name] for name in self.columns}


def _called(function: Callable[[State], Any], state: State) -> dict[str, float]:
    try:
        found = function({name: values.copy() for name, values in state.items()})
    except Exception as error:
        raise GpusimError(f"measure raised {type(error).__name__}: {error}") from error
    if not isinstance(found, Mapping) or not found:
        raise GpusimError(f"measure should return a dict of numbers, not {reprlib.repr(found)}")
    for name, value in found.items():
        is_plain = isinstance(name, str) and name == name.strip() and name.isprintable()
        if not (is_plain and name) or name.startswith(FORMULA_STARTS):
            raise GpusimError(f"measure gives the name {name!r}, which can't head a column")
        if as_numbers(name, value).shape:
            raise GpusimError(f"measure's {name} should be one number, such as a mean")
    return {name: float(value) for name, value in found.items()}
