import signal
from pathlib import Path

import pytest

import gpusim
from gpusim.jobs.data_run import Outputs, run
from gpusim.models import MODELS
from tests.experiments import (
    FLYAWAY,
    SET_SMALL,
    SMALL,
    line_count,
    python_process,
    read_numbers,
    wait_until,
)
from tests.helpers import assert_same_state, contract_of
from tests.platforms import needs_egl, needs_signals

RUN = "run", "pps/paper", *SET_SMALL


def stepped(steps, **options):
    sim = gpusim.Simulation("pps/paper", **SMALL, **options)
    sim.step(steps)
    return sim


def test_table_has_the_start_each_interval_and_the_end(cli, backend):
    done = cli(*RUN, "--steps", 25, "--every", 10, "--measures", "m.csv", "--backend", backend)
    assert done.status == 0
    assert read_numbers("m.csv") == [
        {"step": step, **stepped(step, backend=backend).measure()} for step in (0, 10, 20, 25)
    ]
    header, *_, last = Path("m.csv").read_text().splitlines()
    assert done.out.splitlines() == [header, last]


@pytest.mark.parametrize(("steps", "expected"), [(0, [0]), (20, [0, 10, 20])])
def test_no_step_has_two_rows(cli, steps, expected):
    cli(*RUN, "--steps", steps, "--every", 10, "--measures", "m.csv")
    assert [row["step"] for row in read_numbers("m.csv")] == expected


@pytest.mark.parametrize("name", MODELS)
def test_every_model_goes_on_exactly_from_its_snapshot(cli, name):
    source, params = contract_of(name).SMALL
    whole = gpusim.Simulation(source, **params)
    whole.save("start.npz")
    cli("run", "start.npz", "--steps", 13, "-o", "half.npz")
    cli("run", "half.npz", "--steps", 17, "-o", "end.npz", "--measures", "m.csv", "--every", 10)
    whole.step(30)
    assert_same_state(gpusim.Simulation("end.npz").state, whole.state)
    rows = read_numbers("m.csv")
    assert [row["step"] for row in rows] == [13, 20, 30]
    assert rows[-1] == pytest.approx({"step": 30, **whole.measure()}, rel=0, abs=0, nan_ok=True)


def test_without_steps_it_runs_until_growth_ends(cli):
    assert cli("run", "dla/ballistic", "--set", "radius=8", "-o", "end.npz").status == 0
    assert gpusim.Simulation("end.npz").finished


def test_checkpoints_fall_on_their_interval(tmp_path):
    path, saved = tmp_path / "run.npz", set()

    def watch(steps_taken):
        if path.exists():
            saved.add(gpusim.Simulation(path).steps)
        return True

    run(stepped(3), 20, Outputs(path, checkpoint_every=7), watch)
    assert saved == {7, 14, 21}
    assert gpusim.Simulation(path).steps == 23


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@needs_signals
def test_interruption_saves_a_state_that_replays(tmp_path, number):
    arguments = "--steps", 10**9, "-o", "end.npz", "--measures", "m.csv", "--every", 20
    with python_process("gpusim", *RUN, *arguments, cwd=tmp_path) as process:
        wait_until(lambda: line_count(tmp_path / "m.csv") > 2)
        process.send_signal(number)
        _, err = process.communicate(timeout=30)
    saved = gpusim.Simulation(tmp_path / "end.npz")
    assert process.returncode == 128 + number
    assert f"stopped at step {saved.steps}" in err and "Traceback" not in err
    assert read_numbers(tmp_path / "m.csv")[-1]["step"] == saved.steps >= 20
    assert_same_state(saved.state, stepped(saved.steps).state)


@needs_egl
def test_runs_on_the_cpu_with_no_opengl_at_all(tmp_path):
    no_driver = {"__EGL_VENDOR_LIBRARY_FILENAMES": str(tmp_path / "none.json")}
    arguments = "gpusim", *RUN, "--steps", 5, "-o", "end.npz"
    with python_process(*arguments, cwd=tmp_path, **no_driver) as process:
        _, err = process.communicate(timeout=60)
    assert process.returncode == 0
    assert err.count("CPU backend") == 1
    saved = gpusim.Simulation(tmp_path / "end.npz")
    assert_same_state(saved.state, stepped(5, backend="cpu").state)


def test_blow_up_leaves_the_earlier_snapshot(cli):
    Path("flyaway.toml").write_text(FLYAWAY)
    assert cli("run", "flyaway.toml", "--steps", 2, "-o", "run.npz").status == 0
    good = Path("run.npz").read_bytes()
    again = "run", "run.npz", "-o", "run.npz", "--overwrite", "--checkpoint", 1
    failed = cli(*again, "--steps", 9, "--set", "dt=1e6")
    assert failed.status == 1 and "finite" in failed.err
    assert Path("run.npz").read_bytes() == good


def test_state_that_outgrows_its_limits_leaves_the_last_good_checkpoint(cli):
    start = {"position": [[1e12 - 4500, 0]], "heading": [0]}
    free = {"boundary": "open", "alpha": 0, "speed": 1000}
    gpusim.Simulation("pps", state=start, backend="cpu", **free).save("edge.npz")
    failed = cli("run", "edge.npz", "--steps", 9, "--checkpoint", 2, "-o", "run.npz")
    assert failed.status == 1 and "beyond its limits at step 5" in failed.err
    assert gpusim.Simulation("run.npz").steps == 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--measures new.csv", "never ends"),
        ("--steps 5 --every 2", "--measures"),
        ("--steps 5 --checkpoint 2", "-o END.npz"),
        ("--steps 5 --measures new.csv -o end.toml", ".npz"),
        ("--steps 5 --measures new.csv -o missing/end.npz", "missing"),
        ("--steps 5 -o end.npz/", "folder"),
        ("--steps 5 --measures old.csv", "--overwrite"),
        ("--steps 5 --measures old.csv --overwrite --set beta=x", "beta"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(cli, arguments, cause):
    Path("old.csv").write_text("mine")
    refused = cli(*RUN, *arguments.split())
    assert refused.status == 2 and cause in refused.err
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"old.csv": "mine"}


@pytest.mark.parametrize("output", ["-o end.npz", "--measures m.csv"])
def test_a_second_run_to_an_output_is_refused_for_as_long_as_the_first_lasts(cli, tmp_path, output):
    arguments = "--steps", 10**9, "-o", "end.npz", "--measures", "m.csv", "--every", 20
    with python_process("gpusim", *RUN, *arguments, cwd=tmp_path) as process:
        wait_until(lambda: line_count(tmp_path / "m.csv") > 2)
        refused = cli(*RUN, "--steps", 1, *output.split(), "--overwrite")
        assert refused.status == 2 and "another run is writing" in refused.err
        process.kill()
        process.wait()
    assert cli(*RUN, "--steps", 1, *output.split(), "--overwrite").status == 0


def test_a_run_that_fails_at_its_first_step_leaves_only_the_earlier_table(cli):
    Path("flyaway.toml").write_text(FLYAWAY)
    Path("m.csv").write_text("mine")
    table = "--measures", "m.csv", "--overwrite"
    assert cli("run", "flyaway.toml", "--steps", 9, "--set", "dt=1e6", *table).status == 1
    assert {path.name: path.read_text() for path in Path().glob("*.csv")} == {"m.csv": "mine"}


def test_an_earlier_table_gives_way_only_to_a_finished_run(tmp_path):
    path = tmp_path / "m.csv"
    path.write_text("mine")
    outputs = Outputs(measures=path, measure_every=1)
    with pytest.warns(UserWarning, match="unfinished") as notes:
        run(stepped(0), 9, outputs, lambda steps_taken: steps_taken < 2)
    (partial,) = set(tmp_path.iterdir()) - {path}
    assert path.read_text() == "mine" and str(partial) in str(notes[0].message)
    assert [row["step"] for row in read_numbers(partial)] == [0, 1, 2]

    run(stepped(0), 3, outputs)
    assert [row["step"] for row in read_numbers(path)] == [0, 1, 2, 3]
    assert set(tmp_path.iterdir()) == {path, partial}
