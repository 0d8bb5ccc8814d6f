"""Edits applied to numpy arrays: what each of them means."""

from typing import Any

import numpy as np

from gpusim.cpu.neighbors import Floats, shortest
from gpusim.model.arrays import IMAGE, Domain, State
from gpusim.model.boards import painted
from gpusim.model.edits import Add, Assign, Erase, Fill, Paint, Push, Remove, StateEdit
from gpusim.model.model import Model


def edited(model: Model[Any], params: Any, state: State, edit: StateEdit) -> State:
    """The state after a checked edit. It has yet to pass the model's `validate_state`."""
    match edit:
        case Add(arrays, where_room, _):
            fits = model.has_room(params, state, arrays["position"]) if where_room else slice(None)
            new = {name: values[fits] for name, values in arrays.items()}
            shape = len(new["position"]), state["position"].shape[1]
            new |= {IMAGE: np.zeros(shape, np.int32)} if IMAGE in state else {}
            return state | {name: np.concatenate([state[name], new[name]]) for name in new}
        case Remove(rows):
            return _without(model, state, rows)
        case Assign(row, arrays):
            changed = {name: state[name].copy() for name in arrays}
            for name, values in changed.items():
                values[row] = arrays[name][0]
            return state | changed
        case Erase():
            distance = np.hypot(*_offsets(state, edit).T)
            (within,) = np.nonzero(distance <= edit.radius)
            if edit.nearest_only and len(within):
                within = distance.argmin(keepdims=True)
            return _without(model, state, within)
        case Push(_, radius, strength, core):
            offset = _offsets(state, edit)
            distance = np.linalg.norm(offset, axis=1, keepdims=True)
            size = strength * np.maximum(1 - distance / radius, 0)
            velocity = state["velocity"].copy()
            velocity[:, :2] += size * offset / np.maximum(distance, core)
            return state | {"velocity": velocity}
        case Paint(x, y, alive):
            return state | {model.board: painted(params, state[model.board], x, y, alive)}
        case Fill(name, value, cells):
            values = state[name].copy()
            values[np.unravel_index(cells, values.shape[:2])] = value
            return state | {name: values}


def _offsets(state: State, edit: Erase | Push) -> Floats:
    return shortest(edit.center - state["position"][:, :2], edit.torus)


def _without(model: Model[Any], state: State, rows: Any) -> State:
    kept = np.ones(len(state["position"]), bool)
    kept[rows] = False
    new_row = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)  # -1 finds the last entry
    left = {n: state[n][kept] for n, a in model.arrays.items() if a.domain is Domain.PARTICLES}
    for name, values in left.items():
        if model.arrays[name].refers_to_rows:
            left[name] = new_row[values].astype(values.dtype)
    return state | left
