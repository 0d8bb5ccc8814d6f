"""Where each value of a phase may lie on the GPU, by interval arithmetic on its trace.

Rounding may also decide a threshold: a comparison, a floor, whether a pair lies within the radius.
Each such open decision is taken one way, so that the bounds are those of one outcome.
"""

import math
from collections.abc import Collection
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpusim.rules import intervals
from gpusim.rules.arguments import identity
from gpusim.rules.evaluating import applied, looked_up
from gpusim.rules.graph import HERE, NEAR, WORLD, Node
from gpusim.rules.intervals import ULP, Floats, Interval, choose, hull
from gpusim.rules.reference import UFUNCS, Batch

FINE_ULP = 2.0**-44  # relative, of a value with a low part
FIXED_POINT_UNIT = 2.0**-29  # of a bounded sum's bound, or of the largest term on a cell

Mask = NDArray[np.bool_]


class Known(NamedTuple):
    """What the bounds need to know of the whole phase."""

    margin: float  # how far from the radius a pair may lie and still be taken either way
    fine: Collection[Node]  # whose rounding the GPU follows
    totals: dict[Node, Interval]  # over everyone


class Outcome(NamedTuple):
    """One way for the open decisions to fall: as with that type of float, but for some."""

    floats: Any
    flipped: tuple[int, ...] = ()  # each row numbers its own open decisions


class Bounds:
    """The interval of every node for one outcome, or with none for all outcomes together."""

    def __init__(self, batch: Batch, known: Known, outcome: Outcome | None) -> None:
        self._batch, self._known, self._outcome = batch, known, outcome
        self._floats = outcome.floats if outcome else np.float64
        self.decisions = np.zeros(len(batch.rows), np.int64)  # that are open, of each row
        self.shares: dict[Node, Interval] = {}  # these rows' part of each total over everyone
        self._found: dict[Node, Interval] = {}
        self._fine: dict[Node, Interval] = {}
        self._plain: dict[Node, NDArray[Any]] = {}  # as computed with the outcome's floats
        for node in batch.phase.graph.nodes:
            self._found[node], self._plain[node] = self._bounded(node)
            if node in known.fine:
                self._fine[node] = self._finely(node)

    def of(self, node: Node) -> Interval:
        return self._fine.get(node) or self._found[node]

    def _spread(self, node: Node, arg: Node, data: NDArray[Any]) -> NDArray[Any]:
        scope = node.data if node.is_loop or node.is_total else node.scope
        return self._batch.spread(data, scope) if scope in (NEAR, HERE) and not arg.scope else data

    def _bounded(self, node: Node) -> tuple[Interval, NDArray[Any]]:
        spread = {
            arg: self._found[arg].map(lambda end, arg=arg: self._spread(node, arg, end))  # type: ignore[misc]
            for arg in node.args
        }
        args = [spread[arg] for arg in node.args]
        plain = [self._spread(node, arg, self._plain[arg]) for arg in node.args]
        if (exact := self._leaf(node, plain)) is not None:
            found = _point(exact).rounded() if node.kind == "f" else _point(exact)
            found = found.widened(2) if node.data == "time" else found
            return found, exact.astype(self._floats) if node.kind == "f" else exact
        if node.op == "offset":
            return self._offset()
        if node.op == "cell":
            values = self._batch.phase.seen(node.data)
            exact = values.take(plain[0][:, 0], axis=0, mode="clip")
            found = _point(exact)
            if (is_open := args[0].width > 0).any():
                found = choose(is_open, hull(1.0 * values.min(), 1.0 * values.max()), found)
            return found, exact.astype(self._floats if node.kind == "f" else exact.dtype)
        if node.is_loop or node.is_total:
            return self._reduced(node, args, plain)
        value = applied(node, plain, self._batch.phase.state, self._floats)
        found = _operation(node, args, self._batch.phase.state)
        if node.is_jump:
            return self._decided(node, found, value)
        if node.op == "arctan2":
            return self._on_one_side(node.scope, found, value, -math.pi, math.tau), value
        if node.op == "remainder" and node.kind == "f":
            return self._of_remainder(node, found, value, args[1]), value
        return found, value

    def _leaf(self, node: Node, args: list[NDArray[Any]]) -> NDArray[Any] | None:
        batch = self._batch
        match node.op:
            case "own" | "other" | "visitor":
                return batch.read(node.op, node.data).data
            case "literal" | "uniform":
                return np.full((1, 1), node.data)
            case "extreme":
                return batch.extreme(*node.data).data
            case "clock":
                return batch.clock(node.data).data
            case "turn":
                return batch.turns(node.data, args[0]).astype(np.int64)
            case "random":
                nth, bits = node.data
                first, later = np.split(batch.drawn(nth, *args), 2, axis=-1)
                return {"all": first + later, "first": first, "later": later}[bits]
        return None

    def _finely(self, node: Node) -> Interval:
        """Bound a node whose rounding the GPU follows."""
        if (exact := self._leaf(node, [])) is not None:
            return _point(exact).widened(FINE_ULP / ULP * (node.op != "own"))
        args = [self._fine.get(arg) or self._found[arg] for arg in node.args]
        if node.op == "remainder":
            error = FINE_ULP * args[0].size
            found = intervals.remainder(args[0], args[1], FINE_ULP).widened(0, error)
            return self._of_remainder(node, found, np.remainder(args[0].low, args[1].low), args[1])
        if node.op == "divide":
            return intervals.divide(args[0], args[1], FINE_ULP / ULP)
        if node.op not in intervals.ARITHMETIC:
            return _operation(node, args, {})
        found = intervals.ARITHMETIC[node.op](*args)
        size = found.size if node.op == "multiply" else args[0].size + args[1].size
        return found.widened(0, FINE_ULP * size)

    def _flipped(self, scope: str, is_open: Mask) -> Mask:
        """Count some open decisions, and tell which of them fall the other way in this outcome."""
        assert self._outcome is not None
        if not is_open.any():
            return is_open
        rows = self._batch.pairs(scope).query if scope else np.arange(len(self.decisions))
        is_open = np.broadcast_to(is_open, (len(rows), is_open.shape[1]))
        places, components = np.nonzero(is_open)
        order = np.argsort(rows[places], kind="stable")
        places, components = places[order], components[order]
        owners = rows[places]
        numbers = self.decisions[owners] + np.arange(len(owners)) - np.searchsorted(owners, owners)
        self.decisions += np.bincount(owners, minlength=len(self.decisions))
        flipped = np.zeros(is_open.shape, bool)
        flipped[places, components] = np.isin(numbers, self._outcome.flipped)
        return flipped

    def _decided(self, node: Node, found: Interval, value: NDArray[Any]) -> tuple[Interval, Any]:
        """Take a result that is a whole number one way, where it may be any of two or three."""
        is_open = (found.width == 1) | (found.width == 2)
        if self._outcome is None or not is_open.any():
            return found, value
        usual, middle = np.clip(value, *found), found.low + 1
        chosen = np.where(
            self._flipped(node.scope, is_open),
            np.where(usual == found.low, found.high, found.low),
            usual,
        )
        chosen = np.where(
            self._flipped(node.scope, found.width == 2),
            np.where(usual == middle, found.high, middle),
            chosen,
        )
        value = np.where(is_open, chosen, value).astype(value.dtype)
        return choose(is_open, _point(chosen), found), value

    def _of_remainder(self, node: Node, found: Interval, value: Any, divisor: Interval) -> Interval:
        return self._on_one_side(node.scope, found, value, np.minimum(divisor.low, 0), divisor.size)

    def _on_one_side(
        self, scope: str, found: Interval, value: Any, least: Any, period: Any
    ) -> Interval:
        """Take a value that wraps around to one end of its range, where it may lie at either."""
        is_below, is_above = found.low < least, found.high > least + period
        shift = np.where(is_below, period, -period)
        is_open = (is_below | is_above) & (found.width < period)
        other = found.map(lambda end: end + shift)
        if self._outcome is None:
            return choose(is_open, hull(*found, *other), found)
        is_other = np.abs(other.low - value) < np.abs(found.low - value)
        return choose(is_open & (is_other ^ self._flipped(scope, is_open)), other, found)

    def _offset(self) -> tuple[Interval, NDArray[Any]]:
        """Bound an offset. Across an edge it is as coarse as the world; half way, it may flip."""
        batch, phase = self._batch, self._batch.phase
        offset, torus = batch.near.offset, phase.space.torus
        found = _point(offset).rounded()
        if torus is None or phase.is_of_cells:
            return found, self._plain_offset
        sides, position = np.array(torus), phase.seen("position")
        crosses = offset != position[batch.near.other] - position[batch.rows[batch.near.query]]
        is_half_way = np.abs(offset) >= sides / 2 * (1 - 4 * ULP)
        found = choose(crosses | is_half_way, found.widened(0, 2 * ULP * sides), found)
        found = self._on_one_side(NEAR, found, self._plain_offset, -sides / 2, sides)
        return found, self._plain_offset

    @cached_property
    def _plain_offset(self) -> NDArray[Any]:
        batch, phase, floats = self._batch, self._batch.phase, self._floats
        if phase.is_of_cells or floats is np.float64:
            return batch.near.offset.astype(floats)
        position = phase.seen("position")
        own, other = position[batch.rows[batch.near.query]], position[batch.near.other]
        around = (batch.near.offset - (other - own)).astype(floats)  # whole sides of a torus
        return other.astype(floats) - (own.astype(floats) - around)

    @cached_property
    def _is_near(self) -> Interval:
        """Whether each pair surely lies within the radius, and whether it may."""
        radius, distance = self._batch.phase.radius, self._batch.near.distance[:, None]
        if radius is None:
            return _point(np.ones_like(distance))
        is_open = distance >= radius - self._known.margin
        if self._outcome is None:
            return Interval(np.where(is_open, 0.0, 1.0), np.ones_like(distance))
        squared = np.square(self._plain_offset).sum(axis=1, keepdims=True)
        is_within = (
            distance < radius if self._floats is np.float64 else squared < self._floats(radius) ** 2
        )
        return _point(~is_open | (is_within ^ self._flipped(NEAR, is_open)))

    def _reduced(
        self, node: Node, args: list[Interval], plain: list[NDArray[Any]]
    ) -> tuple[Interval, NDArray[Any]]:
        batch, scope, how = self._batch, node.data, node.op.removeprefix("bounded_")
        if scope == WORLD:
            return self._total(node, args[0], plain[0])
        count = len(batch.pairs(scope).query)
        counts = self._is_near if scope == NEAR else _point(np.ones((count, 1)))
        term = args[0].map(lambda end: np.broadcast_to(end, (count, node.width)))
        if how == "pick":
            return self._picked(node, term, args[1:], plain, counts)
        nothing = np.array(identity(how, node.kind), np.float64)
        term = choose(
            counts.low > 0, term, choose(counts.high > 0, hull(*term, nothing), _point(nothing))
        )
        terms = np.where(counts.high > 0, plain[0], nothing).astype(plain[0].dtype)
        found = term.map(lambda end: batch.reduced(scope, how, end))
        value = batch.reduced(scope, how, terms)
        if node.kind == "i":
            return found.map(lambda end: np.where(np.isinf(end), nothing, end)), value
        if how != "sum":
            return found, value
        terms, sizes = (batch.reduced(scope, "sum", x) for x in (1.0 * (term.size > 0), term.size))
        if node.op == "bounded_sum" or scope == HERE:  # terms are cut to a unit, and add up exactly
            bound = (
                batch.reduced(scope, "max", term.size).clip(0)
                if scope == HERE
                else self._found[node.args[1]].size
            )
            return found.widened(0, FIXED_POINT_UNIT * bound * terms + 6 * ULP * sizes), value
        additions = np.maximum(terms - 1, 0) * batch.phase.graph.adds_floats
        return found.widened(0, additions * ULP / 2 * sizes), value

    def _total(self, node: Node, term: Interval, plain: NDArray[Any]) -> tuple[Interval, Any]:
        shape, start = (len(self._batch.rows), node.width), identity(node.op, node.kind)
        if node.op == "sum" and node.kind == "f":
            term = term.widened(2.0**-16)  # two floats hold the running sum
        self.shares[node] = term.map(
            lambda end: UFUNCS[node.op].reduce(
                np.broadcast_to(end, shape), keepdims=True, initial=start
            )
        )
        found = self._known.totals.get(node, _point(np.zeros((1, node.width))))
        found = found.rounded() if node.kind == "f" else found
        middle = np.where(found.low == found.high, found.low, (found.low + found.high) / 2)
        return found, middle.astype(plain.dtype)

    def _picked(
        self, node: Node, value: Interval, args: list[Interval], plain: list[Any], counts: Interval
    ) -> tuple[Interval, NDArray[Any]]:
        """Bound a pick. Each one whose score may be less than the winner's is an open decision."""
        batch, scope, (score, where) = self._batch, node.data, args
        pairs = batch.pairs(scope)

        def least(values: Any, among: Any) -> Floats:
            terms = np.where(np.broadcast_to(among, counts.low.shape), values, math.inf)
            return batch.reduced(scope, "min", terms.astype(np.float64))[pairs.query]

        def earliest(among: Any) -> Mask:
            return pairs.other[:, None] == least(pairs.other[:, None], among)

        def of(among: Any, how: str, values: Any) -> NDArray[Any]:
            return batch.reduced(
                scope, how, np.where(among, values, identity(how, values.dtype.kind))
            )

        may, must = (counts.high > 0) & (where.high > 0), (counts.low > 0) & (where.low > 0)
        is_winner = earliest(may & (plain[1] == least(plain[1], may)))
        could_win = may & (score.low <= least(score.high, must))
        if self._outcome is None:
            ends = of(could_win, "min", value.low), of(could_win, "max", value.high)
            found = Interval(*np.nan_to_num(ends, posinf=0, neginf=0))
            return found, of(is_winner, "sum", plain[0])
        is_rival = could_win & ~is_winner & (score.width + least(score.width, is_winner) > 0)
        usurps = self._flipped(scope, is_rival)
        is_winner = np.where(np.isfinite(least(0, usurps)), earliest(usurps), is_winner)
        return value.map(lambda end: of(is_winner, "sum", end)), of(is_winner, "sum", plain[0])


def _point(values: NDArray[Any]) -> Interval:
    return Interval(*[values.astype(np.float64)] * 2)


def _operation(node: Node, args: list[Interval], tables: Any) -> Interval:
    op = node.op
    match op:
        case "component":
            return args[0].map(lambda end: end[:, [node.data]])
        case "pack":
            return Interval(*(np.hstack(np.broadcast_arrays(*e)) for e in zip(*args, strict=True)))
        case "convert":
            return intervals.converted(args[0], node.kind)
        case "entry":
            table = tables[node.data]
            known = looked_up(table, [np.nan_to_num(index.low).astype(np.int64) for index in args])
            is_open = sum(index.width for index in args) > 0
            return choose(is_open, hull(table.min(), table.max()), _point(known))
    if op in intervals.ARITHMETIC:
        exact = intervals.ARITHMETIC[op](*args)
        return exact.rounded() if node.kind == "f" else exact
    if node.kind == "b" and op in intervals.ON_TRUTH_VALUES:
        return intervals.ON_TRUTH_VALUES[op](*args)
    if op not in intervals.OPERATIONS or (node.kind == "i" and op in ("power", "remainder")):
        return intervals.on_integers(getattr(np, op))(*args)
    return intervals.OPERATIONS[op](*args).map(
        lambda end: np.broadcast_to(end, (len(end), node.width))
    )
