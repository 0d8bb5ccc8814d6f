"""The figures of Schmickl, Stefanec and Crailsheim (2016), each as the median of five seeds."""

import statistics

import pytest

import gpusim


@pytest.mark.long
def test_population_levels_off_between_45_and_60_cells():
    earlier, last = [], []
    for seed in range(1, 6):
        with gpusim.Simulation("pps/paper", seed=seed) as sim:
            for steps, cells in ((20_000, earlier), (5_000, last)):
                sim.step(steps)
                cells.append(sim.measure()["cells"])
    for step, cells in ((20_000, earlier), (25_000, last)):
        by_seed = [round(count, 1) for count in cells]
        print(f"\ncells at step {step:,}: median {statistics.median(cells):.1f} of {by_seed}")
    assert 45 <= statistics.median(earlier) <= 60
    assert 45 <= statistics.median(last) <= 60


@pytest.mark.parametrize("backend", ["gpu", pytest.param("cpu", marks=pytest.mark.long)])
def test_dhi_at_the_papers_point(backend):
    world = {"count": 1200, "width": 100, "height": 100}
    rows = gpusim.sweep("pps/paper", {}, steps=500, seeds=5, backend=backend, **world)
    dhi = [row["dhi"] for row in rows]
    print(f"\ndhi at step 500 on the {backend}: median {statistics.median(dhi)} of {dhi}")
    assert 0.23 <= statistics.median(dhi) <= 0.27
