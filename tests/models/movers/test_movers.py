import math

import numpy as np
import pytest

import gpusim
from gpusim.model.model import Clock
from gpusim.models import MODELS
from tests.helpers import assert_steps_as_written_by_hand
from tests.models.movers import reference
from tests.models.strokes import brushed

MODEL = MODELS["movers"]


def pair(backend, distance, pinned=False, **params):
    state = {"position": [[0, 0], [0, distance]], "mass": [4, 100], "pinned": [False, pinned]}
    return gpusim.Simulation("movers", backend=backend, state=state, **params)


@pytest.mark.parametrize(
    ("distance", "pinned", "force"),
    [
        (0, False, 0),
        (2, True, 400 / 5**2),
        (10, True, 400 / 10**2),
        (10, False, 400 / 10**2 - 0.5 * 10 / 50),
        (49, False, 400 / 25**2 - 0.5 * 49 / 50),
        (50, False, 400 / 25**2),
        (3000, False, 400 / 25**2),
    ],
)
def test_forces_by_hand(backend, distance, pinned, force):
    sim = pair(backend, distance, pinned)
    sim.step()
    velocity = np.array([[0, force / 4], [0, 0 if pinned else -force / 100]])
    assert sim.state["velocity"] == pytest.approx(velocity, rel=1e-5)
    assert sim.state["position"] == pytest.approx(velocity + np.array([[0, 0], [0, distance]]))


@pytest.mark.parametrize("name", ["lace", "swarm"])
def test_steps_match_the_rule_written_by_hand(name):
    sim = gpusim.Simulation(f"movers/{name}")
    sim.step(50)
    assert_steps_as_written_by_hand(sim, reference.step, 15, {}, 2e-4)


def test_an_attractor_never_moves_even_with_a_velocity(backend):
    sim = pair(backend, 30, pinned=True)
    sim.set(state={"velocity": [[1, 0], [5, 5]]})
    sim.step(20)
    assert sim.state["position"][1].tolist() == [0, 30]


def test_measures_leave_the_attractors_out(backend):
    state = {
        "position": [[3, 0], [0, -9], [99, 99]],
        "velocity": [[1, 0], [0, 2], [7, 7]],
        "pinned": [False, False, True],
    }
    expected = {"kinetic_energy": 25, "spread": 45**0.5, "asymmetry": 3 / 45**0.5}
    assert gpusim.Simulation("movers", backend=backend, state=state).measure() == pytest.approx(
        expected
    )


def test_mandala_is_symmetric_early_and_chaotic_late(backend):
    sim = gpusim.Simulation("movers/mandala", backend=backend)
    apart = []  # how far a sixth of a turn leaves a mover from the next one
    for _ in range(200):
        sim.step(20)
        place = sim.state["position"][:6] @ [1, 1j]
        apart.append(np.abs(place * np.exp(1j * math.tau / 6) - np.roll(place, -1)).max())
    steps = [20 * (1 + np.argmax(np.array(apart) > limit)) for limit in (1, 5, 50)]
    print(f"mandala, {backend}: out of symmetry by 1, 5 and 50 at steps {np.array(steps)}")
    assert max(apart[:20]) < 0.2
    assert np.median(apart[-30:]) > 50


@pytest.mark.parametrize("name", [name for name in gpusim.presets() if name.startswith("movers/")])
def test_preset_matches_the_reference_and_stays_in_view(name):
    sim = gpusim.Simulation(name)
    assert gpusim.compare(sim, steps=40).passed
    sim.step(3600)
    assert gpusim.compare(sim, steps=5).passed
    assert sim.measure()["spread"] < 2 * sim.params.radius


def test_thousands_match_the_reference():
    sim = gpusim.Simulation("movers/swarm", count=2500, rings=20)
    assert gpusim.compare(sim, steps=2).passed


@pytest.mark.parametrize(("radius", "excused"), [(50 + 1e-6, True), (50.001, False)])
def test_only_a_pair_on_the_radius_may_be_settled_otherwise(radius, excused):
    right, other = pair("cpu", 50, repulsion_radius=radius), pair("cpu", 50)
    before = right.state
    other.step()
    found = MODEL.difference(right.params, before, other.state, Clock(1, 0))
    assert (found.error <= found.tolerance, found.borderline) == (excused, 2 * excused)


def test_crossed_distances_are_refused():
    with pytest.raises(gpusim.GpusimError, match="min_distance = 30 is beyond"):
        gpusim.Simulation("movers", min_distance=30)


def test_brush_fills_an_empty_world_and_the_inspector_explains_it(backend):
    sim = gpusim.Simulation("movers", backend=backend, count=0)
    sim.step()
    assert set(sim.measure().values()) == {0}
    brushed(sim, (0, 0), (9, 9), kind="attractor", mass=100)
    brushed(sim, (10, 0), (10, 20), mass=4)
    state = sim.state
    assert state["pinned"].tolist() == [True, False]
    assert np.sign(state["velocity"]).tolist() == [[0, 0], [0, 1]]
    assert "never moves" in MODEL.inspector.explain(sim.params, state, [0]).text
    assert "force (-4, 0)" in MODEL.inspector.explain(sim.params, state, [1]).text
    brushed(sim, (1, 1), (1, 1), inverted=True)
    assert sim.state["pinned"].tolist() == [False]


def test_colors_change_as_the_run_goes_on():
    sim = gpusim.Simulation("movers/lace", g=0, speed=0)
    first = sim.render((320, 180)).astype(int)
    sim.step(300)
    assert np.abs(sim.render((320, 180)) - first).max() > 50
    sim.step(900)
    assert np.abs(sim.render((320, 180)) - first).max() <= 1
