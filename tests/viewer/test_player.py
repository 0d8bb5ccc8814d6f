"""Changes to a run, without a window."""

import numpy as np
import pytest

import gpusim
from gpusim.files.sources import open_source
from gpusim.viewer.live import LiveSimulation
from gpusim.viewer.mutation import mutation
from gpusim.viewer.player import Player


def player_of(source, **params):
    player = Player(LiveSimulation(source, backend="cpu", **params), "cpu", lambda: False)
    player.random = np.random.default_rng(1)
    return player


@pytest.mark.parametrize("name", gpusim.presets())
def test_mutations_of_a_presets_numbers_are_accepted(name):
    preset, random = open_source(name, params={})[0], np.random.default_rng(1)
    for _ in range(20):
        preset = preset.changed(params=mutation(preset, {}, random))


def test_an_edited_table_survives_a_restart_and_gives_way_to_another_size():
    player = player_of("particle-life/gliders")
    drawn = player.tables["attraction"]
    player.mutate()
    mutated = player.tables["attraction"]
    player.restart()
    np.testing.assert_array_equal(player.tables["attraction"], mutated)

    with pytest.raises(gpusim.GpusimError):
        player.set_rule(species_count=-1)
    assert "attraction" in player.sim.preset.state
    player.set_rule(species_count=3)
    assert player.tables["attraction"].shape == (3, 3)

    for expected in mutated, drawn:
        player.undo()
        np.testing.assert_array_equal(player.tables["attraction"], expected)
    player.restart(seed=12345)
    assert (player.tables["attraction"] != drawn).all(), "with edits undone, a seed draws anew"


def test_changing_the_spin_leaves_the_camera_where_it_is():
    player = player_of("pps/classic", look={"spin": 10, "yaw": 20})
    player.playback.seconds = 19
    player.set_look(spin=-3)
    look = player.sim.look
    assert (look.yaw + look.spin * player.playback.seconds) % 360 == pytest.approx(210)


def test_a_preset_that_is_refused_leaves_the_run():
    player = player_of("pps/classic")
    player.desk.ask(lambda: player.open("pps/nothing"))
    player.desk.serve()
    assert player.desk.message.alarm and player.sim.preset.name == "pps/classic"
