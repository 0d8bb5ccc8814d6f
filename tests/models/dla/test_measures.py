import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csgraph, csr_array

import gpusim
from gpusim.models.dla import lineage

#     6
#     4 5
# 7 0 1 2 3      and, by itself, 8
TREE = {
    "position": [[0, 0], [1, 0], [2, 0], [3, 0], [1, 1], [2, 1], [1, 2], [-1, 0], [0, -4]],
    "parent": [-1, 0, 1, 2, 1, 4, 4, 0, -1],
}


def measured(state, **params):
    return gpusim.Simulation("dla/ballistic", state=state, **params).measure()


def test_tree_built_by_hand(backend):
    found = measured(TREE, backend=backend)
    expected = {"discs": 9, "extent": 4, "tips": 4, "forks": 3, "longest_path": 4, "roundness": 0}
    expected["depth"] = (2 + 3 + 3 + 1) / 4  # forks before tips 3, 5, 6 and 7
    expected["density"] = 9 * 0.5**2 / 4.5**2
    expected["gyration"] = np.var(TREE["position"], axis=0).sum() ** 0.5
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_a_chain_has_dimension_one():
    chain = {"position": [[x, 0] for x in range(2000)], "parent": np.arange(2000) - 1}
    found = measured(chain, radius=2100)
    assert found["dimension"] == pytest.approx(1, abs=0.001)
    assert found["gyration"] == pytest.approx(math.sqrt((2000**2 - 1) / 12))
    assert [found[name] for name in ("tips", "forks", "depth", "longest_path")] == [1, 0, 0, 1999]


def test_a_round_patch_of_lattice_has_dimension_two():
    lattice = np.mgrid[-60:61, -60:61].reshape(2, -1).T
    lattice = lattice[np.argsort(np.hypot(*lattice.T))][:10_000]
    found = measured({"position": lattice}, radius=70)
    assert found["dimension"] == pytest.approx(2, abs=0.01)
    assert found["density"] == pytest.approx(math.pi / 4, rel=0.02)
    assert found["roundness"] > 0.99


def test_roundness_is_the_least_reach_over_the_greatest():
    angle = (np.arange(16) + 0.5) * math.tau / 16
    position = np.arange(10, 26)[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    assert measured({"position": position})["roundness"] == pytest.approx(10 / 25)


def test_a_bare_floor_is_flat_and_a_lone_nucleus_is_no_tip():
    floor = gpusim.Simulation("dla/forest", radius=20).measure()
    assert (floor["discs"], floor["extent"], floor["roundness"], floor["tips"]) == (40, 0, 1, 0)
    assert floor["density"] == pytest.approx(math.pi / 4)
    assert np.isfinite(list(gpusim.Simulation("dla/ballistic").measure().values())).all()


def test_discs_in_flight_are_not_measured():
    found = measured(TREE | {"arrival": [0, 0, 0, 0, 5, 5, 6, 0, 0]})
    assert [found[name] for name in ("discs", "tips", "forks", "longest_path")] == [6, 2, 1, 4]


@given(st.lists(st.integers(0, 6), min_size=1, max_size=80))
def test_generations_and_longest_path_match_a_graph_search(steps_back):
    rows = np.arange(len(steps_back))
    parent = np.where(np.array(steps_back) == 6, -1, np.maximum(rows - 1 - steps_back, -1))
    child = rows[parent >= 0]
    graph = csr_array((np.ones(len(child)), (child, parent[child])), shape=(len(rows),) * 2)
    links = csgraph.shortest_path(graph, directed=False)
    tree, generation = lineage.climb(parent, np.ones_like(parent))
    assert (parent[tree] == -1).all()
    np.testing.assert_array_equal(generation, links[rows, tree])
    assert lineage.longest_path(parent, tree, generation) == links[np.isfinite(links)].max()
