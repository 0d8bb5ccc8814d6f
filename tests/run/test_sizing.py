"""Worlds as large as the device."""

import pytest

import gpusim
from gpusim.model.errors import GpusimError
from gpusim.models import MODELS
from gpusim.run import sizing
from gpusim.viewer import commands
from gpusim.viewer.opener import Opener
from gpusim.viewer.player import Player
from tests.helpers import contract_of

BUDGET = sizing.SHARE / 60


@pytest.mark.parametrize(
    ("seconds", "limit", "expected"),
    [
        (lambda f: 3 * BUDGET * f, 1e9, 1 / 4),
        (lambda f: 99 * BUDGET * f, 1e9, 1 / 8),
        (lambda f: 0.9 * BUDGET * f, 1e9, 1),
        (lambda f: BUDGET * (0.05 + f / 700), 1e9, 512),
        (lambda f: BUDGET * (0.05 + f / 700), 100, 64),
        (lambda f: BUDGET * (f / 40) ** 2, 1e9, 16),
    ],
)
def test_the_factor_fits_the_frame_and_the_limits_after_few_trials(seconds, limit, expected):
    trials = []

    def trial(factor):
        trials.append(factor)
        if factor > limit:
            raise GpusimError("too large")
        return seconds(factor)

    assert sizing.largest_factor(trial, least=1 / 8) == expected
    assert len(trials) <= 7


def test_a_fast_device_gets_a_larger_world_that_a_saved_preset_keeps(monkeypatch, tmp_path):
    monkeypatch.setattr(
        sizing, "_seconds_per_frame", lambda sim, _: BUDGET * sim.params.count / 4e5
    )
    opener, own = Opener("cpu"), gpusim.Simulation("pps/cells", backend="cpu")
    opener.open("pps/cells", (1280, 720)).save(tmp_path / "fitted.toml")
    sim = gpusim.Simulation(tmp_path / "fitted.toml", backend="cpu")
    assert (sim.params.count, sim.params.width, sim.params.height) == (64 * 5600, 2560, 1440)
    assert sim.look.size * sim.look.zoom * 720 / 1440 == pytest.approx(sizing.SMALLEST_MARK)
    assert opener.open("pps/cells").params == own.params
    for composed in "gravity/figure-eight", "pps/amoeba", "movers/mandala", "life/acorn", "dla":
        assert opener.open(composed, (1280, 720)).params == opener.open(composed).params


@pytest.mark.parametrize("name", MODELS)
def test_the_count_doubles_at_the_same_density_and_that_is_one_undo(name):
    source, params = contract_of(name).SMALL
    player = Player(Opener("cpu").open(source, **params), Opener("cpu"))
    before = dict(player.sim.params)
    commands.scale(player, 2)
    ratios = {key: new / before[key] for key, new in player.sim.params if new != before[key]}
    room = ratios.get("width", 1) * ratios.get("height", 1) * ratios.get("depth", 1)
    assert ratios.get("count", ratios.get("max_discs", room)) == pytest.approx(2, rel=0.03)
    assert "width" not in ratios or room == pytest.approx(2, rel=0.03)
    player.undo()
    assert dict(player.sim.params) == before
