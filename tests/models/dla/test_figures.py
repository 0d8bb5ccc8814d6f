"""Clusters against figures from independent programs that drop one walker at a time."""

import math
import random

import numpy as np
import pytest

import gpusim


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


def test_ballistic_ends_with_1071_discs(backend):
    runs = grown("dla/ballistic", 32, rate=200, backend=backend)  # the rate changes only the pace
    assert mean_of("discs", (sim.measure()["discs"] for sim in runs)) == pytest.approx(1071, abs=60)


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


@pytest.mark.parametrize(
    ("discs", "seeds", "gyration", "within"),
    [
        (20_000, 8, 149, 0.03),
        pytest.param(20_000, 64, 149, 3 / 149, marks=pytest.mark.long),
        pytest.param(100_000, 32, 381, 4 / 381, marks=pytest.mark.long),
    ],
)
def test_coral_has_the_size_and_dimension_of_serial_growth(discs, seeds, gyration, within):
    runs = [sim.measure() for sim in grown("dla/coral", seeds, max_discs=discs)]
    assert mean_of("gyration", (run["gyration"] for run in runs)) == pytest.approx(gyration, within)
    assert mean_of("dimension", (run["dimension"] for run in runs)) == pytest.approx(1.71, abs=0.04)


def test_a_crowd_of_walkers_thickens_the_cluster():
    (sim,) = (sim.measure() for sim in grown("dla/coral", 1, max_discs=20_000, crowding=5))
    assert sim["gyration"] < 0.85 * 149


def plain_growth(count, seed):
    """No grid, no return formula: a walker jumps by its distance to the nearest of all discs."""
    chance, discs = random.Random(seed), np.zeros(count, complex)

    def around():
        return np.exp(1j * math.tau * chance.random())

    for row in range(1, count):
        rim = np.abs(discs[:row]).max() + 2
        walker = rim * around()
        while not discs[row]:
            facing = around()
            offset = (discs[:row] - walker) / facing
            free = np.abs(offset).min() - 1
            ahead = (
                offset[(offset.real > 0) & (np.abs(offset.imag) < 1)] if free < 1 else offset[:0]
            )
            travel = (ahead.real - np.sqrt(1 - ahead.imag**2)).min(initial=2)
            if travel <= 1:
                discs[row] = walker + travel * facing
            walker += max(free, 1) * facing
            if abs(walker) > 30 * rim:
                walker = rim * around()
    return discs


@pytest.mark.parametrize(
    ("backend", "discs", "seeds"),
    [("gpu", 100, 32), pytest.param("cpu", 200, 32, marks=pytest.mark.long)],
)
def test_brownian_growth_matches_plain_growth(backend, discs, seeds):
    plain = [plain_growth(discs, seed).std() for seed in range(seeds)]
    runs = grown("dla/coral", seeds, radius=100, max_discs=discs, backend=backend)
    ours = mean_of("gyration", (sim.measure()["gyration"] for sim in runs))
    three_errors = 3 * np.std(plain) * (2 / seeds) ** 0.5
    assert ours == pytest.approx(mean_of("plain", plain), abs=three_errors)
