"""The user's own `step`, run by numpy in float64 on a batch of particles at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpusim.cpu.neighbors import Pairs, every_pair, near_pairs, wrapped
from gpusim.cpu.random import drawn, streams
from gpusim.model.arrays import LARGEST, State
from gpusim.model.errors import GpusimError, StepError
from gpusim.model.model import STEP_NUMBERS, Clock
from gpusim.rules.particles import identity
from gpusim.rules.rule import Rule, RuleParams
from gpusim.rules.tracing import traced, traced_tally
from gpusim.rules.values import Value, kind_of, scalar_type

PAIRS_PER_BATCH = 2**16  # every value of the step takes this many numbers

Rows = NDArray[np.intp]


def validate_state(rule: Rule, params: RuleParams, state: State) -> State:
    for node, axis, name in [*traced(rule, params).indices, *traced_tally(rule, params).indices]:
        values, side = state[name], state[node.data].shape[axis]
        if len(strays := values[(values < -side) | (values >= side)]):
            raise GpusimError(
                f"{node.place}: {name} holds {strays[0]}, past the end of {node.data}, "
                f"whose side is {side}"
            )
    rule.radius(params, state)  # this refuses tables that give none
    if (space := rule.space(params)).boundary == "walls":
        state = state | {"position": np.clip(state["position"], 0, space.sides)}
    return state | {n: wrapped(state[n], period) for n, period in rule.periods(params).items()}


def step(rule: Rule, params: RuleParams, state: State, clock: Clock) -> State:
    graph, periods = traced(rule, params), rule.periods(params)
    changed = {name: state[name].copy() for name in graph.outputs}
    for rows, pairs in batches(rule, params, state, every_row(state), with_pairs=graph.loops > 0):
        for name, values in ParticleBatch(state, clock, rows, pairs).stepped(rule, params).items():
            changed[name][rows] = values
    for name in periods.keys() & changed.keys():
        if (np.abs(changed[name]) <= LARGEST).all():  # else it has blown up
            changed[name] = wrapped(changed[name], periods[name])
    for name, values in changed.items():
        array = rule.arrays[name]
        if ((values < array.least) | (values > array.most)).any() and array.has_limits:
            limits = f"keep it between {array.least:g} and {array.most:g}, or widen its limits"
            raise StepError(clock.steps + 1, limits, f"took {name} beyond its limits")
    return state | changed


def totals(rule: Rule, params: RuleParams, state: State, clock: Clock) -> dict[str, float]:
    """Add up each term of the rule's tally over all particles."""
    graph = traced_tally(rule, params)
    sums = dict.fromkeys(graph.outputs, 0.0)
    for rows, pairs in batches(rule, params, state, every_row(state), with_pairs=graph.loops > 0):
        terms: dict[str, Any] = rule.tally(params, ParticleBatch(state, clock, rows, pairs))
        for name, term in terms.items():
            sums[name] += float(np.broadcast_to(term.data, (len(rows), 1)).sum())
    return sums


def every_row(state: State) -> Rows:
    return np.arange(len(state["position"]))


def batches(
    rule: Rule,
    params: RuleParams,
    state: State,
    rows: Rows,
    *,
    with_pairs: bool = True,
    margin: float = 0.0,
) -> Iterator[tuple[Rows, Pairs]]:
    """Give some of `rows` at a time, with the others within the radius and `margin`.

    A pair's `query` counts from the first row of its batch.
    """
    position, torus = state["position"], rule.space(params).torus
    if not with_pairs:
        yield rows, Pairs(rows[:0], rows[:0], position[:0], np.empty(0))
        return
    radius = rule.radius(params, state)
    reach = np.inf if radius is None else radius + margin
    if radius is None:
        found = every_pair(position[rows], position, torus, PAIRS_PER_BATCH)
    else:
        found = near_pairs(position[rows], position, reach, torus, PAIRS_PER_BATCH)
    for pairs in found:
        if len(pairs.query):  # each particle finds itself, so none is missing from `query`
            first, last = pairs.query.min(), pairs.query.max()
            kept = (pairs.other != rows[pairs.query]) & (pairs.distance < reach)
            query, *others = (column[kept] for column in pairs)
            yield rows[first : last + 1], Pairs(query - first, *others)


class ParticleBatch:
    """The `Source` of the reference. Its arrays have a row for each particle or for each pair."""

    def __init__(self, state: State, clock: Clock, rows: Rows, pairs: Pairs) -> None:
        self.state, self.clock, self.rows, self.pairs = state, clock, rows, pairs
        self._draws = 0

    def stepped(self, rule: Rule, params: RuleParams) -> State:
        changes: dict[str, Any] = rule.step(params, self)
        return {
            name: np.broadcast_to(value.data, (len(self.rows), value.width)).reshape(
                -1, *self.state[name].shape[1:]
            )
            for name, value in changes.items()
        }

    def own(self, name: str) -> Numbers:
        return Numbers(self, self.state[name][self.rows])

    def other(self, name: str) -> Numbers:
        return Numbers(self, self.state[name][self.pairs.other], per_neighbor=True)

    def offset(self) -> Numbers:
        return Numbers(self, self.pairs.offset, per_neighbor=True)

    def random(self) -> Numbers:
        self._draws += 1
        return Numbers(self, self.draw(self._draws - 1))

    def pair_random(self) -> Numbers:
        self._draws += 1
        return Numbers(self, self.pair_draw(self._draws - 1), per_neighbor=True)

    def draw(self, nth: int) -> NDArray[np.float64]:
        return drawn(self._streams(self.rows), nth // 4)[:, nth % 4]

    def pair_draw(self, nth: int) -> NDArray[np.float64]:
        own, other = self._streams(self.rows)[self.pairs.query], self._streams(self.pairs.other)
        return drawn(own ^ np.roll(other, -1, axis=1), nth // 4)[:, nth % 4]

    def _streams(self, rows: Rows) -> NDArray[np.uint32]:
        return streams(self.clock.seed, self.clock.steps % STEP_NUMBERS, rows)

    def value(self, given: Any) -> Any:
        if isinstance(given, Numbers):
            return given
        if isinstance(given, list | tuple):
            return self.value(0).function(np.stack, given)
        return Numbers(self, np.reshape(given, (1, -1)))

    def reduce(self, how: str, value: Any) -> Numbers:
        terms = np.broadcast_to(value.for_pairs, (len(self.pairs.query), value.width))
        return Numbers(self, self.reduced(how, terms))

    def bounded_sum(self, value: Any, most: Any) -> Numbers:
        too_large = (np.abs(value.for_pairs) >= 2 * most.for_pairs) | np.isinf(most.for_pairs)
        terms = np.where(too_large, np.nan, value.for_pairs)
        return self.reduce("sum", Numbers(self, terms, per_neighbor=True))

    def extreme(self, table: str, how: str) -> Numbers:
        return self.value(getattr(self.state[table], how)())

    def reduced(self, how: str, terms: NDArray[Any]) -> NDArray[Any]:
        start = identity(how, terms.dtype.kind)
        results = np.full((terms.shape[1], len(self.rows)), start, terms.dtype)
        function = {"sum": np.add, "min": np.minimum, "max": np.maximum}[how]
        for result, column in zip(results, terms.T, strict=True):
            function.at(result, self.pairs.query, column)
        return results.T

    def entry(self, table: str, indices: Any) -> Numbers:
        return indices[0].apply(lambda *places: looked_up(self.state[table], places), indices)


class Numbers(Value):
    """A value of the reference.

    `data` has a column for each component, and for a constant one row.
    """

    def __init__(
        self, batch: ParticleBatch, data: NDArray[Any], *, per_neighbor: bool = False
    ) -> None:
        self.batch, self.per_neighbor, self.kind = batch, per_neighbor, kind_of(data.dtype)
        self.data = (data[:, None] if data.ndim == 1 else data).astype(
            scalar_type(self.kind), copy=False
        )
        self.width = self.data.shape[1]

    def __repr__(self) -> str:
        return repr(self.data[:, 0] if self.width == 1 else self.data)

    def numpy(self) -> Any:
        data = self.data[:, 0] if self.width == 1 else self.data
        return data if self.per_neighbor else data[0]

    @cached_property
    def for_pairs(self) -> NDArray[Any]:
        is_shared = self.per_neighbor or len(self.data) == 1
        return self.data if is_shared else self.data[self.batch.pairs.query]

    def apply(self, function: Callable[..., Any], inputs: Sequence[Any]) -> Numbers:
        values = list(map(self.batch.value, inputs))
        per_neighbor = any(value.per_neighbor for value in values)
        data = function(*(value.for_pairs if per_neighbor else value.data for value in values))
        return Numbers(self.batch, data, per_neighbor=per_neighbor)

    def ufunc(self, function: np.ufunc, inputs: Sequence[Any]) -> Numbers:
        def in_full_precision(*data: NDArray[Any]) -> Any:
            """numpy takes the root of a truth value in float16."""
            *_, result = function.resolve_dtypes((*(part.dtype for part in data), None))
            return function(*data, dtype=scalar_type(kind_of(result)))

        return self.apply(in_full_precision, inputs)

    def function(self, function: Callable[..., Any], arguments: Sequence[Any]) -> Numbers:
        return self.apply(_ALONG_COMPONENTS.get(function, function), arguments)

    def component(self, index: int) -> Numbers:
        return self.apply(lambda data: data[:, index], [self])

    def converted(self, kind: str) -> Numbers:
        return self.apply(lambda data: data.astype(scalar_type(kind), copy=False), [self])


def looked_up(table: NDArray[Any], indices: Sequence[NDArray[Any]]) -> NDArray[np.float64]:
    sides = list(zip(np.broadcast_arrays(*indices), table.shape, strict=True))
    inside = np.all([(-side <= index) & (index < side) for index, side in sides], axis=0)
    return np.where(inside, table[tuple(index % side for index, side in sides)], np.nan)


def _cross(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    """Take a cross product. For vectors in a plane, that is the component out of it."""
    if a.shape[1] == 3:
        return np.cross(a, b)
    return np.cross(np.pad(a, ((0, 0), (0, 1))), np.pad(b, ((0, 0), (0, 1))))[:, 2]


_ALONG_COMPONENTS: dict[Any, Callable[..., Any]] = {
    np.dot: np.vecdot,
    np.cross: _cross,
    np.linalg.norm: lambda data: np.linalg.norm(data, axis=1),
    np.stack: lambda *data: np.hstack(np.broadcast_arrays(*data)),
}
