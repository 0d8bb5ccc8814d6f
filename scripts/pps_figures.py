"""Makes the PPS paper's two figures in docs/images: `python scripts/pps_figures.py [FOLDER]`.

FOLDER keeps the sweep's table, so that an interrupted map goes on where it stopped.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import gpusim
from gpusim.jobs.plots.figure import ACCENT, INK, add_title, saved_figure
from gpusim.jobs.plots.measures import plot_sweep
from gpusim.jobs.sweeps import complete
from gpusim.jobs.sweeps.plan import Plan
from gpusim.jobs.sweeps.results import SweepResults

IMAGES = Path(__file__).parent.parent / "docs" / "images"
SEEDS = range(1, 6)
STEPS = range(0, 25_001, 250)
SMALL_WORLD = {"count": 1200, "width": 100, "height": 100}


def history(seed: int) -> list[dict[str, float]]:
    with gpusim.Simulation("pps/paper", seed=seed) as sim:
        measured = []
        for step in STEPS:
            sim.step(step - sim.steps)
            measured.append(sim.measure())
    return measured


def population() -> None:
    histories = [history(seed) for seed in SEEDS]
    with saved_figure(IMAGES / "pps-population.png", (8, 4.8)) as figure:
        add_title(figure, "Population of pps/paper", f"{len(SEEDS)} seeds and their median")
        panel = figure.add_subplot(xlabel="step", ylabel="population", xmargin=0)
        for measure, color in (("cells", INK), ("spores", ACCENT)):
            values = np.array([[row[measure] for row in rows] for rows in histories])
            panel.plot(STEPS, values.T, color=color, alpha=0.3, linewidth=0.8)
            panel.plot(STEPS, np.median(values, axis=0), color=color, linewidth=2, label=measure)
        panel.set_ylim(bottom=0)
        panel.xaxis.set_major_formatter("{x:,.0f}")
        panel.grid(alpha=0.25)
        panel.legend(fontsize="medium")


def dhi_map(folder: Path) -> None:
    vary = {"alpha": "-180:180:3", "beta": "-60:60:1"}
    plan = Plan.make("pps/paper", vary, steps=500, params=SMALL_WORLD)
    results = SweepResults(plan, folder / "pps-dhi.csv")
    list(complete(results, scheduler=None))
    plot_sweep(plan, results.rows(), IMAGES / "pps-dhi.png", ["dhi"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        dhi_map(Path(sys.argv[1] if sys.argv[1:] else scratch))
    population()
