"""Keys in a preset, and their editing."""

import codecs

import numpy as np
import pytest

import gpusim
from gpusim.model.palettes import srgb_palette
from gpusim.viewer.opener import Opener
from gpusim.viewer.player import Player
from tests.helpers import assert_same_state

HEAD = """
model = "particle-life"
[params]
count = 60
species_count = 2
[look]
steps_per_frame = 2
"""
GLIDE = """
[[keys]]
step = 10
look.zoom = 1
look.background = "black"
look.palette = "red, red"
look.center = [0, 0]
look.follow = false
look.supersample = 1
params.friction = 0.3
state.attraction = [[0, 0], [0, 0.1]]

[[keys]]
step = 30
look.zoom = 16
look.background = "#c8c8c8"
look.palette = "blue, blue"
look.center = [8, 4, 2]
look.follow = true
look.supersample = 3
params.friction = 0.1
state.attraction = [[0.2, 0], [0, -0.1]]
"""


@pytest.fixture
def keyed(tmp_path):
    def open_preset(keys=GLIDE, **arguments):
        (tmp_path / "keyed.toml").write_text(HEAD + keys)
        return gpusim.Simulation(tmp_path / "keyed.toml", **arguments)

    return open_preset


def test_numbers_colors_and_tables_glide_a_zoom_by_ratio_and_choices_switch(keyed, backend):
    sim = keyed(backend=backend)
    assert (sim.params.friction, sim.state["attraction"][0, 0]) == (0.3, 0)
    sim.seek(20)
    look = sim.look
    assert (look.zoom, look.center, look.background) == (4, (4, 2, 1), "#646464")
    assert (look.follow, look.supersample) == (False, 2)
    np.testing.assert_allclose(srgb_palette(look.palette) - [0.5, 0, 0.5], 0, atol=0.01)
    assert sim.params.friction == pytest.approx(0.2)
    np.testing.assert_allclose(sim.state["attraction"], [[0.1, 0], [0, 0]], atol=1e-8)
    sim.step(9)
    assert not sim.look.follow
    sim.step(100)
    assert (sim.look.follow, sim.look.palette, sim.params.friction) == (True, "blue, blue", 0.1)
    assert sim.history == []
    sim.reset()
    assert (sim.look.zoom, sim.params.friction) == (1, 0.3)


@pytest.mark.parametrize(("ease", "share"), [("", 5 / 32), ('ease = "Linear"', 1 / 4)])
def test_ends_are_eased_unless_linear(keyed, ease, share):
    sim = keyed(GLIDE + ease)
    sim.step(15)
    assert sim.params.friction == pytest.approx(0.3 - 0.2 * share)


def test_a_keyed_run_equals_one_that_is_set_by_hand_however_it_is_stepped(keyed, backend, tmp_path):
    by_hand = keyed("", backend=backend, friction=0.3, state={"attraction": [[0, 0], [0, 0.1]]})
    stepwise, at_once = keyed(backend=backend), keyed(backend=backend)
    for step in range(1, 41):
        for sim in by_hand, stepwise:
            sim.step()
        by_hand.set(friction=stepwise.params.friction, state=stepwise.run.tables)
        if step == 17:
            stepwise.save(tmp_path / "mid.npz")
    at_once.step(40)
    reopened = gpusim.Simulation(tmp_path / "mid.npz")
    reopened.step(23)
    for sim in stepwise, at_once, reopened:
        assert_same_state(sim.state, by_hand.state)
    reopened.seek(3)
    reopened.seek(40)
    assert_same_state(reopened.state, by_hand.state)
    assert gpusim.compare(keyed(), steps=15).passed


def test_an_edit_by_hand_stays_until_a_key_changes_that_value(keyed):
    sim = keyed()
    sim.step(2)
    sim.set(friction=0.9, look={"zoom": 9})
    for step, stays in (10, True), (11, False), (5, True):
        sim.seek(step)
        assert (sim.params.friction == 0.9, sim.look.zoom == 9) == (stays, stays)


def test_what_is_set_on_opening_holds_throughout(keyed):
    sim = keyed(friction=0.7, look={"zoom": 3})
    sim.step(40)
    assert (sim.params.friction, sim.look.zoom, sim.look.follow) == (0.7, 3, True)


def test_seconds_count_at_the_presets_pace_and_a_saved_preset_keeps_its_keys(keyed, tmp_path):
    sim = keyed(GLIDE.replace("step = 30", 'Seconds = 0.25\nease = "linear"'))
    assert [key.step for key in sim.run.preset.keys] == [10, 30]
    sim.step(22)
    sim.save(path := tmp_path / "saved.toml")
    path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
    again = gpusim.Simulation(path)
    again.step(22)
    assert again.look == sim.look
    assert_same_state(again.state, sim.state)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("[[keys]]\nstep = 5\n[[keys]]\nstep = 4", "key 2: its step, 4, should come after 5"),
        ("[[keys]]\nstep = 5\n[[keys]]\nstep = 5", "one for each step"),
        ("[[keys]]\nstep = 5\nparams.count = 9", "step 5: count restarts the run"),
        ("[[keys]]\nstep = 5\nparams.frictoin = 1", "did you mean 'friction'"),
        ("[[keys]]\nstep = 5\nfriction = 1", "in a key as params.friction"),
        ("[[keys]]\nstep = 5\nlook.zoom = -1", "zoom = -1"),
        ("[[keys]]\nstep = 5\nstate.position = [[1, 2]]", "position is no table"),
        ("[[keys]]\nstep = 5\nstate.attraction = [[1]]", "species_count = 1, and the run 2"),
        ("[[keys]]\nlook.zoom = 2", "either a step or seconds"),
        ("[[keys]]\nstep = 1\nseconds = 1", "either a step or seconds"),
        ("[[keys]]\nstep = -1", "step = -1"),
        ("[[keys]]\nstep = 1\nease = 'bounce'", "unknown ease"),
        ("[keys]\nstep = 1", r"\[\[keys\]\]"),
    ],
)
def test_a_bad_key_names_its_cause(keyed, keys, cause):
    with pytest.raises(gpusim.GpusimError, match=cause):
        keyed(keys)


def arrive(player):
    player.sim.seek(player.seeker.goal)


def test_keys_made_in_the_window_turn_edits_into_glides_and_can_be_moved_and_undone(
    keyed, tmp_path
):
    sim = keyed("")
    player, friction, table = (
        Player(sim, Opener("gpu")),
        sim.params.friction,
        sim.run.tables["attraction"],
    )
    sim.step(10)
    player.add_key()
    arrive(player)
    sim.step(7)
    player.set_rule({"friction": 0.9, "state": {"attraction": 3 * table}})
    player.set_look(zoom=4, center=[0, 0])
    sim.step(13)
    player.add_key()
    arrive(player)
    assert (sim.steps, sim.history, sim.params.friction) == (30, [], 0.9)

    sim.save(tmp_path / "saved.toml")
    saved = gpusim.Simulation(tmp_path / "saved.toml")
    saved.step(30)
    assert_same_state(sim.state, saved.state)
    saved.seek(20)
    assert (saved.look.zoom, saved.params.friction) == pytest.approx((2, (friction + 0.9) / 2))
    assert saved.look.center[0] == saved.params.width / 4
    np.testing.assert_allclose(saved.run.tables["attraction"], 2 * table, 1e-6)

    glided = sim.state
    player.move_key(30, 50)
    arrive(player)
    assert sim.look.zoom == pytest.approx(2)
    with pytest.raises(gpusim.GpusimError, match="already"):
        player.move_key(10, 50)
    player.move_key(50, None)
    arrive(player)
    assert (sim.look.zoom, sim.params.friction) == (1, friction)
    for _ in range(2):
        player.undo()
        arrive(player)
    assert_same_state(sim.state, glided)


def test_a_sweep_is_not_resumed_under_other_keys(keyed, tmp_path):
    keyed()
    arguments = tmp_path / "keyed.toml", {"count": [20]}
    gpusim.sweep(*arguments, steps=2, path=tmp_path / "table.csv")
    keyed(GLIDE.replace("friction = 0.1", "friction = 0.2"))
    with pytest.raises(gpusim.GpusimError, match="different sweep"):
        gpusim.sweep(*arguments, steps=2, path=tmp_path / "table.csv")
