"""What the user has built is not lost."""

import numpy as np
import pytest

import gpusim
from gpusim.model.edits import Paint, Stroke
from tests.helpers import assert_same_state


def built_while_playing(source="gravity/sandbox"):
    sim = gpusim.Simulation(source)
    sim.add(position=[0, 70], mass=500 * (source == "gravity/sandbox"), name="Star")
    sim.step(20)
    sim.run.apply(Stroke(np.array([40.0, 0, 0]), np.array([40.0, 9, 0])))
    return sim


@pytest.mark.parametrize("source", ["gravity/sandbox", "gravity/planets"])
def test_a_preset_holds_the_bodies_as_they_were_when_the_last_was_placed(source, tmp_path):
    sim = built_while_playing(source)
    built = sim.state
    sim.step(30)
    sim.save(tmp_path / "mine.toml")
    again = gpusim.Simulation(tmp_path / "mine.toml")
    assert_same_state(again.state, built)
    again.step(30)
    assert_same_state(again.table(), sim.table())
    assert "Star" in again.table()["name"] and sim.steps == 50


@pytest.mark.parametrize("source", ["life/soup", "pps/classic", "dla/ballistic", "clusters"])
def test_a_preset_holds_the_edits_before_the_first_step_and_no_later_poke(source, tmp_path):
    sim = gpusim.Simulation(source)
    first, place = sim.state, np.add(sim.run.picture().frame.center, [9, 9, 0])
    sim.run.apply(Stroke(place - [5, 0, 0], place))
    built = sim.state
    sim.step(3)
    sim.run.apply(Stroke(place, place, inverted=True))
    sim.save(tmp_path / "mine.toml")
    assert_same_state(gpusim.Simulation(tmp_path / "mine.toml").state, built)
    assert any(not np.array_equal(first[name], built[name]) for name in built)


def test_what_is_drawn_on_a_blank_board_while_it_plays_is_kept(tmp_path):
    sim = gpusim.Simulation("life", width=20, height=20)
    sim.run.apply(sim.run.preset.brush.clear(sim.params))
    sim.step(5)
    sim.run.apply(Paint(np.arange(3), np.full(3, 9), np.ones(3, bool)))
    sim.step(5)
    sim.save(tmp_path / "mine.toml")
    assert gpusim.Simulation(tmp_path / "mine.toml").measure()["population"] == 3


@pytest.mark.parametrize(
    ("source", "change"),
    [
        ("gravity/random", {"radius": 30}),
        ("gravity/sandbox", {"radius": 30, "max_mass": 9, "max_speed": 2}),
        ("gravity/planets", {"radius": 30, "max_mass": 9}),
    ],
)
def test_the_scale_of_the_view_and_the_brush_restarts_nothing(source, change, tmp_path):
    sim = built_while_playing(source)
    before = sim.state
    sim.set(**change)
    sim.save(tmp_path / "run.npz")
    for run in sim, gpusim.Simulation(tmp_path / "run.npz"):
        assert (run.steps, len(run.history), run.params.radius) == (20, 3, 30)
        assert_same_state(run.state, before)


def test_a_snapshot_grows_in_proportion_to_the_named_bodies(tmp_path):
    sim, sizes = gpusim.Simulation("gravity/sandbox", merge_radius=0, g=0), []
    for body in range(600):
        sim.add(position=[body, 0], name=f"Asteroid {body}")
        if body + 1 in (60, 600):
            sim.save(tmp_path / "run.npz")
            sizes.append((tmp_path / "run.npz").stat().st_size)
    assert sizes[1] < 10 * sizes[0]
    again = gpusim.Simulation(tmp_path / "run.npz")
    again.step()
    again.seek(0)
    assert_same_state(again.table(), sim.table())


def test_a_preset_keeps_what_was_drawn_on_a_board_that_started_blank(tmp_path):
    sim = gpusim.Simulation("life", density=0, width=40, height=40)
    sim.step(5)
    sim.set(state={"x": [1, 2, 0, 1, 2], "y": [0, 1, 2, 2, 2]})
    sim.step(4)
    sim.save(tmp_path / "glider.toml")
    assert gpusim.Simulation(tmp_path / "glider.toml").measure()["population"] == 5
