import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpusim
from gpusim.models import MODELS
from tests.helpers import assert_same_state, assert_steps_as_written_by_hand
from tests.models.pps import reference

MODEL = MODELS["pps"]

# Single steps computed by the Observable notebook "Primordial Particle System".
NOTEBOOK = json.loads(Path(__file__).with_name("pps-notebook.json").read_text())


def angle_between(first, second):
    return np.abs(np.angle(np.exp(1j * (np.float64(first) - second))))


def placed(position, heading=None, **params):
    heading = np.zeros(len(position)) if heading is None else heading
    return gpusim.Simulation(
        "pps/paper", state={"position": position, "heading": heading}, **params
    )


@pytest.mark.parametrize("case", NOTEBOOK, ids=lambda case: case["name"])
def test_step_matches_the_notebook(case, backend):
    sim = gpusim.Simulation("pps", backend=backend, state=case["before"], **case["params"])
    sim.step()
    state, after = sim.state, case["after"]
    assert state["neighbors"].tolist() == after["neighbors"]
    assert angle_between(state["heading"], after["heading"]).max() < 2e-6
    np.testing.assert_allclose(state["position"], after["position"], rtol=0, atol=2e-4)


@pytest.mark.parametrize("start", ["random", "point"])
@pytest.mark.parametrize("boundary", ["wrap", "open"])
def test_steps_match_the_rule_written_by_hand(boundary, start):
    world = {"width": 61, "height": 47, "boundary": boundary, "start": start}
    sim = gpusim.Simulation("pps/paper", count=401, alpha=117.3, beta=-4.1, **world)
    periods = {"heading": math.tau, "position": (61, 47) if boundary == "wrap" else None}
    assert_steps_as_written_by_hand(sim, reference.step, 25, periods, 2e-5)


@pytest.mark.parametrize(("boundary", "neighbors"), [("wrap", 1), ("open", 0)])
def test_sensing_crosses_the_edges_only_on_a_torus(boundary, neighbors, backend):
    sim = placed(
        [[1, 1], [249, 249]],
        [math.pi, 0],
        alpha=0,
        beta=0,
        speed=2,
        boundary=boundary,
        backend=backend,
    )
    sim.step()
    assert sim.state["neighbors"].tolist() == [neighbors] * 2
    assert sim.state["position"][:, 0] == pytest.approx([249, 1] if neighbors else [-1, 251])


def test_neighbor_at_exactly_the_radius_is_not_sensed(backend):
    sim = placed([[10, 10], [13, 14]], backend=backend)
    sim.step()
    assert sim.state["neighbors"].tolist() == [0, 0]


@given(
    seed=st.integers(0, 1000),
    width=st.floats(1, 90),
    height=st.floats(1, 90),
    radius=st.floats(0.5, 70),
    boundary=st.sampled_from(["wrap", "open"]),
)
def test_neighbors_match_a_count_over_all_pairs(seed, width, height, radius, boundary):
    world = np.float32([width, height]).astype(float)
    position = np.random.default_rng(seed).uniform(-world, 2 * world, (70, 2))
    for backend in "gpu", "cpu":
        sim = placed(
            position,
            width=world[0],
            height=world[1],
            radius=radius,
            boundary=boundary,
            backend=backend,
        )
        start = sim.state["position"].astype(float)
        gap = np.abs(start[:, None] - start)
        distance = np.linalg.norm(
            np.minimum(gap, world - gap) if boundary == "wrap" else gap, axis=2
        )
        sim.step()
        assert ((distance < radius - 1e-4).sum(1) - 1 <= sim.state["neighbors"]).all()
        assert ((distance < radius + 1e-4).sum(1) - 1 >= sim.state["neighbors"]).all()


def test_splitting_a_crowd_over_a_group_changes_nothing(tune):
    whole = gpusim.Simulation("pps/concentric-circles")
    whole.step(30)
    expected = whole.measure()
    tune(max_iterations=37)
    split = gpusim.Simulation("pps/concentric-circles")
    split.step(30)
    assert_same_state(whole.state, split.state)
    assert split.measure() == expected


@pytest.mark.parametrize(
    ("crowd", "ring_radius", "kind"), [(13, 2, 0), (14, 2, 1), (17, 2, 2), (37, 2, 3), (17, 0.6, 4)]
)
def test_kinds_and_measures_of_a_ring_built_by_hand(crowd, ring_radius, kind, backend):
    angle = np.linspace(0, math.tau, crowd, endpoint=False)
    ring = 20.3 + ring_radius * np.column_stack([np.cos(angle), np.sin(angle)])
    sim = placed(ring, width=50, height=40, backend=backend)
    lattice = np.mgrid[:50, :40].reshape(2, -1).T
    dense = (np.linalg.norm(lattice[:, None] - ring, axis=2) < 5).sum(1) > 14
    assert sim.measure() == pytest.approx(
        {
            "cells": crowd / 48 * (kind in (2, 3)),
            "spores": crowd / 18 * (kind == 4),
            "dhi": dense.mean(),
        }
    )
    sim.step()
    assert set(sim.state["kind"]) == {kind}


def test_only_a_pair_on_a_threshold_counts_as_borderline():
    def difference_with_one_neighbor(distance):
        sim = placed([[10, 10], [10 + distance, 10]], [1, 1], backend="cpu")
        before, clock = sim.run.read(), sim.run.clock
        sensing = MODEL.step(sim.params.with_values({"radius": 6}), before, clock)
        return MODEL.difference(sim.params, before, sensing, clock)

    on_threshold, beyond = (
        difference_with_one_neighbor(5 + 1e-6),
        difference_with_one_neighbor(5.01),
    )
    assert on_threshold.error <= on_threshold.tolerance and on_threshold.borderline == 2
    assert beyond.error > beyond.tolerance


def test_inspector_tells_the_turn_that_the_step_makes():
    sim = placed([[50, 50], [50, 52], [51, 53], [49, 48]])
    found = MODEL.inspector.explain(sim.params, sim.state, [0])
    counts, _, numbers, outcome = found.text.splitlines()
    assert counts == "L = 1 on the left, R = 2 on the right, N = 3"
    assert numbers == "= 180\u00b0 + 17\u00b0 \u00d7 3 \u00d7 sign(2 \u2212 1)"
    assert outcome == "= 231\u00b0, which is 129\u00b0 to the left"
    # It faces +x in a picture whose y points down, so its right is +y.
    sides = {shape.text: shape.side[1] for shape in found.shapes if hasattr(shape, "side")}
    assert sides == pytest.approx({"left\nL = 1": -1, "right\nR = 2": 1})
    (arrow,) = (shape.points for shape in found.shapes if getattr(shape, "label", "") == "next")
    sim.step()
    assert sim.state["heading"][0] == pytest.approx(math.radians(231))
    way, move = arrow[1] - arrow[0], sim.state["position"][0] - (50, 50)
    assert way / np.hypot(*way) == pytest.approx(move / np.hypot(*move), abs=1e-4)


@pytest.mark.parametrize(
    "name", [name for name in gpusim.presets() if name.startswith("pps/") and name != "pps/million"]
)
def test_preset_matches_the_reference(name):
    assert gpusim.compare(gpusim.Simulation(name), steps=8).passed


@pytest.mark.long
def test_70_000_particles_on_one_point():
    sim = gpusim.Simulation("pps/paper", count=70_000, start="point")
    heading = sim.state["heading"].astype(float)
    sim.step()
    side = np.where(np.sin(heading) <= 0, 1, -1)  # all the others lie along +x
    assert set(sim.state["neighbors"]) == {69_999}
    expected = heading + np.radians(180 + 17 * 69_999 * side)
    assert angle_between(sim.state["heading"], expected).max() < 2e-6


@pytest.mark.long
def test_5_million_particles_spread_out():
    sim = gpusim.Simulation("pps/paper", count=5_000_000, width=7905, height=7907)
    assert gpusim.compare(sim, steps=1).passed


def test_a_crowd_that_nearby_threads_meet_in_different_rows_of_cells_is_counted_whole():
    """llvmpipe's threads share one count of loop iterations, to which each such row adds."""
    crowd, above_and_below = np.full((34_000, 2), 52.5), [[52.5, 49.0], [52.5, 56.0]]
    sim = placed(np.vstack([crowd, above_and_below]), width=250, height=250, backend="gpu")
    sim.step()
    assert sim.state["neighbors"].tolist() == [34_001] * 34_000 + [34_000] * 2
