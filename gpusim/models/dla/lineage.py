"""The cluster as a forest. Walks toward the nuclei double their stride, so they take log time."""

import numpy as np

from gpusim.models.dla.world import Rows


def climb(parent: Rows, weight: Rows) -> tuple[Rows, Rows]:
    """Find each disc's nucleus, and the sum of `weight` over its ancestors."""
    ancestor = np.where(parent < 0, np.arange(len(parent)), parent)
    total = np.where(parent < 0, 0, weight[ancestor])
    while not np.array_equal(farther := ancestor[ancestor], ancestor):
        total, ancestor = total + total[ancestor], farther
    return ancestor, total


def longest_path(parent: Rows, tree: Rows, generation: Rows) -> int:
    """Count the links of the longest path.

    It starts at a deepest disc, and follows its line a while.
    """
    deepest = np.zeros(len(parent), np.int64)  # by nucleus: generation and row in one number
    np.maximum.at(deepest, tree, generation.astype(np.int64) * len(parent) + np.arange(len(parent)))
    height, end = np.divmod(deepest, len(parent))
    on_line = np.zeros(len(parent), bool)
    on_line[end[parent < 0]] = True
    ancestor = np.where(parent < 0, np.arange(len(parent)), parent)
    for _ in range(int(height.max()).bit_length()):
        on_line[ancestor[on_line]] = True
        ancestor = ancestor[ancestor]
    junction, links = climb(np.where(on_line, -1, parent), np.ones_like(parent))
    return int((links + height[tree] - generation[junction]).max())


def path_to_nucleus(parent: Rows, row: int) -> list[int]:
    """The rows from a disc to its nucleus."""
    rows = [row]
    while parent[rows[-1]] >= 0:
        rows.append(int(parent[rows[-1]]))
    return rows
