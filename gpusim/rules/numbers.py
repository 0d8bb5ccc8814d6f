"""The values of the reference: plain arrays, to which numpy's own functions are applied."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpusim.rules.faults import NEGATIVE_POWER, NOT_A_NUMBER, OVERFLOW, Cause, Fault
from gpusim.rules.graph import joint_scope
from gpusim.rules.mistakes import user_place
from gpusim.rules.values import Value, kind_of, scalar_type

# These give a float, and may all the same leave no sign of a NaN that went in.
SWALLOWING = (np.power, np.float_power, np.copysign, np.heaviside, np.hypot)
TESTS = (np.isnan, np.isinf, np.isfinite, np.signbit)
# The value that settles the result by itself.
SETTLING = {np.bitwise_and: False, np.logical_and: False, np.bitwise_or: True, np.logical_or: True}


class Loss(NamedTuple):
    """Where a value came from a NaN that no longer shows in it, or from another fault."""

    where: Any
    fault: Fault


class Numbers(Value):
    """A value of the reference.

    The last axis of `data` holds the components. A constant has one row.
    """

    def __init__(
        self, source: Any, data: NDArray[Any], scope: str = "", loss: Loss | None = None
    ) -> None:
        self.source, self.scope, self.loss, self.kind = source, scope, loss, kind_of(data.dtype)
        self.data = data.astype(scalar_type(self.kind), copy=False)
        self.width = data.shape[-1]
        self._spread: dict[str, NDArray[Any]] = {scope: self.data}

    def __repr__(self) -> str:
        return repr(self.data[..., 0] if self.width == 1 else self.data)

    def numpy(self) -> Any:
        data = self.data[:, 0] if self.width == 1 else self.data
        return data if self.scope else data[0]

    def for_each(self, scope: str) -> NDArray[Any]:
        """Give the numbers with a value for each neighbor or visitor, if `scope` names those."""
        if scope not in self._spread:
            self._spread[scope] = self.source.spread(self.data, scope)
        return self._spread[scope]

    def apply(self, function: Callable[..., Any], inputs: Sequence[Any]) -> Numbers:
        values = list(map(self.source.value, inputs))
        scope = joint_scope(value.scope for value in values)
        data = function(*(value.for_each(scope) for value in values))
        return Numbers(self.source, data, scope, _joined([value.loss for value in values]))

    def ufunc(self, function: np.ufunc, inputs: Sequence[Any]) -> Numbers:
        def in_full_precision(*data: NDArray[Any]) -> Any:
            """numpy takes the root of a truth value in float16."""
            *_, result = function.resolve_dtypes((*(part.dtype for part in data), None))
            return function(*data, dtype=scalar_type(kind_of(result)))

        values: list[Any] = list(map(self.source.value, inputs))
        if function is np.power and "f" not in (values[0].kind, values[1].kind):
            if isinstance(inputs[1], int | np.integer) and inputs[1] < 0:
                values[1] = values[1].converted("f")  # a parameter such as -1.0, which came as -1
            elif (negative := values[1].data < 0).any():
                values[1] = np.maximum(values[1], 0).failing(negative, NEGATIVE_POWER)
        if function in SWALLOWING or _is_test_of_floats(function):
            values = [value.checked() for value in values]
        found = self.apply(in_full_precision, values)
        if found.loss and found.kind == "b" and function in SETTLING:
            settles = [_whole(v, (v.astype(bool) == SETTLING[function]).bare()) for v in values]
            found.loss = found.loss._replace(where=found.loss.where & ~np.logical_or(*settles))
        return found

    def function(self, function: Callable[..., Any], arguments: Sequence[Any]) -> Numbers:
        if function is not np.where:
            return self.apply(_ALONG_COMPONENTS[function], arguments)
        condition, *choices = map(self.source.value, arguments)
        condition = condition.converted("b")
        found = self.apply(np.where, [condition, *choices])
        if found.loss:  # one in the branch that is discarded doesn't count
            lost = (choice.loss.where if choice.loss else False for choice in choices)
            where = self.apply(np.where, [condition.bare(), *lost])
            where = where | condition.loss.where if condition.loss else where
            found.loss = found.loss._replace(where=where)
        return found

    def component(self, index: int) -> Numbers:
        found = self.apply(lambda data: data[..., index : index + 1], [self])
        if self.loss and self.loss.where.width == self.width:
            found.loss = self.loss._replace(where=self.loss.where[index])
        return found

    def converted(self, kind: str) -> Numbers:
        if kind == self.kind:
            return self
        value = self.checked()
        if kind == "i" and self.kind == "f":
            value = value.failing(np.abs(self.data) >= 2.0**63, OVERFLOW)
        return self.apply(lambda data: data.astype(scalar_type(kind)), [value])

    def rounded(self, decimals: int) -> Numbers:
        return self.apply(partial(np.round, decimals=decimals), [self])

    def bare(self) -> Numbers:
        return Numbers(self.source, self.data, self.scope)

    def checked(self) -> Numbers:
        """Note where this is NaN, before it goes into something that hides that."""
        return self.failing(np.isnan(self.data), NOT_A_NUMBER) if self.kind == "f" else self

    def failing(self, where: NDArray[np.bool_], cause: Cause) -> Numbers:
        if not where.any():
            return self
        loss = Loss(Numbers(self.source, where, self.scope), Fault(user_place(), cause))
        return Numbers(self.source, self.data, self.scope, _joined([self.loss, loss]))


def _is_test_of_floats(function: np.ufunc) -> bool:
    return function not in TESTS and f"{'d' * function.nin}->?" in function.types


def _whole(value: Numbers, condition: Any) -> Any:
    """Narrow a condition to where a value is not lost."""
    return condition & ~value.loss.where if value.loss else condition


def _joined(losses: Sequence[Loss | None]) -> Loss | None:
    if not (found := [loss for loss in losses if loss is not None]):
        return None
    wheres = [loss.where for loss in found]
    if len({where.width for where in wheres} - {1}) > 1:
        wheres = [where if where.width == 1 else np.any(where, axis=-1) for where in wheres]
    return Loss(reduce(np.logical_or, wheres), found[0].fault)


def _cross(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    """Take a cross product. For vectors in a plane, that is the component out of it."""
    if a.shape[-1] == 3:
        return np.cross(a, b)
    a, b = (np.concatenate([v, 0 * v[..., :1]], axis=-1) for v in (a, b))
    return np.cross(a, b)[..., 2:]


_ALONG_COMPONENTS: dict[Any, Callable[..., Any]] = {
    np.dot: lambda a, b: np.vecdot(a, b)[..., None],
    np.cross: _cross,
    np.linalg.norm: lambda data: np.linalg.norm(data, axis=-1, keepdims=True),
    np.stack: lambda *data: np.concatenate(np.broadcast_arrays(*data), axis=-1),
}
