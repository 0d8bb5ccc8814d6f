"""`compare` excuses what hangs on rounding, and nothing else."""

import math

import pytest

import gpusim
from gpusim.model.arrays import checked_arrays
from gpusim.models.dla import MODEL

STRAIGHT = {"motion": "ballistic", "rate": 20}
WIGGLY = {"motion": "ballistic", "rate": 12, "wiggle": 10, "stickiness": 0.5}
LINE = {"nucleus": "line", "crowding": 3, "moves": 16}


@pytest.mark.parametrize(
    ("params", "right", "wrong"),
    [
        (STRAIGHT, "if (nth < lane) consider", "if (nth + 1 < lane) consider"),
        (STRAIGHT, "first.travel + radius", "first.travel + radius + 0.02"),
        (STRAIGHT, "LISTED_WITHIN = 1.51", "LISTED_WITHIN = 0.5"),
        (WIGGLY, "numbers.y < stickiness", "numbers.y < 0.95 * stickiness"),
        (WIGGLY, "owner < index", "owner != index"),
        (WIGGLY, "< CLAIM_REACH * CLAIM_REACH", "< 0.95 * CLAIM_REACH * CLAIM_REACH"),
        (WIGGLY, "wiggle * (2.0", "1.001 * wiggle * (2.0"),
        (LINE, "copy = -LINE; copy <= LINE", "copy = 0; copy <= LINE"),
    ],
)
def test_a_wrong_shader_is_caught(params, right, wrong, break_shader):
    break_shader(right, wrong)
    assert not gpusim.compare(gpusim.Simulation("dla/coral", radius=25, **params), 100).passed


def difference_if_shifted(x, shift):
    """A walker heads down past the nucleus at `x`, and the result is that of one `shift` aside."""
    start = {"walker": [[x + shift, 0.5]], "heading": [1.5 * math.pi]}
    params = {"motion": "ballistic", "radius": 20, "wiggle": 1e-9, "rate": 1}
    sim = gpusim.Simulation("dla/coral", state=start, backend="cpu", **params)
    before, clock = checked_arrays(MODEL.arrays, sim.state), sim.run.clock
    before["walker"][0, 0] = x
    sim.step()
    return MODEL.difference(sim.params, before, sim.state, clock)


@pytest.mark.parametrize("side", [-1, 1])
def test_only_a_grazing_contact_may_go_either_way(side):
    grazing = difference_if_shifted(1 + side * 1e-6, -side * 2e-6)
    assert grazing.error <= grazing.tolerance and grazing.borderline == 1
    clear = difference_if_shifted(1 + side * 1e-3, -side * 2e-3)
    assert clear.error > clear.tolerance


def test_long_walks_in_a_wide_world_have_borderline_cases_and_pass():
    sim = gpusim.Simulation("dla/wreath", radius=900, nucleus_radius=800, crowding=5, rate=500)
    sim.step(5)
    report = gpusim.compare(sim, steps=4)
    assert report.passed and report.borderline > 0


@pytest.mark.parametrize("source", ["dla/wreath", "dla/forest", "dla/rain"])
def test_a_wide_world_excuses_no_wrong_contact(source, break_shader):
    def passes():
        sim = gpusim.Simulation(source)
        sim.step(30)
        return gpusim.compare(sim, steps=10).passed

    assert passes()
    break_shader("1.0 - left * left", "0.99 - left * left")
    assert not passes()
