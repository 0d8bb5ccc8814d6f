"""Parameters, each declared once for validation, `--set`, sliders, uniforms and the docs."""

import numbers
import re
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from types import UnionType
from typing import Any, Literal, Self, get_args, get_origin

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gpusim.errors import GpusimError, unknown

NO_COMMA = "write thousands with no separator (5000), and fractions with a decimal point (1.5)"


@dataclass(frozen=True)
class Declaration:
    """All that is known of one parameter. The limits of a tuple hold for each of its items."""

    default: Any
    help: str
    low: float | None
    high: float | None
    unit: str
    slider: tuple[float, float] | None
    restarts: bool
    kind: type = object  # int, float, bool, str or tuple
    choices: tuple[str, ...] = ()


def param(
    default: Any,
    help: str,
    low: float | None = None,
    high: float | None = None,
    *,
    unit: str = "",
    slider: tuple[float, float] | None = None,
    restarts: bool = False,
) -> Any:
    """Declare a parameter. `restarts` marks one of the start: changing it restarts the run."""
    field = Field(default)
    field.metadata.append(Declaration(default, help, low, high, unit, slider, restarts))
    return field


class Params(BaseModel):
    """Frozen, checked values. A subclass's validators refuse by raising `GpusimError`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def declared(cls) -> Mapping[str, Declaration]:
        return _declarations(cls)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Check values as people type them: any letter case, numbers as text, 5000.0 for 5000."""
        declared = cls.declared()
        given = known_keys(values, declared, "parameter")
        tidy = {name: _tidy(name, value, declared[name]) for name, value in given.items()}
        try:
            params = cls(**tidy)
        except ValidationError as error:
            first = error.errors()[0]
            name = str(first["loc"][0])
            cause = first["msg"].split(", unable to parse")[0].replace("Input should", "it should")
            raise GpusimError(f"{name} = {reprlib.repr(given[name])}: {cause}") from None
        for name in given:
            _check_limits(name, getattr(params, name), declared[name])
        return params

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A checked copy with some values replaced."""
        return self.parse(dict(self) | known_keys(changes, self.declared(), "parameter"))

    def __setattr__(self, name: str, value: Any) -> None:
        raise GpusimError(f"{name} is read-only here; change a run with sim.set(...)")


def known_keys(
    values: Mapping[str, Any],
    known: Mapping[str, Any],
    kind: str,
    homes: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    """`values` under lower-case keys, refusing keys that are unknown or given twice.

    `homes` says where misplaced keys belong, for which the nearest name would be bad advice:
    `speed` for `seed` changes the rule.
    """
    if not isinstance(values, Mapping):
        raise GpusimError(f"expected a table of {kind} names and values: {reprlib.repr(values)}")
    tidy: dict[str, Any] = {}
    for key, value in values.items():
        name = str(key).strip().lower().replace("-", "_")
        if name not in known:
            if homes and name in homes:
                raise GpusimError(f"{name} belongs {homes[name]}")
            raise unknown(kind, key, known)
        if name in tidy:
            raise GpusimError(f"the {kind} {name!r} is given twice")
        tidy[name] = value
    return tidy


def whole_number(what: str, value: Any, least: int = 0) -> int:
    is_whole = isinstance(value, numbers.Real) and not isinstance(value, bool) and value % 1 == 0
    if not is_whole or value < least:
        raise GpusimError(f"{what} should be a whole number of at least {least}, not {value!r}")
    return int(value)


@cache
def _declarations(params: type[Params]) -> dict[str, Declaration]:
    found = {}
    for name, field in params.model_fields.items():
        hint: Any = field.annotation
        if isinstance(hint, UnionType):  # an optional value
            hint = get_args(hint)[0]
        declaration = next(item for item in field.metadata if isinstance(item, Declaration))
        if get_origin(hint) is Literal:
            found[name] = replace(declaration, kind=str, choices=get_args(hint))
        else:
            found[name] = replace(declaration, kind=get_origin(hint) or hint)
    return found


def _tidy(name: str, value: Any, declaration: Declaration) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    is_number = declaration.kind in (int, float)
    if isinstance(value, bool) and is_number:
        raise GpusimError(f"{name} = {value}: it should be a number")
    if not isinstance(value, str):
        return value
    text = value.strip()
    if declaration.choices:
        if text.lower() not in declaration.choices:
            raise unknown(name, value, declaration.choices)
        return text.lower()
    if declaration.kind is tuple:
        return text.strip("[]()").replace(",", " ").split()
    if is_number and re.fullmatch(r"[-+]?\d*(,\d+)+", text):
        raise GpusimError(f"{name} = {text}: {NO_COMMA}")
    if declaration.kind is int and re.fullmatch(r"[1-9]\d{0,2}\.000", text):
        raise GpusimError(f"{name} = {text} is ambiguous; write {text[:-4]} or {text[:-4]}000")
    if is_number and re.fullmatch(r"[-+]?\d+(\.\d*)?[eE][-+]?\d+", text):
        return float(text)  # so that 1e6 is a count too
    return text


def _check_limits(name: str, value: Any, declaration: Declaration) -> None:
    low, high = declaration.low, declaration.high
    if low is None or high is None or value is None:
        return
    if not all(low <= item <= high for item in (value if isinstance(value, tuple) else [value])):
        raise GpusimError(f"{name} = {value}: it should be between {low:,} and {high:,}")
