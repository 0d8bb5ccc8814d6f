from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

import gpusim
from gpusim.jobs.plots.backends import free_differences
from gpusim.jobs.plots.measures import plot_sweep
from gpusim.jobs.sweeps.plan import Plan
from tests.experiments import SET_SMALL, SMALL
from tests.helpers import contract_of
from tests.rules.models import write_flock


@pytest.fixture
def figures(monkeypatch):
    """Collects the figures in place of drawing them."""
    saved = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: saved.append(figure))
    return saved


def dhi_panel(figures, folder, vary, dhi):
    plan = Plan.make("pps", vary, steps=1, seeds=3, params={})
    rows = [run | {"dhi": dhi(**run)} for run in plan.runs()]
    plot_sweep(plan, rows, folder / "plot.png", ["dhi"])
    return figures[0].axes[0]


def test_curve_is_the_median_within_the_range_of_the_seeds(figures, tmp_path):
    panel = dhi_panel(figures, tmp_path, {"beta": [20, 10]}, lambda beta, seed: beta + seed**2)
    assert panel.lines[0].get_xydata().tolist() == [[10, 14], [20, 24]]
    corners = {tuple(point) for point in panel.collections[0].get_paths()[0].vertices}
    assert corners == {(10, 11), (10, 19), (20, 21), (20, 29)}
    assert (panel.get_xlabel(), panel.get_ylabel()) == ("beta (degrees)", "dhi")


def test_map_has_the_first_parameter_across_and_leaves_gaps_blank(figures, tmp_path):
    def dhi(alpha, boundary, seed):
        return np.nan if alpha == 5 else alpha + seed**2 + 100 * (boundary == "open")

    vary = {"alpha": [30, 0, 5], "speed": [1], "boundary": ["wrap", "open"]}
    panel = dhi_panel(figures, tmp_path, vary, lambda speed, **run: dhi(**run))
    assert panel.collections[0].get_array().tolist() == [[4, None, 34], [104, None, 134]]
    assert [label.get_text() for label in panel.get_xticklabels()] == ["0", "5", "30"]
    assert [label.get_text() for label in panel.get_yticklabels()] == ["wrap", "open"]


def test_users_title_stays_text(cli):
    title = r"$5 or $\nonsense{ & <b>50%</b>"
    Path("mine.toml").write_text(f"model = 'pps'\ntitle = '{title}'")
    command = "sweep", "mine.toml", *SET_SMALL, "--vary", "start=random,point", "--steps", 2
    assert cli(*command, "-o", "out.csv", "--plot", "out.svg").status == 0
    texts = ElementTree.parse("out.svg").getroot().itertext()
    assert f"{title}, count 120, width 30, height 30" in texts


@pytest.mark.parametrize("more", [(), ("--vary", "speed=0.1,0.2")])
def test_the_name_of_a_users_measure_stays_text(cli, more):
    name = r"$\nonsense{$"
    write_flock(Path("flock.py"), '"order"', repr(name))
    command = "sweep", "flock.py", "--vary", "noise=1,2", *more, "--steps", 1
    assert cli(*command, "-o", "out.csv", "--plot", "out.svg").status == 0
    assert name in ElementTree.parse("out.svg").getroot().itertext()


def test_finished_sweep_gets_its_plot_afterward(cli):
    command = "sweep", "life", "--vary", "density=0.1,0.5", "--steps", 2, "-o", "out.csv"
    assert cli(*command).status == 0
    assert cli(*command, "--plot", "out.png").status == 0
    assert np.ptp(Image.open("out.png").convert("L")) > 200


def test_comparison_shows_both_pictures_and_the_reported_errors(cli, figures):
    assert cli("compare", "pps/paper", *SET_SMALL, "--steps", 6, "--plot", "out.png").status == 0
    sim = gpusim.Simulation("pps/paper", **SMALL)
    errors = [step.error for step in gpusim.compare(sim, steps=6).by_step]
    gpu, reference, error_panel, _ = figures[0].axes
    assert error_panel.lines[0].get_ydata().tolist() == errors
    for panel, run in ((reference, sim.copy("cpu")), (gpu, sim)):
        run.step(6)
        image = panel.images[0].get_array()
        np.testing.assert_array_equal(image, run.render(image.shape[1::-1]))
    refused = cli("compare", "pps/paper", "--plot", "out.png")
    assert refused.status == 2 and "--overwrite" in refused.err and not refused.out


def test_failed_comparison_is_drawn_too(cli, break_shader):
    break_shader(*contract_of("pps").WRONG_SHADERS[0])
    assert cli("compare", "pps/paper", *SET_SMALL, "--plot", "out.svg").status == 1
    assert "FAIL" in Path("out.svg").read_text()


def test_chaotic_free_runs_part_and_exact_ones_never_do():
    pps = gpusim.Simulation("pps/paper", count=300, width=50, height=50)
    gaps = free_differences(pps, pps.copy("cpu"), 200)["position"]
    assert 0 < gaps[0] < 1e-6 and gaps[-1] > 0.01
    life = gpusim.Simulation("life", width=40, height=30)
    assert free_differences(life, life.copy("cpu"), 10) == {"cells": [0] * 10}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "vary", [{"radius": [1, 10, 100]}, {"start": ["random", "point"]}, {"alpha": [1], "beta": [1]}]
)
def test_measure_that_is_nan_in_every_run_gets_a_panel_that_says_so(tmp_path, vary):
    plan = Plan.make("pps", vary, steps=1, params={})
    plot_sweep(plan, [run | {"dhi": np.nan} for run in plan.runs()], tmp_path / "a.svg", ["dhi"])
    assert "no run has a value of dhi" in (tmp_path / "a.svg").read_text()


def test_curve_leaves_out_nan_and_still_shows_a_lone_point_on_the_whole_range(figures, tmp_path):
    def dhi(beta, seed):
        return seed if beta == 40 and seed > 1 else np.nan

    panel = dhi_panel(figures, tmp_path, {"beta": range(70)}, dhi)
    assert panel.lines[0].get_ydata()[40] == 2.5 and panel.lines[0].get_marker() == "o"
    assert panel.get_xlim()[0] <= 0 and panel.get_xlim()[1] >= 69
