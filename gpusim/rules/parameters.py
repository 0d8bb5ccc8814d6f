"""The parameters and tables that a class declares."""

import inspect
import numbers
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, create_model, model_validator

from gpusim.core.arrays import LARGEST, Array, checked_arrays
from gpusim.core.errors import GpusimError
from gpusim.core.params import Params, param
from gpusim.rules.declaring import Param, ParticleModel, Table
from gpusim.rules.mistakes import Place, mistake, reporting

MAX_TABLE_SIDE = 256
SHORTEST_SIDE = 1e-6
# Arguments of `Simulation`, `sweep` and `set`, which take parameters beside them.
RESERVED = {"source", "seed", "backend", "device", "state", "look", "model", "step", "steps"}
RESERVED |= {"seeds", "vary", "path", "scheduler", "self", "start", "measure"}

_WholeIfPossible = Annotated[float, AfterValidator(lambda x: int(x) if x.is_integer() else x)]


class WorldParams(Params):
    count: int = param(1000, "Particles", 0, 2**24, restarts=True)
    width: float = param(
        100.0, "Width of the world", SHORTEST_SIDE, 1e12, unit="units", restarts=True
    )
    height: float = param(
        100.0, "Height of the world", SHORTEST_SIDE, 1e12, unit="units", restarts=True
    )
    depth: float = param(0.0, "Above 0, the world is 3D", 0, 1e12, unit="units", restarts=True)
    radius: float | None = param(
        5.0, "How far a particle senses; none means all pairs", 1e-9, 1e13, unit="units"
    )
    boundary: Literal["wrap", "open"] = param("wrap", "A torus, or space with no edges")

    @model_validator(mode="after")
    def _check_depth(self) -> Self:
        if 0 < self.depth < SHORTEST_SIDE:
            raise GpusimError(f"depth = {self.depth}: it should be 0, or at least {SHORTEST_SIDE}")
        return self


def world_of(params: WorldParams) -> tuple[float, ...]:
    return (params.width, params.height, params.depth)[: 3 if params.depth else 2]


def torus_of(params: WorldParams) -> tuple[float, ...] | None:
    return world_of(params) if params.boundary == "wrap" else None


def declared_by(cls: type[ParticleModel], kind: type) -> dict[str, Any]:
    """The attributes of a kind, in the order in which they were written."""
    names = dict.fromkeys(name for base in reversed(cls.__mro__) for name in vars(base))
    found = {name: inspect.getattr_static(cls, name) for name in names}
    return {name: value for name, value in found.items() if isinstance(value, kind)}


def params_class(cls: type[ParticleModel], place: Place, restarting: Collection[str]) -> type[Any]:
    own, sides = declared_by(cls, Param), {array.shape[0] for array in tables_of(cls).values()}
    with reporting(place):
        given = {name: getattr(cls, name) for name in WorldParams.declared()}
        world = WorldParams.parse({n: getattr(v, "default", v) for n, v in given.items()})
    fields: dict[str, Any] = {
        name: _world_field(name, world, own.pop(name, None)) for name in given
    }
    for name, declared in own.items():
        if name in RESERVED or name.startswith(("_", "model_")) or hasattr(Params, name):
            raise mistake(declared.place, f"gpusim itself uses the name {name!r}; choose another")
        if isinstance(declared.default, bool):
            kind: Any = bool
        elif isinstance(declared.default, numbers.Integral):
            kind = int if name in sides else _WholeIfPossible
        else:
            kind = float
        restarts = name in restarting or name in sides
        default = np.asarray(declared.default).item()
        meaning = declared.meaning or name
        fields[name] = (
            kind,
            param(default, meaning, declared.least, declared.most, restarts=restarts),
        )
    return create_model(f"{cls.__name__}Params", __base__=WorldParams, **fields)


def tables_of(cls: type[ParticleModel]) -> dict[str, Array]:
    params, arrays = declared_by(cls, Param), {}
    for name, table in declared_by(cls, Table).items():
        with reporting(table.place):
            shape = (_side(table.side, params),) * 2 if table.values is None else table.values.shape
            low = -LARGEST if table.least is None else table.least
            high = LARGEST if table.most is None else table.most
            arrays[name] = Array(shape, np.float64, table.meaning or name, low, high, table=True)
            if table.values is not None:
                checked_arrays(arrays, {name: table.values})
    return arrays


def table_shape(array: Array, params: Params) -> tuple[int, ...]:
    return tuple(axis if isinstance(axis, int) else getattr(params, axis) for axis in array.shape)


def _side(side: Any, params: Mapping[str, Param]) -> int | str:
    name = next((key for key, value in params.items() if side is value or side == key), None)
    limits: Any = (side, side) if name is None else (params[name].least, params[name].most)
    is_whole = isinstance(side if name is None else params[name].default, numbers.Integral)
    if not (is_whole and limits[0] >= 1 and limits[1] <= MAX_TABLE_SIDE):
        raise GpusimError(
            f"a Table's side is a whole number from 1 to {MAX_TABLE_SIDE}, or a Param that is one"
        )
    return side if name is None else name


def _world_field(name: str, world: WorldParams, own: Param | None) -> tuple[Any, Any]:
    """With the class's default, and a slider around that unless the class gives limits."""
    usual, default = WorldParams.declared()[name], getattr(world, name)
    low, high, slider = usual.low, usual.high, None
    if low is not None and high is not None:
        middle = default or (100 if name == "count" else world.width / 4)
        slider = max(middle / 8, low) if default else low, min(middle * 8, high)
        if own is not None:
            low, high, slider = max(own.least or 0, low), min(own.most or 0, high), None
    meaning = own.meaning if own and own.meaning else usual.help
    field = param(
        default, meaning, low, high, unit=usual.unit, slider=slider, restarts=usual.restarts
    )
    return WorldParams.model_fields[name].annotation, field
