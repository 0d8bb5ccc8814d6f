"""Noticing a NaN or an overflow on the way to a result, and naming the user's line.

Most such values reach the result by themselves. So a kernel looks only where one could vanish, as
in a comparison or a divisor, and only if the declared limits don't rule it out. What it finds
travels on as a number that stands for a `Fault`, which a branch that is discarded drops.
"""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from gpusim.model.arrays import LARGEST, Array
from gpusim.model.errors import StepError
from gpusim.rules import intervals
from gpusim.rules.arguments import INTEGERS, identity
from gpusim.rules.graph import Node
from gpusim.rules.intervals import Interval, hull
from gpusim.rules.mistakes import SourceLine
from gpusim.rules.traced import Traced

TOO_LARGE = 2.0**126  # from here on, a GPU may take 1 / x for 0; as in `rules/functions.glsl`
MAX_ANGLE = 2.0**23  # radians; from there on, a float32 has no fraction left
MAX_TERMS = 2.0**26  # of a sum
NEGLIGIBLE_BESIDE_OVERFLOW = 1e24  # a numerator whose quotient may then be taken for 0
WRAPPING = ("add", "subtract", "multiply", "square", "negative", "absolute", "left_shift", "power")
# Operations that may leave no sign of a NaN that went in, and those that may make one.
HIDING = {"less", "less_equal", "equal", "minimum", "maximum", "min", "max", "sign", "tanh"}
HIDING |= {"arctan2", "power", "convert"}
MAKING = ("divide", "sqrt", "log", "power", "remainder", "entry", "bounded_sum", "sin", "cos")


class Cause(NamedTuple):
    what: str  # the run did
    advice: str


ADVICE = (
    "look for too long a time step, a division by 0 (as by near.count or near.distance), a root or "
    "logarithm of a negative number, a near.min or near.max of no neighbor, an index past the end "
    "of a Table, a term of twice a sum's most=, or units in which a value leaves float32's range"
)
NOT_A_NUMBER = Cause("stopped being finite", ADVICE)
OVERFLOW = Cause("overflowed an integer", "integers have 32 bits, so use floats, or % on the way")
NEGATIVE_POWER = Cause(
    "took an integer to a negative integer power", "numpy refuses that too, so make one a float"
)


def beyond_limits(name: str, array: Array) -> Cause:
    advice = f"keep it between {array.least:g} and {array.most:g}, or widen its limits"
    return Cause(f"took {name} beyond its limits", advice)


def required(advice: str) -> Cause:
    return Cause("stopped", advice)


class Fault(NamedTuple):
    place: SourceLine
    cause: Cause

    def error(self, step: int) -> StepError:
        return StepError(step, f"see {self.place}, and {self.cause.advice}", self.cause.what)


class Facts(NamedTuple):
    """What is known of a node before any step, and the traced values that tell the rest."""

    value: Any
    bounds: Interval
    place: SourceLine
    is_sound: bool = True  # it is no NaN and no overflow, unless it has a fault
    is_exact: Any = False  # whether an infinity here is numpy's too: a constant or a traced value
    fault: Any = None  # the number of one that has vanished on the way here, or else 0
    origins: frozenset[SourceLine] = frozenset()  # where a NaN may have been made


def bounded(low: float, high: float) -> Interval:
    return Interval(np.array(low, float), np.array(high, float))


EVERYTHING = bounded(-math.inf, math.inf)


class FaultFinder:
    """Records the checks of one graph. `number_of` gives each fault a number above 0."""

    def __init__(
        self, number_of: Callable[[Fault], int], reduction: Callable[[str, str, Any], Any]
    ) -> None:
        self._number_of, self._reduction = number_of, reduction

    def facts(self, node: Node, value: Any, args: Sequence[Facts]) -> Facts:
        """Follow one operation."""
        op, bounds = node.op, _bounds(node, [arg.bounds for arg in args])
        fault = self._inherited(node, args)
        if node.kind == "i":
            fault = joined(fault, self._of_integers(node, value, args, bounds))
            bounds = bounds.map(lambda end: np.clip(end, INTEGERS.min, INTEGERS.max))
        hides = op in HIDING and not (op == "convert" and node.kind == "f")
        if hides:
            checks = [self.at(arg, _is_unsound(arg), NOT_A_NUMBER) for arg in args]
            fault = joined(fault, *(self._over(node, check) for check in checks))
        if op in ("isnan", "isinf", "divide"):
            fault = joined(fault, self.at(args[-1], _has_overflowed(node, args), NOT_A_NUMBER))
        if node.kind != "f":
            return Facts(value, bounds, node.place, fault=fault)
        is_finite, may_make = bool(bounds.size < TOO_LARGE), _may_make_nan(node, args)
        picks = op in ("minimum", "maximum", "min", "max", "where", "pack", "component", "absolute")
        is_sound = (hides or all(arg.is_sound for arg in args)) and (is_finite or picks)
        origins = frozenset().union(*(arg.origins for arg in args if not hides))
        return Facts(
            value,
            bounds,
            node.place,
            is_sound and not may_make,
            False if is_finite else _is_exact(node, args),
            fault,
            origins | {node.place} if may_make else origins,
        )

    def of_result(self, result: Facts, name: str, array: Array, *, wraps: bool) -> Any:
        """Give the fault of a value that is about to be stored."""
        value, bounds, faults = result.value, result.bounds, []
        if value.kind == "f" and not (result.is_sound and bounds.size < LARGEST):
            faults.append(self.at(result, ~_all(value, "is_storable"), NOT_A_NUMBER))
        is_within = array.least <= bounds.low and bounds.high <= array.most
        if array.has_limits and not (wraps or is_within):
            outside = _any((value < float(array.least)) | (value > float(array.most)))
            at_result = result._replace(origins=frozenset())
            faults.append(self.at(at_result, outside, beyond_limits(name, array)))
        return first_of(result.fault, *faults)

    def at(self, facts: Facts, condition: Any, cause: Cause) -> Any:
        """Give a fault's number where a condition holds, if there is a condition."""
        if condition is None:
            return None
        place = next(iter(facts.origins)) if len(facts.origins) == 1 else facts.place
        return np.where(condition, self._number_of(Fault(place, cause)), 0)

    def _over(self, node: Node, fault: Any) -> Any:
        """Take the fault of a reduction's terms out of its loop."""
        if fault is None or not (node.is_loop or node.is_total):
            return fault
        if (test := _test_against_a_limit(fault.node)) is not None:  # it can wait for the largest
            size, limit, number = test
            largest = self._reduction(node.data, "max", Traced(fault.source, size))
            return np.where(largest >= limit, number, 0)
        return np.maximum(self._reduction(node.data, "max", fault), 0)

    def _inherited(self, node: Node, args: Sequence[Facts]) -> Any:
        faults = [arg.fault for arg in args]
        if all(fault is None for fault in faults):
            return None
        if node.op == "where":
            condition, *branches = faults
            if all(fault is None for fault in branches):
                return condition
            taken = np.where(args[0].value, *(0 if f is None else f for f in branches))
            return joined(condition, taken)
        if node.kind == "b" and node.op in ("bitwise_and", "bitwise_or"):
            settles = [arg.value if node.op == "bitwise_or" else ~arg.value for arg in args]
            settles = [
                s if f is None else s & (f == 0) for s, f in zip(settles, faults, strict=True)
            ]
            return np.where(settles[0] | settles[1], 0, joined(*faults))
        return self._over(node, joined(*faults))

    def _of_integers(self, node: Node, value: Any, args: Sequence[Facts], bounds: Interval) -> Any:
        here, fault = Facts(value, bounds, node.place), None
        if node.op == "power" and args[1].bounds.low < 0:
            fault = self.at(here, args[1].value < 0, NEGATIVE_POWER)
        if INTEGERS.min <= bounds.low and bounds.high <= INTEGERS.max:
            return fault
        floats = [arg.value.converted("f") for arg in args]
        if node.op == "convert":
            return self.at(here, _any(abs(floats[0]) >= 2.0**31), OVERFLOW)
        if node.op == "sum":
            rough = self._reduction(node.data, "rough_sum", floats[0])
        elif node.op == "left_shift":
            rough = floats[0] * np.where(floats[1] < 0, 0.0, 2.0 ** np.minimum(floats[1], 40))
        elif node.op in WRAPPING:
            rough = value.source.node(node.op, floats, "f")
        else:
            return fault
        # An integer that has wrapped around is off by 2^32 or more.
        return first_of(fault, self.at(here, _any(abs(rough - value) > 2.0**30), OVERFLOW))


def joined(*faults: Any) -> Any:
    given = list({fault.node: fault for fault in faults if fault is not None}.values())
    return reduce(np.maximum, given) if given else None


def first_of(*faults: Any) -> Any:
    """Give the first fault, as the others may only follow from it."""
    given = [fault for fault in faults if fault is not None]
    return reduce(lambda a, b: np.where(a > 0, a, b), given) if given else None


def _test_against_a_limit(fault: Node) -> tuple[Node, float, int] | None:
    """Take `np.where(size >= limit, number, 0)` apart, if that is what a fault is."""
    if fault.op != "where" or fault.args[0].op != "less_equal":
        return None
    (limit, size), number, otherwise = fault.args[0].args, *fault.args[1:]
    is_plain = {limit.op, number.op, otherwise.op} == {"literal"} and not otherwise.data
    return (size, limit.data, number.data) if is_plain else None


def _any(condition: Any) -> Any:
    return condition if condition.width == 1 else reduce(np.logical_or, condition)


def _all(value: Any, test: str) -> Any:
    return ~_any(~value.primitive(test, [value], "b"))


def _is_unsound(facts: Facts) -> Any:
    """Test for a NaN or an overflow, unless there can be none."""
    if facts.is_sound:
        return None
    is_nan = _any(np.isnan(facts.value))
    if facts.is_exact is True:
        return is_nan
    is_bad = ~_all(facts.value, "is_within_range")
    return is_bad if facts.is_exact is False else is_nan | (is_bad & ~facts.is_exact)


def _has_overflowed(node: Node, args: Sequence[Facts]) -> Any:
    """Test whether a divisor, or what `isnan` or `isinf` tests, is infinite only in float32."""
    last = args[-1]
    if last.is_sound or last.bounds.size < TOO_LARGE:
        return None
    is_infinite = _any(abs(last.value) >= TOO_LARGE)
    if last.is_exact is False:
        return is_infinite
    counts = ~last.value.source.value(last.is_exact)
    if node.op == "divide":
        counts |= _any(abs(args[0].value) > NEGLIGIBLE_BESIDE_OVERFLOW)
    return is_infinite & counts


def _is_exact(node: Node, args: Sequence[Facts]) -> Any:
    """Tell whether an infinity here would be one in numpy too.

    That of `exp` counts as such, so that a steep sigmoid may reach 0.
    """
    if node.op in ("exp", "log", "minimum", "maximum", "min", "max"):
        return True
    if node.op == "where":
        _, first, second = (arg.is_exact for arg in args)
        if all(arg.is_exact is True or arg.bounds.size < TOO_LARGE for arg in args[1:]):
            return True
        if first is False and second is False:
            return False
        return np.where(args[0].value, first, second)
    if node.is_loop or node.is_total:
        return args[0].is_exact is True
    reasons = [
        _any(np.isinf(arg.value)) & arg.is_exact for arg in args if arg.is_exact is not False
    ]
    if node.op in ("divide", "power"):
        reasons.append(_any(args[node.op == "divide"].value == 0))
    return reduce(np.logical_or, reasons) if reasons else False


def _may_make_nan(node: Node, args: Sequence[Facts]) -> bool:
    if node.op not in MAKING:
        return False
    first, last = args[0].bounds, args[-1].bounds
    match node.op:
        case "divide" | "remainder":
            is_far = node.op == "remainder" and not first.size < MAX_ANGLE * abs(last.low)
            return bool(last.low <= 0 <= last.high or is_far)
        case "sqrt" | "log" | "power":
            return bool(first.low < 0)
        case "sin" | "cos":
            return not first.size < MAX_ANGLE
    return True


def _bounds(node: Node, args: list[Interval]) -> Interval:
    """Bound an operation's values, given those of its arguments."""
    op = node.op
    with np.errstate(all="ignore"):
        if node.kind == "b":
            found = bounded(0, 1)
        elif op in ("sin", "cos", "tanh", "arctan2"):
            found = bounded(-4, 4) if op == "arctan2" else bounded(-1.001, 1.001)
        elif op in ("where", "pack", "component", "convert"):
            found = hull(*(end for arg in args[op == "where" :] for end in arg))
            found = found.map(np.trunc) if node.kind == "i" else found
        elif op in ("min", "max"):
            found = hull(*args[0], np.array(identity(op, node.kind), float))
        elif op in ("sum", "bounded_sum"):
            found = hull(np.zeros(()), *(MAX_TERMS * end for end in args[0]))
        elif op == "dot":
            is_square = node.args[0] is node.args[1]
            terms = intervals.ARITHMETIC["square" if is_square else "multiply"](*args[is_square:])
            found = hull(*(3 * end for end in terms), *terms)
        elif op == "divide" and args[1].low <= 0 <= args[1].high:
            found = EVERYTHING
        elif op == "remainder":
            found = hull(np.zeros(()), *args[1])
        elif op == "floor_divide":
            found = hull(-args[0].size, args[0].size).map(
                lambda end: end.clip(INTEGERS.min, INTEGERS.max)
            )
        elif op in intervals.ARITHMETIC or (op in intervals.OPERATIONS and op != "power"):
            found = (intervals.ARITHMETIC | intervals.OPERATIONS)[op](*args)
        else:
            found = EVERYTHING
    return EVERYTHING if np.isnan(found.low) or np.isnan(found.high) else found
