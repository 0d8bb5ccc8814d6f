"""Against a breadth-first search, and the threshold of site percolation."""

import numpy as np
import pytest
import scipy.ndimage

import gpusim


def test_a_tree_burns_at_its_distance_from_the_fire(backend):
    sim = gpusim.Simulation(
        "forest-fire/threshold", width=41, height=30, density=0.7, backend=backend
    )
    trees, reached = sim.state["heat"] != 0, sim.state["heat"] > 0
    for _ in range(70):
        sim.step()
        front = scipy.ndimage.binary_dilation(reached) & trees & ~reached
        assert np.array_equal(sim.state["heat"] == 64, front)
        reached |= front
    assert reached[:, -1].any()


@pytest.mark.parametrize(
    ("density", "least", "most"), [(0.55, 0, 0.1), (0.592746, 0.42, 0.58), (0.64, 0.9, 1)]
)
def test_fire_crosses_half_the_time_at_the_threshold(density, least, most):
    world = {"width": 48, "height": 48, "density": density}
    rows = gpusim.sweep(
        "forest-fire/threshold", {}, seeds=400 if least == 0.42 else 60, steps=260, **world
    )
    share = np.mean([row["crossed"] for row in rows])
    print(f"\nat {density}: {share:.3f}")
    assert least <= share <= most and not any(row["burning"] for row in rows)
