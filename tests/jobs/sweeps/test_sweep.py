import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import gpusim
from gpusim.files.preset_file import preset_from_document
from gpusim.jobs.sweeps.runner import Runner
from gpusim.models import MODELS
from tests.experiments import FLYAWAY, SET_SMALL, SMALL, python_process, read_numbers, read_rows
from tests.helpers import contract_of

SWEEP = "sweep", "pps/paper", *SET_SMALL, "--steps", 10, "-o", "out.csv"


def measured(source, steps, **keywords):
    with gpusim.Simulation(source, **keywords) as sim:
        sim.step(steps)
        return sim.measure()


def test_rows_are_the_grid_times_the_seeds(backend):
    vary, fixed = {"alpha": [180, 90], "beta": [17, -9]}, {"backend": backend, **SMALL}
    assert gpusim.sweep("pps/paper", vary, steps=12, seeds=2, seed=5, **fixed) == [
        (run := {"alpha": alpha, "beta": beta, "seed": seed})
        | measured("pps/paper", 12, **run, **fixed)
        for alpha in (180, 90)
        for beta in (17, -9)
        for seed in (5, 6)
    ]


def test_command_writes_what_python_returns(cli):
    assert cli(*SWEEP, "--vary", "beta=-10:10:10", "--seeds", 2)[:2] == (0, "")
    rows = gpusim.sweep("pps/paper", {"beta": [-10, 0, 10]}, steps=10, seeds=2, **SMALL)
    assert read_numbers("out.csv") == rows
    assert Path("out.csv").read_text().startswith("beta,seed,cells,spores,dhi\n-10,1,")


@pytest.mark.parametrize("name", MODELS)
def test_every_model_sweeps_and_resumes(name, tmp_path):
    contract = contract_of(name)
    source, params = contract.SMALL
    vary = {key: [value] for key, value in contract.LIVE_CHANGES[0].items()}
    fixed = {key: value for key, value in params.items() if key not in vary}
    expected = measured(source, 5, **(params | contract.LIVE_CHANGES[0]))
    for _ in range(2):
        (row,) = gpusim.sweep(source, vary, steps=5, path=tmp_path / "out.csv", **fixed)
        assert {key: row[key] for key in expected} == pytest.approx(expected, 0, 0, nan_ok=True)
    assert len(read_rows(tmp_path / "out.csv")) == 1


def test_row_opens_with_set_and_seed(cli):
    vary = "--vary", "min_radius_range=0 12.5,10 30", "--vary", "flat_force=yes,no"
    shared = "particle-life/balanced", "--set", "count=60", "--steps", 8
    assert cli("sweep", *shared, *vary, "--seeds", 2, "-o", "out.csv").status == 0
    row = read_rows("out.csv")[1]
    settings = [f"--set={name}={row.pop(name)}" for name in ("min_radius_range", "flat_force")]
    again = cli("run", *shared, *settings, "--seed", row.pop("seed"))
    assert again.out.splitlines()[1] == ",".join(["8", *row.values()])


def test_sidecar_holds_the_preset_release_and_device(cli):
    cli(*SWEEP, "--vary", "beta=1,2", "--seeds", 2, "--seed", 7)
    stored = json.loads(Path("out.sweep.json").read_text())
    sim = gpusim.Simulation("pps/paper", seed=7, **SMALL)
    preset = preset_from_document("stored", stored["preset"])
    assert (preset.params, preset.look, preset.seed) == (sim.params, sim.look, 7)
    assert (stored["release"], stored["devices"]) == (
        gpusim.__version__,
        [sim.run.backend.device_name],
    )
    assert (stored["vary"], stored["seeds"], stored["steps"]) == ({"beta": [1, 2]}, [7, 8], 10)


def test_snapshot_is_a_common_past_for_live_parameters(tmp_path):
    sim, path = gpusim.Simulation("pps/paper", **SMALL), tmp_path / "past.npz"
    sim.step(20)
    sim.save(path)
    (row,) = gpusim.sweep(path, {"beta": [3]}, steps=9)
    assert row == {"beta": 3, "seed": 1} | measured(path, 9, beta=3)
    with pytest.raises(gpusim.GpusimError, match="seed sets the starting state"):
        gpusim.sweep(path, {"beta": [3]}, steps=9, seeds=2)
    with pytest.raises(gpusim.GpusimError, match="count sets the starting state"):
        gpusim.sweep(path, {"count": [120, 130]}, steps=9)


@pytest.mark.filterwarnings("ignore:all values of width")
def test_pattern_file_is_read_under_each_runs_parameters(tmp_path):
    path = tmp_path / "blinker.rle"
    path.write_text("x = 3, y = 1\n3o!")
    rows = gpusim.sweep(path, {"rule": ["23/3", "b2/s"], "width": [9, 40]}, steps=1)
    assert [(row["rule"], row["population"]) for row in rows] == [
        *[("B3/S23", 3)] * 2,
        *[("B2/S", 4)] * 2,
    ]


def test_failed_run_is_reported_and_the_rest_go_on(cli):
    Path("flyaway.toml").write_text(FLYAWAY)
    command = "sweep", "flyaway.toml", "--vary", "dt=1e-9,1e6,2e-9", "--steps", 3, "-o", "out.csv"
    for _ in range(2):  # the second time it is tried again
        failed = cli(*command, "--plot", "out.png")
        assert failed.status == 1
        assert "dt=1000000, seed=1 failed: the run stopped being finite" in failed.err
        assert "1 of 3 runs failed" in failed.err
        assert [row["dt"] for row in read_numbers("out.csv")] == [1e-9, 2e-9]
    assert Path("out.png").exists()
    with pytest.warns(UserWarning, match="dt=1000000, seed=1 failed"):
        assert len(gpusim.sweep("flyaway.toml", {"dt": [1e6, 1e-9]}, steps=3)) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--vary alpha", "NAME=FROM:TO:STEP"),
        ("--vary seed=1,2", "--seeds"),
        ("--vary alpha=1 --vary Alpha=2", "varied twice"),
        ("--vary count=1,2", "both set and varied"),
        ("--vary alpha=1,1000", "between"),
        ("--vary alpha=1 --seeds 10000000000", "limit"),
        (f"--vary alpha=1 --seeds 2 --seed {2**63 - 1}", "seed"),
        ("--vary alpha=1 --backend tpu", "backend"),
        ("--vary alpha=1 --device 99", "no device 99"),
        ("--vary alpha=1 --plot out.bmp", ".png"),
        ("--vary alpha=1 --plot old.png", "--overwrite"),
        ("--vary alpha=1,2 --vary beta=1,2 --vary speed=1,2 --plot new.png", "one or two"),
        ("--vary alpha=1 --contact-sheet", "--plot sheet.png"),
        ("--vary alpha=1,2 --vary beta=1:65:1 --plot new.png --contact-sheet", "room for 64"),
        ("--vary alpha=1 -o out.xlsx", ".csv"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(cli, arguments, cause):
    Path("old.png").touch()
    refused = cli(*SWEEP, *arguments.split())
    assert refused.status == 2 and cause in refused.err
    assert [path.name for path in Path().iterdir()] == ["old.png"]


@pytest.mark.parametrize(
    ("library", "option", "extra"),
    [("matplotlib", "--plot=out.png", "plot"), ("distributed", "--scheduler=", "cluster")],
)
def test_missing_extra_says_what_to_install(cli, monkeypatch, library, option, extra):
    monkeypatch.setitem(sys.modules, library, None)
    refused = cli(*SWEEP, "--vary", "alpha=1", option)
    assert refused.status == 2 and f'pip install ".[{extra}]"' in refused.err
    assert not Path("out.csv").exists()


def test_a_parameter_that_the_source_overrules_is_pointed_out(recwarn):
    vary, board = {"density": [0.2, 0.5]}, {"width": 32, "height": 32}
    gpusim.sweep("life/soup", vary, steps=2, seeds=2, **board)
    assert not recwarn
    with pytest.warns(UserWarning, match="all values of density gave the same"):
        gpusim.sweep("life/acorn", vary, steps=2, seeds=2, **board)


def test_runs_that_can_end_say_whether_they_did(table, runs_done, recwarn):
    def finished(sizes, path=None):
        rows = gpusim.sweep("dla", {"max_discs": sizes}, steps=40, path=path, backend="cpu")
        return [row["finished"] for row in rows]

    assert finished([2, 3]) == [1, 1] and not recwarn
    for _ in range(2):
        with pytest.warns(UserWarning, match="growth had ended in 1 of the runs and not in 1"):
            assert finished([2, 50_000], table) == [1, 0]
    assert [list(row.items())[-1] for row in read_rows(table)] == [
        ("finished", "1"),
        ("finished", "0"),
    ]
    table.write_text(table.read_text().replace(",1\n", ",TRUE\n").replace(",0\n", ",FALSE\n"))
    assert finished([2, 50_000], table) == [1, 0] and len(runs_done) == 4


@pytest.mark.parametrize(
    "second", ["-o out.csv", "-o out.csv --overwrite", "-o other.csv --plot out.svg --overwrite"]
)
def test_second_sweep_to_the_same_file_is_refused(cli, monkeypatch, second):
    command, statuses, together = (*SWEEP, "--vary", "beta=1,2"), [], Runner.together

    def start_another_sweep(runner, members):
        if members[0].run["beta"] == 2:
            with python_process("gpusim", *command, *second.split(), cwd=Path.cwd()) as process:
                assert "another run is writing it" in process.communicate(timeout=60)[1]
            statuses.append(process.returncode)
        return together(runner, members)

    monkeypatch.setattr(Runner, "together", start_another_sweep)
    monkeypatch.setattr("gpusim.jobs.sweeps.runner.MAX_WORLDS", 1)
    assert cli(*command, "--plot", "out.svg").status == 0 and statuses == [2]
    assert [row["beta"] for row in read_numbers("out.csv")] == [1, 2]
    assert {path.name for path in Path().iterdir()} == {"out.csv", "out.sweep.json", "out.svg"}


def test_sweep_in_python_holds_its_table_from_the_first_run(table, monkeypatch):
    def sweep():
        return gpusim.sweep("pps/paper", {"beta": [1]}, steps=1, path=table, **SMALL)

    def start_another_sweep(runner, members):
        monkeypatch.undo()
        with ThreadPoolExecutor() as pool, pytest.raises(gpusim.GpusimError, match="another run"):
            pool.submit(sweep).result()
        return runner.together(members)

    monkeypatch.setattr(Runner, "together", start_another_sweep)
    assert sweep() == read_numbers(table)
