"""A user's class with the arrays that it was found to have, and the calls into its methods."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from types import FunctionType
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gpusim.model.arrays import Array, State, as_numbers, checked_arrays
from gpusim.model.errors import GpusimError, ModelError, unknown
from gpusim.rules.declaring import Fixed, ParticleModel, PerParticle, Role, Table
from gpusim.rules.mistakes import SourceLine, mistake, place_in, place_of_attribute, reporting
from gpusim.rules.parameters import BuiltIn, attributes_of, declared_by, table_shape, tables_of
from gpusim.rules.particles import Me, Near, Source, TableReader
from gpusim.rules.values import Value, kind_of, vector

STORED_TYPES: dict[str, type[np.generic]] = {"b": np.bool_, "i": np.int32, "f": np.float64}
REFLECTED = "velocity", "direction", "heading"  # by a wall, along with the position

RuleParams: TypeAlias = Any  # of the class that `params_class` makes
StandIns: TypeAlias = Mapping[str, Any] | None  # by attribute: what replaces a parameter on `self`


class Space(NamedTuple):
    """The space in which a rule's particles live, under some parameters."""

    sides: tuple[float, ...]
    boundary: str  # wrap, open or walls
    all_pairs: bool  # every particle senses every other
    centered: bool  # the origin lies in the middle and y points up, in place of top left and down

    @property
    def torus(self) -> tuple[float, ...] | None:
        return self.sides if self.boundary == "wrap" else None

    @property
    def corner(self) -> np.ndarray:
        """The least coordinates within the sides."""
        return np.multiply(self.sides, -0.5 if self.centered else 0)


@dataclass(frozen=True, eq=False)
class Rule:
    cls: type[ParticleModel]
    place: SourceLine  # of the class
    arrays: Mapping[str, Array]  # `position` first, and the tables last
    defaults: RuleParams  # with which the arrays were found

    @classmethod
    def found(cls, model: type[ParticleModel], place: SourceLine, params: RuleParams) -> "Rule":
        """Find a class's arrays by calling its `start` once."""
        params, tables = params.model_copy(update={"count": params.count or 1}), tables_of(model)
        bare, described = cls(model, place, tables, params), declared_by(model, PerParticle)
        space = bare.space(params)
        origin = "From the center, with y up" if space.centered else "From the top left corner"
        arrays = {"position": Array(("count", len(space.sides)), np.float64, origin)}
        for name, values in bare._own_start(params, np.random.default_rng(0), {}).items():
            shape = ("count", *values.shape[1:])
            arrays.setdefault(name, Array(shape, STORED_TYPES[kind_of(values.dtype)], name))
        for name, description in described.items():
            with reporting(place_of_attribute(place, name)):
                if name not in arrays:
                    raise GpusimError(f"start should return the array {name}")
                array = arrays[name]
                if description.period and (array.dtype is not np.float64 or name == "position"):
                    raise GpusimError("only an array of floats, and not position, takes a period")
            arrays[name] = Array(array.shape, array.dtype, **asdict(description))
        return cls(
            model, place, {n: a for n, a in arrays.items() if n not in tables} | tables, params
        )

    @cached_property
    def tables(self) -> dict[str, Array]:
        return {name: array for name, array in self.arrays.items() if array.table}

    @cached_property
    def roles(self) -> dict[str, tuple[Callable[..., Any], Role]]:
        """The optional methods, by the name of their role."""
        methods = declared_by(self.cls, FunctionType).values()
        marked = [(method, getattr(method, "gpusim_role", None)) for method in methods]
        return {role.name: (method, role) for method, role in marked if role is not None}

    @cached_property
    def attributes(self) -> dict[str, str]:
        return attributes_of(self.cls)

    @cached_property
    def _built_in_lines(self) -> dict[str, SourceLine]:
        return {name: place_of_attribute(self.place, name) for name in BuiltIn.declared()}

    @cached_property
    def is_centered(self) -> bool:
        return "origin" in declared_by(self.cls, Fixed)

    def instance(self, params: RuleParams, tables: Mapping[str, Any]) -> Any:
        """Make what `self` is: a new object for each call, so that nothing is kept on it."""
        model = object.__new__(self.cls)
        vars(model).update({self.attributes[name]: value for name, value in params}, **tables)
        model.__init__()  # type: ignore[misc]
        return model

    def call(self, role: str, params: RuleParams, tables: Mapping[str, Any], *given: Any) -> Any:
        """Call the optional method that has that role."""
        method, _ = self.roles[role]
        with reporting(place_in(method)), np.errstate(all="ignore"):
            return method(self.instance(params, tables), *given)

    def space(self, params: RuleParams) -> Space:
        return _space(self, params)

    def radius(self, params: RuleParams, state: Mapping[str, Any]) -> float | None:
        """How far a particle senses under the tables of `state`. None means all pairs."""
        tables = {name: state[name].astype(np.float64) for name in self.tables}
        return self._built_in("radius", self.instance(params, tables))

    def periods(self, params: RuleParams) -> dict[str, Any]:
        """The arrays that wrap around, each with the value that it never reaches."""
        torus = self.space(params).torus
        own = {name: array.period for name, array in self.arrays.items() if array.period}
        return own | ({} if torus is None else {"position": torus})

    def start(self, params: RuleParams, random: np.random.Generator, given: State) -> State:
        if not params.count:
            own = {name: np.empty(0) for name in self.arrays} | self._lone_tables(params, random)
        else:
            own = self._start_of_any_count(params, random, given)
        if "position" not in own:
            space = self.space(params)
            shape = params.count, len(space.sides)
            own["position"] = random.uniform(space.corner, space.corner + space.sides, shape)
        if odd := own.keys() ^ self.arrays.keys():
            place = place_in(self.cls.start, name := min(odd))
            raise mistake(place, f"start gives {name!r} for some parameters only; always give it")
        state: State = {}
        for name, array in self.arrays.items():
            try:
                state |= checked_arrays({name: array}, {name: own[name]})
            except GpusimError as cause:
                raise mistake(place_in(self.cls.start, name), cause) from None
        return state

    def step(
        self, params: RuleParams, source: Source, stand_ins: StandIns = None
    ) -> dict[str, Value]:
        """Run the user's `step` on the values of `source`."""
        returned = self._for_each_particle(self.cls.step, params, source, stand_ins)
        changes = {name: self._changed(name, value, source) for name, value in returned.items()}
        space = self.space(params)
        if space.boundary == "walls" and "position" in changes:
            with np.errstate(all="ignore"):
                changes |= self._reflected(changes, space.sides, source)
        return changes

    def tally(
        self, params: RuleParams, source: Source, stand_ins: StandIns = None
    ) -> dict[str, Value]:
        """Run the user's tally on the values of `source`."""
        method, _ = self.roles["tally"]
        terms = {}
        for name, given in self._for_each_particle(method, params, source, stand_ins).items():
            with reporting(place_in(method, name)):
                if (value := source.value(given)).width > 1:
                    raise GpusimError(f"{name} should be a number; tally each component by itself")
                terms[name] = value.astype(int) if value.kind == "b" else value
        return terms

    def particles(self, params: RuleParams, source: Source) -> tuple[Any, Me, Near]:
        """Make the tables, `me` and `near` as a method for one particle sees them."""
        readers = {
            name: TableReader(source, name, table_shape(array, params))
            for name, array in self.tables.items()
        }
        wraps = self.space(params).boundary == "wrap"
        return readers, Me(source, self.arrays, wraps=wraps), Near(source, self.arrays, wraps=wraps)

    def _for_each_particle(
        self, method: Callable[..., Any], params: RuleParams, source: Source, stand_ins: StandIns
    ) -> Mapping[str, Any]:
        tables, me, near = self.particles(params, source)
        with reporting(place_in(method)), np.errstate(all="ignore"):
            model = self.instance(params, {**tables, **(stand_ins or {})})
            held = dict(vars(model))
            returned = method(model, me, near)
            require_dict(method.__name__, returned)
            if kept := [name for name, value in vars(model).items() if held.get(name) is not value]:
                raise GpusimError(f"step can't keep self.{kept[0]}; keep that in an array")
        return returned

    def _changed(self, name: str, given: Any, source: Source) -> Value:
        try:
            if name in self.tables:
                raise GpusimError(f"step can't change the Table {name}")
            if name not in self.arrays:
                raise GpusimError(f"{unknown('array', name, self.arrays)} (start makes new ones)")
            value, array = source.value(given), self.arrays[name]
            width, kind = width_of(array), kind_of(np.dtype(array.dtype))
            if value.width != width:
                raise GpusimError(
                    f"{name} has the wrong shape: {_shape(value.width)} where "
                    f"start made {_shape(width)}"
                )
            if "bif".index(value.kind) > "bif".index(kind):
                held = {"b": "truth values", "i": "integers"}[kind]
                raise GpusimError(
                    f"{name} holds {held}; use .astype({'int' if kind == 'i' else 'bool'}) here, "
                    "or start it with floats"
                )
        except GpusimError as cause:
            raise mistake(place_in(self.cls.step, name), cause) from None
        return value.converted(kind)

    def _reflected(
        self, changes: Mapping[str, Any], sides: tuple[float, ...], source: Source
    ) -> dict[str, Any]:
        """Fold the position into the box, and turn the motion at an odd number of bounces."""
        position, size = changes["position"], vector(*map(source.value, sides))
        folded = abs(position) % (size + size)
        turns: Any = (position < 0) ^ (folded > size)
        reflected = {"position": np.minimum(folded, size + size - folded)}
        for name in REFLECTED:
            if (
                name not in self.arrays
                or self.arrays[name].dtype is np.bool_
                or name in self.tables
            ):
                continue
            value: Any = changes[name] if name in changes else source.own(name)
            if value.width == len(sides):
                reflected[name] = np.where(turns, -value, value)
            elif value.width == 1 and value.kind == "f" and name != "velocity":  # an angle
                value = np.where(turns.x, (self.arrays[name].period or math.tau) / 2 - value, value)
                reflected[name] = np.where(turns.y, -value, value)
        return reflected

    def _built_in(self, name: str, model: Any) -> Any:
        """Read a built-in attribute, and check it unless it is a parameter."""
        if self.attributes.get(name) == name:
            return getattr(model, name)
        with reporting(self._built_in_lines[name]):
            return getattr(BuiltIn.parse({name: getattr(model, name)}), name)

    def _start_of_any_count(
        self, params: RuleParams, random: np.random.Generator, given: State
    ) -> State:
        try:
            return self._own_start(params, random, given)
        except ModelError:
            if "position" not in given:
                raise
        # The particles are the user's own, and their number may not suit the class's start.
        usual = params.model_copy(update={"count": self.defaults.count})
        own = self._own_start(usual, random, given)
        rows = random.integers(usual.count, size=params.count)
        return {
            name: values if name in self.tables else values[rows] for name, values in own.items()
        }

    def _lone_tables(self, params: RuleParams, random: np.random.Generator) -> State:
        """Make the tables of a world with no particles."""
        if not any(table.from_start for table in declared_by(self.cls, Table).values()):
            return self._drawn_tables(params, random)
        own = self._own_start(params.model_copy(update={"count": 1}), random, {})
        return {name: own[name] for name in self.tables}

    def _drawn_tables(self, params: RuleParams, random: np.random.Generator) -> State:
        return {
            name: random.uniform(table.least, table.most, table_shape(self.arrays[name], params))
            if table.values is None
            else table.values.copy()
            for name, table in declared_by(self.cls, Table).items()
            if not table.from_start
        }

    def _own_start(self, params: RuleParams, random: np.random.Generator, given: State) -> State:
        """Give the tables, and what the class's `start` returns."""
        arrays, start = self._drawn_tables(params, random), self.cls.start
        takes_given = "given" in inspect.signature(start).parameters
        with reporting(place_in(start)):
            tables = {name: given.get(name, drawn).copy() for name, drawn in arrays.items()}
            optional = (
                {"given": {name: v.copy() for name, v in given.items()}} if takes_given else {}
            )
            found = self.instance(params, tables).start(random, **optional)
            require_dict("start", found)
            if missing := self.tables.keys() - arrays.keys() - found.keys():
                raise GpusimError(f"start should return the Table {min(missing)}")
        shape = params.count, len(self.space(params).sides)
        for name, values in found.items():
            try:
                numbers = as_numbers(name, values)
                arrays[name] = numbers if name in self.tables else _rows(name, numbers, *shape)
            except GpusimError as cause:
                raise mistake(place_in(start, name), cause) from None
        return arrays


@lru_cache(maxsize=4096)
def _space(rule: Rule, params: RuleParams) -> Space:
    model = rule.instance(params, {})
    width, height, depth, boundary = (
        rule._built_in(name, model) for name in ("width", "height", "depth", "boundary")
    )
    sides = (width, height, depth) if depth else (width, height)
    tables = {name: np.ones(table_shape(array, params)) for name, array in rule.tables.items()}
    with reporting(rule.place):
        if rule.is_centered and (model.origin != "center" or boundary != "open"):
            raise GpusimError('origin can only be Fixed("center"), with boundary = Fixed("open")')
        if "position" in rule.arrays and rule.arrays["position"].shape[1] != len(sides):
            raise GpusimError("depth should be a parameter, or else always 0 or always above 0")
    kind = boundary if boundary in ("wrap", "open") else "walls"
    return Space(sides, kind, rule.radius(params, tables) is None, rule.is_centered)


def width_of(array: Array) -> int:
    return int(array.shape[1]) if len(array.shape) > 1 else 1


def require_dict(method: str, found: Any) -> None:
    if not isinstance(found, Mapping):
        raise GpusimError(f'{method} should end with return {{"name": value, ...}}')
    for name in found:
        if not (isinstance(name, str) and name and name == name.strip()):
            raise GpusimError(f"{method} returns {name!r}; names are text with no space at an end")


def _rows(name: str, values: np.ndarray, count: int, axes: int) -> np.ndarray:
    """Check an array of the start. One number stands for every particle."""
    values = np.full(count, values) if values.ndim == 0 else values
    shapes = [(count, axes)] if name == "position" else [(count,), (count, 2), (count, 3)]
    if values.shape not in shapes:
        raise GpusimError(
            f"{name} has the shape {values.shape}; with a row for each of self.count particles it "
            f"should be {' or '.join(map(str, shapes))}"
        )
    return values


def _shape(width: int) -> str:
    return "a number" if width == 1 else f"a vector of {width}"
