"""Computing a graph's nodes with plain numpy. The last axis of a value holds its components."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpusim.model.arrays import State
from gpusim.rules.graph import CONSTANTS, Node, needed_for
from gpusim.rules.values import scalar_type


def constant_of(node: Node, params: Any, tables: State) -> float:
    if node.op == "extreme":
        return float(getattr(tables[node.data[0]], node.data[1])())
    return getattr(params, node.data) if node.op == "parameter" else node.data


def looked_up(table: NDArray[Any], indices: Sequence[NDArray[Any]]) -> NDArray[np.float64]:
    """Give a table's entries, and NaN past its ends."""
    sides = list(zip(np.broadcast_arrays(*indices), table.shape, strict=True))
    inside = np.all([(-side <= index) & (index < side) for index, side in sides], axis=0)
    return np.where(inside, table[tuple(index % side for index, side in sides)], np.nan)


def applied(
    node: Node, args: Sequence[NDArray[Any]], tables: State, floats: type[np.generic] = np.float64
) -> NDArray[Any]:
    """Compute a node that depends on nothing but its arguments, with that type for floats."""
    match node.op:
        case "component":
            found = args[0][..., [node.data]]
        case "pack":
            found = np.concatenate(np.broadcast_arrays(*args), axis=-1)
        case "convert":
            found = np.nan_to_num(args[0]) if node.kind == "i" else args[0]
        case "where":
            found = np.where(*args)
        case "dot":
            found = (args[0] * args[1]).sum(axis=-1, keepdims=True)
        case "entry":
            found = looked_up(tables[node.data], args)
        case "not":
            found = ~args[0]
        case "power" if node.kind == "i":
            found = args[0] ** np.maximum(args[1], 0)
        case _:
            found = getattr(np, node.op)(*args)
    return found.astype(floats if node.kind == "f" else scalar_type(node.kind), copy=False)


def evaluated(
    results: Sequence[Node], known: Mapping[Node, NDArray[Any]], params: Any, tables: State
) -> list[NDArray[Any]]:
    """Compute nodes in float64, from constants and from the nodes that are `known`."""
    found = dict(known)
    with np.errstate(all="ignore"):
        for node in needed_for(results, lambda node: node not in known):
            if node.op in CONSTANTS and node not in known:
                found[node] = np.full((1, 1), constant_of(node, params, tables))
            elif node not in known:
                found[node] = applied(node, [found[arg] for arg in node.args], tables)
    return [found[node] for node in results]
