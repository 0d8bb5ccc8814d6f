"""Parameters, each declared once for validation, `--set`, sliders, uniforms and the docs."""

import numbers
import reprlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from types import UnionType
from typing import Any, Literal, Self, get_args, get_origin

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gpusim.core.errors import GpusimError, about, unknown
from gpusim.core.numbers import TypedFloat, require_whole_items, typed_number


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
    only_if: Callable[[Any], object] | None = None
    private: bool = False
    kind: type = object  # int, float, bool, str or tuple
    choices: tuple[str, ...] = ()
    optional: bool = False  # it may be None, which is typed as "none"

    def number(self, text: str) -> int | float:
        """The value of a number that was typed for this parameter."""
        return typed_number(text, whole=self.kind is int, usual=self.slider)


def param(
    default: Any,
    help: str,
    low: float | None = None,
    high: float | None = None,
    *,
    unit: str = "",
    slider: tuple[float, float] | None = None,
    restarts: bool = False,
    only_if: Callable[[Any], object] | None = None,
    private: bool = False,
) -> Any:
    """Declare a parameter. `restarts` marks one of the start: changing it restarts the run.

    `only_if` takes all the values, and tells whether this one has any effect under them.
    `private` marks free text, which a picture's tags leave out unless gpusim's own presets hold it.
    """
    field = Field(default)
    declaration = Declaration(default, help, low, high, unit, slider, restarts, only_if, private)
    field.metadata.append(declaration)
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

    def with_values(self, changes: Mapping[str, Any]) -> Self:
        """A checked copy with some values replaced."""
        return self.parse(dict(self) | known_keys(changes, self.declared(), "parameter"))

    def applies(self, name: str) -> bool:
        """Whether that parameter has any effect under the other values."""
        condition = self.declared()[name].only_if
        return condition is None or bool(condition(self))

    def applying(self) -> list[str]:
        return [name for name in self.declared() if self.applies(name)]

    def changes_from(self, other: "Params") -> dict[str, Any]:
        """Its values that `other` doesn't share."""
        theirs = vars(other)
        return {name: value for name, value in vars(self).items() if value != theirs[name]}

    def __setattr__(self, name: str, value: Any) -> None:
        raise GpusimError(f"{name} is read-only here; change a run with sim.set(...)")


def known_keys(
    values: Mapping[str, Any],
    known: Mapping[str, Any],
    kind: str,
    misplaced: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    """`values` under the known names, in any letter case. Unknown or repeated keys are refused.

    `misplaced` says where misplaced keys belong, for which the nearest name would be bad advice:
    `speed` for `seed` changes the rule.
    """
    if not isinstance(values, Mapping):
        raise GpusimError(f"expected a table of {kind} names and values: {reprlib.repr(values)}")
    tidy: dict[str, Any] = {}
    for key, value in values.items():
        name = known_name(key, known)
        if name not in known:
            if misplaced and name in misplaced:
                raise GpusimError(f"{name} belongs {misplaced[name]}")
            raise unknown(kind, key, known)
        if name in tidy:
            raise GpusimError(f"the {kind} {name!r} is given twice")
        tidy[name] = value
    return tidy


def known_name(typed: object, known: Collection[str]) -> str:
    """The name as it is among `known`, or else in lower case."""
    if (text := str(typed).strip()) in known:
        return text
    plain = text.lower().replace("-", "_")
    return next((name for name in known if name.lower() == plain), plain)


def whole_number(what: str, value: Any, least: int = 0) -> int:
    is_whole = isinstance(value, numbers.Real) and not isinstance(value, bool) and value % 1 == 0
    if not is_whole or value < least:
        raise GpusimError(f"{what} should be a whole number of at least {least}, not {value!r}")
    return int(value)


@lru_cache(maxsize=128)
def _declarations(params: type[Params]) -> dict[str, Declaration]:
    found = {}
    for name, field in params.model_fields.items():
        hint: Any = field.annotation
        declaration = next(item for item in field.metadata if isinstance(item, Declaration))
        if isinstance(hint, UnionType):
            hint, declaration = get_args(hint)[0], replace(declaration, optional=True)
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
    if isinstance(value, list) and declaration.kind is tuple:
        return [float(item) if isinstance(item, TypedFloat) else item for item in value]
    if isinstance(value, TypedFloat) and is_number:
        value = value.text
    if not isinstance(value, str):
        return value
    text = value.strip()
    if declaration.optional and declaration.kind is not str and text.lower() == "none":
        return None
    if declaration.choices:
        if text.lower() not in declaration.choices:
            raise unknown(name, value, declaration.choices)
        return text.lower()
    with about(f"{name} = {text[:40]}"):
        if declaration.kind is tuple:
            require_whole_items(items := text.strip("[]()"), declaration.high)
            return [typed_number(item) for item in items.replace(",", " ").split()]
        return declaration.number(text) if is_number else text


def _check_limits(name: str, value: Any, declaration: Declaration) -> None:
    low, high = declaration.low, declaration.high
    if low is None or high is None or value is None:
        return
    if not all(low <= item <= high for item in (value if isinstance(value, tuple) else [value])):
        raise GpusimError(f"{name} = {value}: it should be between {low:,} and {high:,}")
