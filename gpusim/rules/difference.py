"""How a GPU step differs from the user's own function, in units of what rounding allows.

Each particle gets its own bound, from interval arithmetic on the trace. The trace gives only the
width of that bound, so a mistake in it shows as a difference too. A particle is borderline if it
keeps its bound only once thresholds that lie within rounding may fall either way.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpusim.cpu.neighbors import shortest
from gpusim.model.arrays import State
from gpusim.model.model import Clock, Difference
from gpusim.rules import intervals
from gpusim.rules.graph import REDUCTIONS, Graph, Node
from gpusim.rules.intervals import ULP, Floats, Interval, choose, hull
from gpusim.rules.particles import identity
from gpusim.rules.reference import ParticleBatch, Rows, batches, looked_up
from gpusim.rules.rule import Rule, RuleParams
from gpusim.rules.tracing import new_trace

CHECKED_PAIRS = 2**22  # on each step; past that, the particles are a sample
LARGEST_CHANGES = 16  # of each array, which such a sample always holds
UNDERFLOW = 1e-37, 1e-25  # the least and most that a result may lose by terms that underflow
FIXED_POINT_UNIT = 2.0**-30  # of a bounded sum's bound, as in `rules/bounded_sum.glsl`
JUMPS = {"sign", "floor", "rint", "less", "less_equal", "equal", "convert"}


class Scales(NamedTuple):
    """What the bounds need to know of the whole world."""

    periods: dict[str, Any]  # of the arrays that wrap around
    radius: float | None
    margin: float  # how far from the radius a pair may lie and still be taken either way
    largest: dict[str, float]  # value of each array


def difference(
    rule: Rule, params: RuleParams, before: State, actual: State, clock: Clock
) -> Difference:
    graph, worst, pairs_seen = new_trace(rule, params), 0.0, 0
    unchanged = before.keys() - graph.outputs.keys() - {"position"}
    if not all(np.array_equal(before[name], actual[name]) for name in unchanged):
        return Difference(np.inf, 1.0)
    periods, radius = rule.periods(params), rule.radius(params, before)
    extent = max(*rule.space(params).sides, np.abs(before["position"]).max(initial=0))
    margin = 4 * ULP * (extent + min(radius or 0, 4 * extent))
    scales = Scales(periods, radius, margin, {name: _largest(v) for name, v in before.items()})
    in_batches = partial(batches, rule, params, before, with_pairs=graph.loops > 0)
    failing: list[tuple[Rows, dict[str, Floats]]] = []  # with their misses, from each batch
    with np.errstate(all="ignore"):
        for rows, pairs in in_batches(_checking_order(periods, before, actual, clock)):
            batch = ParticleBatch(before, clock, rows, pairs)
            expected = {"position": before["position"][rows]} | batch.stepped(rule, params)
            for name, values in expected.items():
                scales.largest[name] = max(scales.largest[name], _largest(values))
            misses = {
                name: np.abs(_change(values, actual[name][rows], periods.get(name)))
                for name, values in expected.items()
            }
            errors = _errors(misses, Bounds(graph, batch, scales, both_ways=False))
            if (fails := errors > 1).any():
                failing.append((rows[fails], {name: miss[fails] for name, miss in misses.items()}))
            worst = max(worst, errors[~fails].max(initial=0))
            if (pairs_seen := pairs_seen + len(pairs.query)) > CHECKED_PAIRS:
                break
        if not failing:
            return Difference(float(worst), 1.0)
        # All in one search, since each search builds a tree of every particle.
        suspects, done = np.concatenate([rows for rows, _ in failing]), 0
        misses = {name: np.vstack([own[name] for _, own in failing]) for name in misses}
        for rows, pairs in in_batches(suspects, margin=margin):
            bounds = Bounds(
                graph, ParticleBatch(before, clock, rows, pairs), scales, both_ways=True
            )
            errors = _errors(
                {n: miss[done : done + len(rows)] for n, miss in misses.items()}, bounds
            )
            if errors.max() > 1:
                return Difference(float(errors.max()), 1.0, done + int((errors <= 1).sum()))
            done += len(rows)
    return Difference(float(worst), 1.0, done)


def _change(old: NDArray[np.generic], new: NDArray[np.generic], period: Any) -> Floats:
    change = new.astype(np.float64) - old.astype(np.float64)
    return shortest(change[:, None] if change.ndim == 1 else change, period)


def _checking_order(periods: dict[str, Any], before: State, actual: State, clock: Clock) -> Rows:
    count = len(before["position"])
    sizes = [
        np.abs(_change(values, actual[name], periods.get(name))).sum(axis=1)
        for name, values in before.items()
        if len(values) == count
    ]
    most = min(LARGEST_CHANGES, count - 1)
    first = [np.argpartition(-size, most)[:most] for size in sizes if count]
    changed, others = (
        np.unique(np.concatenate([[], *first])),
        np.random.default_rng(clock).permutation(count),
    )
    return np.concatenate([changed.astype(np.intp), others[~np.isin(others, changed)]])


def _largest(values: NDArray[np.generic]) -> float:
    return float(np.abs(values.astype(np.float64)).max(initial=0))


def _errors(misses: dict[str, Floats], bounds: "Bounds") -> Floats:
    """Give each particle's largest miss as a share of its bound."""
    shares = [np.where(miss == 0, 0, miss / bounds.allowed(name)) for name, miss in misses.items()]
    return np.nan_to_num(np.hstack(shares), nan=np.inf, posinf=np.inf).max(axis=1)


class Bounds:
    """The interval of every node. Unless `both_ways`, each threshold is taken to fall one way."""

    def __init__(
        self, graph: Graph, batch: ParticleBatch, scales: Scales, *, both_ways: bool
    ) -> None:
        self._graph, self._batch, self._scales, self._both_ways = graph, batch, scales, both_ways
        self._found: dict[Node, Interval] = {}
        for node in graph.nodes:
            found = self._interval(node)
            if (
                not both_ways
                and node.op in JUMPS
                and not (node.op == "convert" and node.kind == "f")
            ):
                found = Interval(found.low, found.low)
            elif not both_ways and node.op in ("arctan2", "remainder"):
                found = self._without_jump(node, found)
            self._found[node] = found

    def allowed(self, name: str) -> Floats:
        node, period = self._graph.outputs.get(name), self._scales.periods.get(name)
        found = _point(self._batch.own(name).data) if node is None else self._found[node]
        # Where a threshold leaves a divisor that may be 0, only the array's own size is a bound.
        largest = self._scales.largest[name]
        unbounded = 2 * largest if self._both_ways else 0.0
        allowed = np.nan_to_num(found.width, nan=unbounded, posinf=unbounded)
        allowed += np.clip(ULP * largest, *UNDERFLOW)
        return allowed if period is None else allowed + 2 * ULP * (found.size + period)

    def _without_jump(self, node: Node, found: Interval) -> Interval:
        """Narrow `arctan2` or a remainder, which span their whole range where they may jump."""
        span = 2 * np.pi if node.op == "arctan2" else self._argument(node, node.args[1]).size
        return choose(found.width >= span, Interval(found.low, found.low), found)

    def _argument(self, node: Node, arg: Node) -> Interval:
        found, in_loop = self._found[arg], node.per_neighbor or node.op in REDUCTIONS
        if in_loop and not arg.per_neighbor and len(found.low) > 1:
            return found.map(lambda end: end[self._batch.pairs.query])
        return found

    def _interval(self, node: Node) -> Interval:
        batch, op = self._batch, node.op
        distinct = {arg: self._argument(node, arg) for arg in node.args}
        args = [distinct[arg] for arg in node.args]
        match op:
            case "own" | "other":
                return _point(getattr(batch, op)(node.data).data)
            case "literal" | "uniform":
                value = _point(np.full((1, 1), node.data))
                return value.rounded() if node.kind == "f" else value
            case "random":
                return _point(batch.draw(node.data)[:, None])
            case "pair_random":
                return _point(batch.pair_draw(node.data)[:, None])
            case "offset":
                return self._offset()
            case "component":
                return args[0].map(lambda end: end[:, [node.data]])
            case "pack":
                return Interval(
                    *(np.hstack(np.broadcast_arrays(*ends)) for ends in zip(*args, strict=True))
                )
            case "convert":
                return intervals.converted(args[0], node.kind)
            case "entry":
                return _entry(batch.state[node.data], args)
            case "extreme":
                return _point(batch.extreme(*node.data).data)
            case "sum" | "min" | "max" | "bounded_sum":
                return self._reduced(node, args[0])
        if op in intervals.ARITHMETIC:
            exact = intervals.ARITHMETIC[op](*args)
            return exact.rounded() if node.kind == "f" else exact
        if node.kind == "b" and op in intervals.ON_TRUTH_VALUES:
            return intervals.ON_TRUTH_VALUES[op](*args)
        if op not in intervals.OPERATIONS or (node.kind == "i" and op in ("power", "remainder")):
            return intervals.on_integers(getattr(np, op))(*args)
        found = intervals.OPERATIONS[op](*args)
        return found.map(lambda end: np.broadcast_to(end, (len(end), node.width)))

    def _offset(self) -> Interval:
        """Bound an offset.

        Across an edge it is as coarse as the world; half way round it may flip.
        """
        batch, torus = self._batch, self._scales.periods.get("position")
        offset, position = batch.pairs.offset, batch.state["position"]
        found = _point(offset).rounded()
        if torus is None:
            return found
        crosses = offset != position[batch.pairs.other] - position[batch.rows[batch.pairs.query]]
        error = 2 * ULP * np.array(torus)
        found = choose(crosses, found.widened(0, error), found)
        half_way = self._both_ways & (np.abs(offset) >= np.array(torus) / 2 - error)
        return choose(half_way, hull(-found.size - error, found.size + error), found)

    def _reduced(self, node: Node, term: Interval) -> Interval:
        batch, radius = self._batch, self._scales.radius
        term = term.map(lambda end: np.broadcast_to(end, (len(batch.pairs.query), node.width)))
        how = node.op.removeprefix("bounded_")
        nothing = np.array(identity(how, node.kind), np.float64)
        if self._both_ways and radius is not None:
            on_the_radius = batch.pairs.distance >= radius - self._scales.margin
            term = choose(on_the_radius[:, None], hull(*term, nothing), term)
        found = term.map(lambda end: batch.reduced(how, end))
        if node.op == "bounded_sum":  # each term is scaled and cut off, and the total scaled back
            cut_off = FIXED_POINT_UNIT * self._found[node.args[1]].size
            error = cut_off * batch.reduced("sum", (term.size > 0).astype(np.float64))
            return found.widened(0, error + 6 * ULP * batch.reduced("sum", term.size))
        if node.kind == "i":
            return (
                found
                if node.op == "sum"
                else found.map(lambda end: np.where(np.isinf(end), nothing, end))
            )
        if node.op != "sum" or not self._graph.adds_floats:
            return found
        additions = np.maximum(batch.reduced("sum", (term.size > 0).astype(np.float64)) - 1, 0)
        return found.widened(0, additions * ULP / 2 * batch.reduced("sum", term.size))


def _point(values: NDArray[np.generic]) -> Interval:
    return Interval(*[values.astype(np.float64)] * 2)


def _entry(table: Floats, indices: list[Interval]) -> Interval:
    known = _point(
        looked_up(table, [np.nan_to_num(index.low).astype(np.int64) for index in indices])
    )
    is_open = sum(index.width for index in indices) > 0
    return choose(is_open, hull(table.min(), table.max()), known)
