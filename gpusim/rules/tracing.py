"""Calling `step` with values that record what is done to them."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from types import FrameType
from typing import Any

import numpy as np

from gpusim.model.errors import GpusimError
from gpusim.rules.functions import COMPOSED, FOR_INTEGERS, FOR_TRUTH_VALUES, ON_VECTORS, PRIMITIVE
from gpusim.rules.graph import Graph, Node, needed_for
from gpusim.rules.mistakes import SourceLine, frames_to_user, mistake, place_in
from gpusim.rules.particles import INTEGERS
from gpusim.rules.rule import Rule, RuleParams, width_of
from gpusim.rules.values import Value, kind_of, scalar_type, unsupported

MAX_NODES = 20_000  # a driver takes minutes to compile more
MAX_SHARED = 256  # traces of one method that are kept
NO_TALLY = Graph({})


def traced(rule: Rule, params: RuleParams) -> Graph:
    """Record a step, or give an earlier record that holds for these parameters too."""
    return _shared_trace(rule, params, "step")


def traced_tally(rule: Rule, params: RuleParams) -> Graph:
    """Record the tally, which has no outputs if the rule has none."""
    return _shared_trace(rule, params, "tally") if "tally" in rule.roles else NO_TALLY


def new_trace(
    rule: Rule, params: RuleParams, method: str = "step", unread: Iterable[str] = ()
) -> Graph:
    """Record `step` or the tally. The parameters in `unread` may only meet particles' values.

    The others are plain numbers. What is computed from them enters the graph as a uniform, so the
    kernel stays the same.
    """
    tracer, stand_ins = Tracer(rule, params), {rule.attributes[n]: _Unread(n) for n in unread}
    if method == "step":
        return tracer.graph(rule.step(params, tracer, stand_ins), rule.cls.step)
    return tracer.graph(rule.tally(params, tracer, stand_ins), rule.roles["tally"][0])


@lru_cache(maxsize=2 * MAX_SHARED)
def _shared_trace(rule: Rule, params: RuleParams, method: str) -> Graph:
    """Find or make a trace. A slider or a sweep needs no new one for a float that isn't read."""
    read, graphs = _traces_of(rule, method)
    declared = params.declared()
    floats = {n for n, value in params if type(value) is float and not declared[n].restarts}

    def key() -> Hashable:
        """Give all that the trace depends on, as far as `read` knows by now."""
        return rule.space(params), *(None if n in floats - read else (v,) for n, v in params)

    if (known := graphs.get(key())) is not None:
        return known
    graph = new_trace(rule, params, method)
    while unread := floats - read:
        try:
            general = new_trace(rule, params, method, unread)
        except _NumberNeeded as need:
            read.add(need.name)
        except GpusimError:
            read |= unread
        else:
            if _outline(general) == _outline(graph):  # else it has asked for a parameter's type
                graph = general
                break
            read |= unread
    if len(graphs) >= MAX_SHARED:
        graphs.clear()
    graphs[key()] = graph
    return graph


@lru_cache(maxsize=32)
def _traces_of(rule: Rule, method: str) -> tuple[set[str], dict[Hashable, Graph]]:
    """Keep the parameters that a method was seen to read as numbers, and its traces so far."""
    return set(), {}


def _outline(graph: Graph) -> list[Any]:
    return [
        node.name if node.op in ("parameter", "uniform") else (node.op, node.kind, repr(node.data))
        for node in graph.nodes
    ]


class _NumberNeeded(BaseException):
    """Ends a trace in which a parameter is read. No handler in the user's code may stop it."""

    def __init__(self, name: str) -> None:
        self.name = name


class _Unread:
    """Stands for any value of a float parameter. It can do nothing but meet a particle's value."""

    def __init__(self, name: str) -> None:
        self.name = name

    def _used(self, other: object = None, *_: object) -> Any:
        if isinstance(other, Value):
            return NotImplemented  # the value's own operator takes over
        raise _NumberNeeded(self.name)

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __pow__ = __rpow__ = _used
    __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _used
    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = __neg__ = __pos__ = __abs__ = _used
    __bool__ = __float__ = __int__ = __round__ = __hash__ = __repr__ = __format__ = _used


def require_repeatable(rule: Rule, params: RuleParams) -> None:
    first, second = (new_trace(rule, params) for _ in range(2))
    for one, other in zip(first.nodes, second.nodes, strict=False):
        if (one.op, repr(one.data)) != (other.op, repr(other.data)):
            # A constant that is returned as it is was recorded after `step` had ended.
            stored = [n for n, node in first.outputs.items() if one in (node, *node.args)]
            returned = place_in(rule.cls.step, *stored[:1])
            raise mistake(
                one.place if one.place.file == returned.file else returned,
                "this gives another number at each call, and the same one to all particles; "
                "use me.random() or me.normal()",
            )


def _source(leaf: Node) -> str:
    names = {"offset": "near.offset or near.distance", "pair_random": "near.random()"}
    return names.get(leaf.op, f"near.{leaf.data}")


class Tracer:
    """The `Source` of a trace."""

    def __init__(self, rule: Rule, params: RuleParams) -> None:
        self._rule, self._params = rule, params
        self._nodes: dict[object, Node] = {}
        self._draws = 0
        self._frames: dict[FrameType, None] = {}  # of the user's functions, for their variables

    def own(self, name: str) -> Traced:
        return self._array("own", name)

    def other(self, name: str) -> Traced:
        return self._array("other", name)

    def offset(self) -> Traced:
        return self.node("offset", [], "f", len(self._rule.space(self._params).sides))

    def random(self) -> Traced:
        self._draws += 1
        return self.node("random", [], "f", 1, self._draws - 1)

    def pair_random(self) -> Traced:
        self._draws += 1
        return self.node("pair_random", [], "f", 1, self._draws - 1)

    def reduce(self, how: str, value: Any) -> Traced:
        return self.node(how, [value], value.kind, value.width)

    def bounded_sum(self, value: Any, most: Any) -> Traced:
        return self.node("bounded_sum", [value, most], "f", value.width)

    def extreme(self, table: str, how: str) -> Traced:
        return self.node("extreme", [], "f", 1, (table, how))

    def entry(self, table: str, indices: Any) -> Traced:
        return self.node("entry", indices, "f", 1, table)

    def value(self, given: Any) -> Traced:
        if isinstance(given, Traced):
            return given
        if isinstance(given, _Unread):
            parameter = self.node("parameter", [], "f", 1, given.name)
            parameter.node.name = given.name
            return parameter
        is_listed = isinstance(given, list | tuple) and len(given) in (2, 3)
        if is_listed or (isinstance(given, np.ndarray) and given.shape in ((2,), (3,))):
            return self.pack([self.value(component) for component in given])
        if (numbers := np.asarray(given)).dtype.kind not in "biufc" or numbers.ndim:
            what = f"an array of shape {numbers.shape}" if numbers.ndim else repr(given)
            raise GpusimError(
                f"{what} is no number or vector; step is written for one particle, so make "
                "arrays in start, and read them as me.NAME"
            )
        kind, number = kind_of(numbers.dtype), numbers.item()
        if kind == "i" and not INTEGERS.min <= number <= INTEGERS.max:
            raise GpusimError(f"{number} is too large for a 32-bit integer; write {number}.0")
        names = [name for name, value in self._params if value is given]
        if not (names and kind == "f") and _is_written_out(number):
            return self.node("literal", [], kind, 1, number)
        uniform = self.node("uniform", [], kind, 1, number, key=names[0] if names else object())
        uniform.node.name = names[0] if names else ""
        return uniform

    def pack(self, components: Sequence[Traced]) -> Traced:
        if any(component.width > 1 for component in components):
            raise GpusimError("a vector is made of numbers; take .x and .y of another vector")
        kind = _widest(components)
        return self.node(
            "pack", [part.converted(kind) for part in components], kind, len(components)
        )

    def node(
        self,
        op: str,
        args: Sequence[Traced],
        kind: str,
        width: int,
        data: Any = None,
        key: object = None,
    ) -> Traced:
        """The same operation on the same arguments is recorded once."""
        inputs = tuple(arg.node for arg in args)
        key = op, inputs, kind, width, repr(data), key
        if key not in self._nodes:
            if len(self._nodes) >= MAX_NODES:
                raise GpusimError(f"step has over {MAX_NODES:,} operations; shorten its loops")
            frame = frames_to_user()[-1]
            self._frames[frame] = None
            place = SourceLine(frame.f_code.co_filename, frame.f_lineno)
            self._nodes[key] = Node(op, inputs, kind, width, data, place, len(self._nodes))
        return Traced(self, self._nodes[key])

    def graph(self, outputs: Mapping[str, Any], method: Callable[..., Any]) -> Graph:
        """End the trace of a method, given what it returned."""
        for frame in self._frames:
            for name, value in frame.f_locals.items():
                if isinstance(value, Traced) and not value.node.name:
                    value.node.name = name
        self._frames.clear()
        for name, value in outputs.items():
            if value.node.per_neighbor:
                place, source = place_in(method, name), needed_for([value.node], in_loop=True)
                raise mistake(
                    value.node.place if value.node.args else place,
                    f"{name} (line {place.line}) has a value for each neighbor, from "
                    f"{_source(source[0])}; reduce that with "
                    "near.sum(...), near.min(...) or near.max(...)",
                )
        return Graph({name: value.node for name, value in outputs.items()})

    def _array(self, op: str, name: str) -> Traced:
        array = self._rule.arrays[name]
        return self.node(op, [], kind_of(np.dtype(array.dtype)), width_of(array), name)


class Traced(Value):
    def __init__(self, tracer: Tracer, node: Node) -> None:
        self.tracer, self.node, self.kind, self.width = tracer, node, node.kind, node.width
        self.per_neighbor = node.per_neighbor

    def __repr__(self) -> str:
        return "<a value of every particle>"

    def ufunc(self, function: np.ufunc, inputs: Sequence[Any]) -> Any:
        name, values = function.__name__, list(map(self.tracer.value, inputs))
        if name not in PRIMITIVE and name not in COMPOSED:
            raise unsupported(f"np.{name}")
        if name.startswith("bitwise") and _widest(values) == "f":
            raise GpusimError(
                "&, | and ^ take no floats; put comparisons in brackets, as in (a > 0) & (b < 1), "
                "and write a power as a**2"
            )
        types = function.resolve_dtypes((*(np.dtype(scalar_type(v.kind)) for v in values), None))
        *kinds, result = map(kind_of, types)
        values = [value.converted(kind) for value, kind in zip(values, kinds, strict=True)]
        special = {"b": FOR_TRUTH_VALUES, "i": FOR_INTEGERS}.get(kinds[0], {})
        if (composed := special.get(name) or COMPOSED.get(name)) is not None:
            return composed(*values)
        return self.primitive(name, values, result)

    def primitive(self, op: str, values: Sequence[Traced], kind: str) -> Traced:
        width = _common_width(values)
        if width == 1 or (op in ON_VECTORS and kind == "f"):
            return self.tracer.node(op, values, kind, width)
        return self._by_component(lambda *parts: self.primitive(op, parts, kind), values)

    def function(self, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
        values = list(map(self.tracer.value, arguments))
        if function is np.stack:
            return self.tracer.pack(values)
        if function is np.where:
            return self._where(*values)
        if function is np.linalg.norm:
            vector = values[0].converted("f")
            return abs(vector) if vector.width == 1 else np.sqrt(vector.dot(vector))
        a, b = values
        if a.width != b.width or a.width == 1:
            raise GpusimError(f"np.{function.__name__} takes two vectors of one length")
        if function is np.cross:
            turn = a.x * b.y - a.y * b.x
            return (
                turn
                if a.width == 2
                else self.tracer.value([a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, turn])
            )
        if _widest(values) != "f":
            first, *others = a * b
            return sum(others, first)
        return self.tracer.node("dot", [a.converted("f"), b.converted("f")], "f", 1)

    def component(self, index: int) -> Traced:
        if self.node.op == "pack":
            return Traced(self.tracer, self.node.args[index])
        return self.tracer.node("component", [self], self.kind, 1, index)

    def converted(self, kind: str) -> Traced:
        if kind == self.kind:
            return self
        if self.node.op == "literal":
            return self.tracer.node(
                "literal", [], kind, 1, scalar_type(kind)(self.node.data).item()
            )
        return self.tracer.node("convert", [self], kind, self.width)

    def _where(self, condition: Traced, *choices: Traced) -> Traced:
        if condition.width > 1:
            return self._by_component(self._where, [condition, *choices])
        kind, width = _widest(choices), _common_width(choices)
        converted = [condition.converted("b"), *(choice.converted(kind) for choice in choices)]
        return self.tracer.node("where", converted, kind, width)

    def _by_component(self, function: Callable[..., Traced], values: Sequence[Traced]) -> Traced:
        return self.tracer.pack(
            [
                function(*(value.component(axis) if value.width > 1 else value for value in values))
                for axis in range(_common_width(values))
            ]
        )


def _widest(values: Sequence[Traced]) -> str:
    return max((value.kind for value in values), key="bif".index)


def _common_width(values: Sequence[Traced]) -> int:
    if len(widths := {value.width for value in values} - {1}) > 1:
        raise GpusimError("the shapes differ: a vector of 2 meets a vector of 3")
    return max(widths, default=1)


def _is_written_out(number: float) -> bool:
    """Whether a number stands in the code, and so would be the same under other parameters."""
    if not abs(number) < 1e38:
        return False
    written = [math.pi, math.tau]
    for frame in frames_to_user()[1:]:
        for constant in frame.f_code.co_consts:
            written += constant if isinstance(constant, tuple) else [constant]
    return any(type(one) is type(number) and one == number for one in written)
