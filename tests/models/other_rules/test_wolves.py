"""Against a plain program that feeds the animals one at a time."""

import random
from collections import defaultdict

import numpy as np
import pytest
from scipy import stats

import gpusim

HOPS = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
# Of a world of 100 x 100, from a float64 program: the mean and the deviation of 60 seeds.
COMPUTED = {
    10: [(3376, 112), (1438, 49)],
    25: [(855, 83), (4186, 137)],
    50: [(1555, 170), (1126, 168)],
    100: [(1284, 190), (1833, 227)],
}


def one_at_a_time(seed, side, count, steps):
    """Give the sheep and the wolves after each step."""
    rng, wait = random.Random(seed), np.random.default_rng(seed).integers(0, 11, (side, side))
    animals = [
        [(rng.randrange(side), rng.randrange(side)), rng.random() < 1 / 3, 10] for _ in range(count)
    ]
    for _ in range(steps):
        rng.shuffle(animals)
        sheep_on = defaultdict(list)
        for animal in animals:
            (x, y), (across, down) = animal[0], rng.choice(HOPS)
            animal[0], animal[2] = ((x + across) % side, (y + down) % side), animal[2] - 1
            sheep_on[animal[0]] += [] if animal[1] else [animal]
        for animal in animals:
            if animal[1] and sheep_on[animal[0]]:
                sheep_on[animal[0]].pop(0)[2], animal[2] = -np.inf, animal[2] + 13
            elif not animal[1] and not wait[animal[0]]:
                wait[animal[0]], animal[2] = 11, animal[2] + 5
        animals = [animal for animal in animals if animal[2] >= 0]
        for animal in [a for a in animals if rng.random() < (0.2 if a[1] else 0.4)]:
            animal[2] /= 2
            animals.append(list(animal))
        wait = np.maximum(wait - 1, 0)
        wolves = sum(animal[1] for animal in animals)
        yield len(animals) - wolves, wolves


def populations(steps, every, **world):
    """As (seed, sample, kind)."""
    rows = gpusim.sweep("wolves/small", {}, seeds=40, steps=steps, every=every, **world)
    rows = sorted((row for row in rows if row["step"]), key=lambda row: (row["seed"], row["step"]))
    return np.reshape([(row["sheep"], row["wolves"]) for row in rows], (40, -1, 2))


@pytest.mark.parametrize(
    ("side", "count"), [(40, 240), pytest.param(100, 1500, marks=pytest.mark.long)]
)
def test_the_populations_are_those_of_taking_turns(side, count):
    ours = populations(50, 10, width=side, height=side, count=count)
    plain = np.array([list(one_at_a_time(seed, side, count, 50))[9::10] for seed in range(40)])
    errors = stats.ttest_ind(ours, plain).statistic
    print(f"\nlargest difference: {np.abs(errors).max():.2f} standard errors")
    assert np.abs(errors).max() < 3.3


@pytest.mark.long
def test_the_populations_are_the_computed_ones():
    ours = populations(100, 5)
    for step, kinds in COMPUTED.items():
        found, (mean, deviation) = ours[:, step // 5 - 1].mean(axis=0), np.transpose(kinds)
        print(f"\nstep {step}: {found}")
        assert (np.abs(found - mean) < 3.3 * deviation * np.sqrt(1 / 40 + 1 / 60)).all()


def test_sheep_eaten_equal_wolves_fed_in_every_step(backend):
    world = {"count": 900, "width": 12, "height": 12, "wolf_births": 0, "sheep_births": 0}
    sim = gpusim.Simulation(
        "wolves/small", state={"energy": np.full(900, 99.0)}, backend=backend, **world
    )
    for _ in range(3):
        before = sim.state
        sim.step()
        wolf = sim.state["wolf"]
        fed = np.sum(sim.state["energy"][wolf] > before["energy"][before["wolf"]])
        assert fed == np.sum(~before["wolf"]) - np.sum(~wolf) > 0


def test_both_populations_share_the_plot():
    assert gpusim.Simulation("wolves").run.preset.model.teaching.plotted_together == (
        "sheep",
        "wolves",
    )
