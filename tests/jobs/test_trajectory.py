"""`gpusim run --trajectory` and `--plot`."""

import os
import signal
import sys
from pathlib import Path

import gsd.hoomd
import numpy as np
import pandas as pd
import pytest

import gpusim
from gpusim.models import MODELS
from tests.experiments import FLYAWAY, SET_SMALL, python_process, wait_until
from tests.helpers import contract_of
from tests.platforms import needs_signals


def frames_of(path):
    with gsd.hoomd.open(path) as file:
        return list(file)


@pytest.mark.parametrize("name", MODELS)
def test_both_formats_hold_the_runs_positions_and_steps(cli, name):
    source, params = contract_of(name).SMALL
    settings = [f"--set={key}={value}" for key, value in params.items()]
    for path in "out.gsd", "out.csv":
        assert (
            cli("run", source, *settings, "--steps", 25, "--every", 10, "--trajectory", path).status
            == 0
        )
    frames, table = frames_of("out.gsd"), pd.read_csv("out.csv", float_precision="round_trip")
    assert [frame.configuration.step for frame in frames] == [0, 10, 20, 25]
    sim = gpusim.Simulation(source, **params)
    sides = np.array([getattr(sim.params, side, 0) for side in ("width", "height", "depth")])
    for frame in frames:
        sim.seek(step := int(frame.configuration.step))
        columns, box = sim.table(), frame.configuration.box[:3]
        for column, values in columns.items():
            np.testing.assert_array_equal(
                table[column][table["step"] == step].astype(values.dtype), values
            )
        position = np.column_stack([columns.get(axis, 0 * columns["x"]) for axis in "xyz"])
        centered = position + np.array([0.5, 0.5, 0]) * ("position" not in sim.state) - sides / 2
        np.testing.assert_allclose(frame.particles.position, centered, rtol=1e-6, atol=1e-12)
        assert (np.abs(frame.particles.position) <= box / 2).all()
        assert (
            frame.log["time"] == [sim.time] and len(frame.log["particles/id"]) == frame.particles.N
        )


def test_gsd_has_ids_types_masses_and_velocities(cli):
    cli("run", "gravity/planets", "--steps", 1, "--trajectory", "planets.gsd")
    particles, start = frames_of("planets.gsd")[0].particles, gpusim.Simulation("gravity/planets")
    assert [particles.types[kind] for kind in particles.typeid] == start.table()["name"].tolist()
    np.testing.assert_allclose(particles.mass, start.state["mass"], rtol=1e-6)
    np.testing.assert_allclose(particles.velocity, start.state["velocity"], rtol=1e-6)

    cli("run", "particle-life/balanced", "--steps", 1, "--trajectory", "life.gsd")
    frame, start = frames_of("life.gsd")[1], gpusim.Simulation("particle-life/balanced")
    assert (frame.particles.typeid == start.state["species"]).all()
    assert frame.configuration.dimensions == 2
    assert frame.configuration.box[:3].tolist() == [start.params.width, start.params.height, 0]


@pytest.mark.filterwarnings("ignore:the given state")
def test_ids_follow_bodies_that_merge(cli):
    Path("three.csv").write_text("x,y,mass\n0,0,1\n0.1,0,2\n9,0,1\n")
    merging = "gravity/sandbox", "--state", "three.csv", "--set", "merge_radius=2", "--steps", 1
    assert cli("run", *merging, "--trajectory", "out.gsd").status == 0
    assert [f.log["particles/id"].tolist() for f in frames_of("out.gsd")] == [[0, 1, 2], [1, 2]]


@pytest.mark.parametrize("name", ["out.gsd", "out.csv"])
@needs_signals
def test_a_kill_leaves_whole_frames(tmp_path, name):
    path, command = (
        tmp_path / name,
        ("run", "pps/paper", *SET_SMALL, "--steps", 10**9, "--every", 1),
    )
    with python_process("gpusim", *command, "--trajectory", name, cwd=tmp_path) as process:
        wait_until(lambda: path.exists() and path.stat().st_size > 100_000)
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)  # it stops between two calls to the system
        process.kill()
    if name == "out.gsd":
        counts = {frame.configuration.step: frame.particles.N for frame in frames_of(path)}
    else:
        counts = pd.read_csv(path).dropna().groupby("step").size().to_dict()
    assert len(counts) > 5 and counts == dict.fromkeys(range(len(counts)), 120)


def test_a_run_that_blows_up_keeps_its_frames_and_an_earlier_file(cli):
    Path("flyaway.toml").write_text(FLYAWAY)
    command = "run", "flyaway.toml", "--set", "dt=3e4", "--every", 1, "--trajectory", "out.gsd"
    assert cli(*command, "--steps", 9, "--plot", "out.png").status == 1
    assert len(frames_of("out.gsd")) == 4 and Path("out.png").exists()
    before = Path("out.gsd").read_bytes()
    assert cli(*command, "--steps", 9, "--overwrite").status == 1
    assert Path("out.gsd").read_bytes() == before


def test_the_plot_has_a_panel_for_each_measure(cli):
    assert cli("run", "gravity/figure-eight", "--steps", 500, "--plot", "out.svg").status == 0
    assert all(f">{name}<" in Path("out.svg").read_text() for name in MODELS["gravity"].measures)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--trajectory out.xyz", ".gsd or .csv"),
        ("--trajectory old.csv", "--overwrite"),
        ("--trajectory a.csv --measures a.csv", "a file each"),
        ("--trajectory a.gsd", '".[trajectory]"'),
        ("--plot a.bmp", ".png"),
    ],
)
def test_bad_outputs_are_refused_before_the_run(cli, monkeypatch, arguments, cause):
    monkeypatch.setitem(sys.modules, "gsd", None)
    Path("old.csv").touch()
    refused = cli("run", "pps/paper", "--steps", 10**9, *arguments.split())
    assert refused.status == 2 and cause in refused.err
    assert [path.name for path in Path().iterdir()] == ["old.csv"]


def test_both_formats_get_the_same_permissions(cli):
    paths = Path("out.gsd"), Path("out.csv")
    usual = os.umask(0o022)
    try:
        for path in paths:
            assert (
                cli("run", "pps/paper", *SET_SMALL, "--steps", 1, "--trajectory", path).status == 0
            )
    finally:
        os.umask(usual)
    assert paths[0].stat().st_mode == paths[1].stat().st_mode
