"""A state as the columns of a table, with a row for each particle or live cell, and back."""

import difflib
import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpusim.core.arrays import Array, State
from gpusim.core.boards import MAX_SIDE, corner, painted
from gpusim.core.errors import GpusimError, warn
from gpusim.core.model import Model
from gpusim.core.names import joined_names, names_of

NAME = "name"
SHORT = {"position": "", "velocity": "v"}  # before the axis, as in x and vx
_ABBREVIATED = SHORT | {"pos": "", "vel": "v"}


class Columns(NamedTuple):
    """Under the names that `column_names` gives. `lines` number the rows as their file does."""

    values: dict[str, NDArray[Any]]
    lines: NDArray[np.int64] | None = None
    source: str = "the table"

    def refusal(self, row: int, column: str, cause: str) -> GpusimError:
        place = f"row {row}" if self.lines is None else f"line {self.lines[row]:,}"
        return GpusimError(f"{place}, column {column}: {cause}")


def column_names(model: Model[Any]) -> dict[str, list[str]]:
    """By array. A board has the x and y of its live cells."""
    if not (arrays := model.particle_arrays):
        return {"position": ["x", "y"]}
    found = {}
    for name, array in arrays.items():
        axes = "xyz"[: int(array.shape[1])] if array.shape[1:] else ""
        short = [SHORT.get(name, f"{name}_") + axis for axis in axes]
        is_free = not any(column in arrays for column in short)
        found[name] = (short if is_free else [f"{name}_{axis}" for axis in axes]) or [name]
    return found


def has_names(model: Model[Any]) -> bool:
    return "id" in model.arrays and model.arrays["id"].unique


def columns_of(model: Model[Any], params: Any, state: State) -> dict[str, NDArray[Any]]:
    if not model.particle_arrays:
        (board,) = state.values()
        y, x = np.nonzero(board)
        left, top = corner(params, board.shape)
        return {"x": x + left, "y": y + top}
    found = {}
    if has_names(model) and (names := names_of(params)):
        found[NAME] = np.array([*names, ""], object)[np.minimum(state["id"], len(names))]
    for name, columns in column_names(model).items():
        parts = state[name].reshape(len(state[name]), len(columns)).T
        found |= {column: part.copy() for column, part in zip(columns, parts, strict=True)}
    return found


def state_from(model: Model[Any], params: Any, table: Columns) -> tuple[State, dict[str, Any]]:
    """The arrays that the table gives, and the parameters that it sets."""
    state: State = {}
    given, count = table.values, len(next(iter(table.values.values())))
    for name, columns in column_names(model).items():
        array = model.arrays.get(name) or Array(("count", 2), np.int32, "", -MAX_SIDE, MAX_SIDE)
        missing = [column for column in columns if column not in given]
        if missing == columns:
            continue
        if missing and not (array.accepts_flat and missing == columns[2:]):
            present = next(column for column in columns if column in given)
            raise GpusimError(f"it has a column {present}, and none {missing[0]}")
        parts = [_checked(table, c, array) if c in given else np.zeros(count) for c in columns]
        state[name] = np.column_stack(parts) if array.shape[1:] else parts[0]
    if not model.particle_arrays:
        return _board(model, params, table, state["position"].astype(int)), {}
    if NAME not in given:
        return state, {}
    ids = state.setdefault("id", np.arange(count)).astype(int).tolist()
    return state, {"names": joined_names(dict(zip(ids, given[NAME], strict=True)))}


def changes_from(
    model: Model[Any], params: Any, table: Columns, state: State
) -> tuple[State, dict[str, Any]]:
    """As `state_from`, in a run that has that state. Columns that the table lacks are kept."""
    given, now = dict(table.values), columns_of(model, params, state)
    count = len(next(iter(given.values())))
    if not model.particle_arrays or count != len(next(iter(now.values()))):
        arrays, implied = state_from(model, params, table)
        return arrays, ({"names": ""} if NAME in now else {}) | implied  # they are other bodies
    names = {n: c for n, c in column_names(model).items() if not model.arrays[n].output}
    if all(column in given for columns in names.values() for column in columns if column != "id"):
        return state_from(model, params, table)
    rows = _rows_in_run(given, now) if has_names(model) else np.arange(count)
    kept = [c[-1] for name, c in names.items() if model.arrays[name].accepts_flat and c[0] in given]
    given = {column: now[column][rows] for column in kept + ["id"] * (NAME in given)} | given
    arrays, implied = state_from(model, params, table._replace(values=given))
    return {name: values[np.argsort(rows)] for name, values in arrays.items()}, implied


def _rows_in_run(given: State, now: State) -> NDArray[np.intp]:
    """By id or name where the table has the run's own, and else by order."""
    for key in "id", NAME:
        if key in given and key in now:
            row_of = {label: row for row, label in enumerate(now[key].tolist())}
            if len(row_of) == len(given[key]) and row_of.keys() == set(given[key].tolist()):
                return np.array([row_of[label] for label in given[key].tolist()], np.intp)
    return np.arange(len(now["id"]))


def note_unused(headings: Collection[str], known: Collection[str], used: Collection[str]) -> None:
    """Other columns are the user's own, unless one looks like a slip for a missing one."""
    missing = [name for name in known if name not in used]
    for heading in filter(None, headings):
        lowered = heading.lower()
        words = [_ABBREVIATED.get(word, word) for word in re.split(r"[\W_]+", lowered)]
        meant = [name for name in ("".join(sorted(words)), words[0]) if name in missing]
        meant += difflib.get_close_matches(lowered, missing, 1, 0.75)
        meant += [name for name in missing if len(name) > 2 and name.startswith(lowered)]
        if lowered == "z" and "y" in known:
            warn(f"the column {heading!r} is not used, as this world has two dimensions")
        elif meant:
            warn(f"the column {heading!r} is not used; did you mean {meant[0]!r}?")


def _checked(table: Columns, column: str, array: Array) -> NDArray[np.float64]:
    values, low, high = table.values[column].astype(np.float64), array.low, array.high
    if array.dtype is np.bool_:
        low, high = 0, 1
    elif issubclass(array.dtype, np.integer):
        low, high = max(low, -(2**31)), min(high, 2**31 - 1)
    with np.errstate(invalid="ignore"):
        faults = {
            "is no finite number": ~np.isfinite(values),
            f"should be between {low:g} and {high:g}": (values < low) | (values > high),
            "should be a whole number": (values % 1 != 0) & (array.dtype is not np.float64),
        }
    if array.unique:
        faults["is in an earlier row too"] = repeated = np.ones(len(values), bool)
        repeated[np.unique(values, return_index=True)[1]] = False
    for cause, is_wrong in faults.items():
        for row in np.flatnonzero(is_wrong)[:1]:
            raise table.refusal(int(row), column, f"{values[row]:g} {cause}")
    return values


def _board(model: Model[Any], params: Any, table: Columns, cells: NDArray[Any]) -> State:
    (name,) = model.arrays
    sides: Mapping[str, int] = {"x": params.width, "y": params.height}
    for (column, side), values in zip(sides.items(), cells.T, strict=True):
        for row in np.flatnonzero(((values < 0) | (values >= side)) & (params.boundary != "open"))[
            :1
        ]:
            cause = f"{values[row]} lies off the board of {params.width} x {params.height}"
            raise table.refusal(int(row), column, cause)
    board = np.zeros((params.height, params.width), np.uint8)
    return {name: painted(params, board, cells[:, 0], cells[:, 1], 1)}
