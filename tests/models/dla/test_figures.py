"""Clusters against figures from independent programs that drop one walker at a time."""

import math
from random import Random

import numpy as np
import pytest

import gpusim
from gpusim.models.dla import difference, world
from tests.helpers import long_cases


def grown(source, seeds, **params):
    for seed in range(seeds):
        with gpusim.Simulation(source, seed=seed, **params) as sim:
            sim.step(10**7)
            yield sim


def mean_of(label, values):
    values = np.array(list(values))
    error = values.std(ddof=1) / len(values) ** 0.5
    print(f"{label}: {values.mean():.4f} +- {error:.4f} (standard error of {len(values)})")
    return values.mean()


@pytest.mark.parametrize("backend", long_cases(["gpu", "cpu"], "cpu"))
def test_ballistic_ends_with_1071_discs(backend):
    runs = grown("dla/ballistic", 32, rate=200, backend=backend)  # the rate changes only the pace
    assert mean_of("discs", (sim.measure()["discs"] for sim in runs)) == pytest.approx(1071, abs=60)


@pytest.mark.long
def test_sunburst_covers_0_378():
    def cover(sim):
        distance = np.hypot(*sim.state["position"].T)
        return ((distance >= 100) & (distance < 200)).sum() * 0.5**2 / (200**2 - 100**2)

    runs = grown("dla/sunburst", 8, rate=512)
    assert mean_of("cover", map(cover, runs)) == pytest.approx(0.378, abs=0.003)


@pytest.mark.long
def test_rain_covers_0_358():
    def cover(sim):
        height = sim.state["position"][:, 1] + 1000
        return ((height >= 1000) & (height < 1800)).sum() * math.pi / 4 / (2000 * 800)

    assert mean_of("cover", map(cover, grown("dla/rain", 2))) == pytest.approx(0.358, abs=0.005)


def coral_errors(discs, seeds):
    """How far the means of gyration and dimension lie from those of one walker at a time."""
    runs = [sim.measure() for sim in grown("dla/coral", seeds, max_discs=discs)]
    figures = {"gyration": {20_000: 149, 100_000: 381}[discs], "dimension": 1.71}
    return [abs(mean_of(name, (run[name] for run in runs)) - figures[name]) for name in figures]


# Another driver or `radius` draws other clusters. Over seeds from 1,000 on, one cluster has:
#   at 20,000 discs (200 seeds), gyration 148.9 +- 3.5 and dimension 1.728 +- 0.046;
#   at 100,000 discs (32 seeds), gyration 379.1 +- 6.1 and dimension 1.716 +- 0.031.
# So each bound lies 4 standard errors or more from the expected mean, and a correct program
# fails with a chance of under 1 in 10,000.
QUICK_SEEDS, QUICK_BOUNDS = 32, (3, 0.06)


@pytest.mark.parametrize(
    ("discs", "seeds", "bounds"),
    [
        (20_000, QUICK_SEEDS, QUICK_BOUNDS),
        pytest.param(20_000, 128, (3, 0.04), marks=pytest.mark.long),
        pytest.param(100_000, 128, (4, 0.04), marks=pytest.mark.long),
    ],
)
def test_coral_has_the_size_and_dimension_of_serial_growth(discs, seeds, bounds):
    assert np.less(coral_errors(discs, seeds), bounds).all()


def test_a_crowd_of_walkers_thickens_the_cluster_past_both_bounds():
    runs = [sim.measure() for sim in grown("dla/coral", 4, max_discs=20_000, crowding=5)]
    assert mean_of("gyration", (run["gyration"] for run in runs)) < 0.85 * 149
    assert mean_of("dimension", (run["dimension"] for run in runs)) > 1.71 + QUICK_BOUNDS[1]


@pytest.mark.parametrize(
    "params",
    [
        {"crowding": 0.25},
        {"stickiness": 0.3, "max_discs": 60},
        {"nucleus": "line", "radius": 12},
        {"motion": "ballistic", "radius": 12},
        {"motion": "ballistic", "radius": 12, "wiggle": 20, "stickiness": 0.5, "rate": 1},
    ],
    ids=str,
)
@pytest.mark.parametrize("backend", long_cases(["gpu", "cpu"], "cpu"))
def test_clusters_match_those_of_the_plain_rule(backend, params):
    params, seeds = {"radius": 60, "max_discs": 100} | params, 32
    start = gpusim.Simulation("dla/coral", backend="cpu", **params)

    def spread(position):
        return np.sqrt(np.mean(world.reach_of(start.params, position) ** 2))

    nuclei = start.state["position"]
    expected = [
        spread(difference.grown(start.params, nuclei, Random(seed))) for seed in range(seeds)
    ]
    runs = grown("dla/coral", seeds, backend=backend, **params)
    ours = mean_of("spread", (spread(sim.state["position"]) for sim in runs))
    four_errors = 4 * np.std(expected) * (2 / seeds) ** 0.5
    assert ours == pytest.approx(mean_of("plain", expected), abs=four_errors)
