"""Near pairs in a box or on a torus, for the references. No grid: a k-d tree finds them."""

from collections.abc import Iterator
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

PAIRS_PER_BATCH = 2**21  # bounds the memory, however crowded the particles are
QUERIES_PER_COUNT = 2**17

Floats = NDArray[np.float64]
Torus = tuple[float, ...] | None


class Pairs(NamedTuple):
    query: NDArray[np.intp]
    other: NDArray[np.intp]
    offset: Floats  # from the query to the nearest image of the other
    distance: Floats


def wrapped(values: Floats, period: float | tuple[float, ...]) -> Floats:
    """Take `values` modulo `period`. A tiny negative number gives 0, and never the period."""
    inside = np.mod(values, period)
    return np.where(inside < period, inside, 0.0)


def angle_between(first: Floats, second: Floats) -> Floats:
    """Give the angle between two directions, in radians, the short way round."""
    return np.abs((first.astype(np.float64) - second + np.pi) % (2 * np.pi) - np.pi)


def shortest(offset: Floats, torus: Torus) -> Floats:
    return offset if torus is None else offset - torus * np.round(offset / torus)


def every_pair(queries: Floats, position: Floats, torus: Torus, batch_size: int) -> Iterator[Pairs]:
    """Batches of every (query, particle)."""
    count = len(position)
    for rows in np.array_split(
        np.arange(len(queries)), min(len(queries) * count // batch_size + 1, len(queries) or 1)
    ):
        offset = shortest((position - queries[rows, None]).reshape(-1, position.shape[1]), torus)
        distance = np.sqrt(np.einsum("ia,ia->i", offset, offset))
        yield Pairs(rows.repeat(count), np.tile(np.arange(count), len(rows)), offset, distance)


def near_pairs(
    queries: Floats, position: Floats, reach: float, torus: Torus, batch_size: int = PAIRS_PER_BATCH
) -> Iterator[Pairs]:
    """Batches of every (query, particle) within `reach`, and perhaps some a rounding beyond it."""
    from scipy.spatial import KDTree

    if torus is not None:
        queries, position = wrapped(queries, torus), wrapped(position, torus)
    tree = KDTree(position, boxsize=torus)
    reach *= 1 + 1e-9
    for first, last in _spans(tree, queries, reach, batch_size):
        batch = KDTree(queries[first:last], boxsize=torus)
        found = batch.sparse_distance_matrix(tree, reach, output_type="ndarray")
        query, other = found["i"] + first, found["j"]
        offset = shortest(position[other] - queries[query], torus)
        yield Pairs(query, other, offset, reduce(np.hypot, offset.T))


def _spans(tree: Any, queries: Floats, reach: float, batch_size: int) -> Iterator[tuple[int, int]]:
    """Split the queries into spans of about `batch_size` pairs, counting only as far as asked."""
    if len(queries) * tree.n <= batch_size:
        yield 0, len(queries)
        return
    for start in range(0, len(queries), QUERIES_PER_COUNT):
        some = queries[start : start + QUERIES_PER_COUNT]
        totals = np.cumsum(tree.query_ball_point(some, reach, return_length=True))
        ends = np.flatnonzero(np.diff(totals // batch_size)) + 1
        yield from pairwise(start + end for end in [0, *ends, len(some)])
