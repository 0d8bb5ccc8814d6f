import json
import tomllib
from pathlib import Path

import pytest
from PIL import Image

import gpusim
from gpusim import bench
from gpusim.bench import Timing, size_at_frame_rate, time_workload
from gpusim.model import Workload
from gpusim.models import MODELS
from tests.helpers import contract_of


def test_list_names_every_preset(cli):
    assert [line.split()[0] for line in cli("list").out.splitlines()] == gpusim.presets()


def test_show_applies_overrides(cli):
    settings = ["--set", "Beta = -2.5", "--set", "count=1e3", "--set", "look.center=3,4"]
    shown = tomllib.loads(cli("show", "pps", "--seed", 8, *settings).out)
    assert (shown["seed"], shown["params"]["beta"], shown["params"]["count"]) == (8, -2.5, 1000)
    assert shown["look"]["center"] == [3, 4]


def test_record_counts_seconds_and_needs_leave_to_overwrite(cli):
    command = [
        "record",
        "pps/classic",
        "-o",
        "out",
        "--seconds",
        0.5,
        "--fps",
        6,
        "--size",
        "48X32",
    ]
    assert cli(*command)[:2] == (0, "")
    assert [Image.open(path).size for path in Path("out").iterdir()] == [(48, 32)] * 3
    assert cli(*command).status == 2
    assert cli(*command, "--overwrite").status == 0


def test_compare_without_a_source_passes_for_every_model(cli):
    outcome = cli("compare", "--steps", 1, "--json")
    assert outcome.status == 0
    assert [report["source"].split("/")[0] for report in json.loads(outcome.out)] == list(MODELS)


def test_compare_fails_with_status_1_for_a_wrong_shader(cli, break_shader):
    break_shader(*contract_of("pps").WRONG_SHADERS[0])
    outcome = cli("compare", "pps/classic")
    assert outcome.status == 1 and outcome.out.startswith("FAIL")


def test_doctor_names_the_device(cli, device):
    outcome = cli("doctor")
    assert outcome.status == 0 and device.name in outcome.out and "agrees" in outcome.out


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("show pps/cels", "did you mean 'pps/cells'"),
        ("show amoeba", "did you mean 'pps/amoeba'"),
        ("show missing.toml", "missing.toml: No such file"),
        ("show notes.txt", "file type"),
        ("show pps --set bta=1", "did you mean 'beta'"),
        ("show pps --set beta", "NAME=VALUE"),
        ("show pps --set beta=1,5", "decimal point"),
        ("show pps --set look.fad=1", "did you mean 'fade'"),
        ("show pps --set seed=1", "--seed"),
        ("show pps --seed -1", "seed = -1"),
        ("compare pps --set count=10000000000", "between"),
        ("compare pps --backend gpuu", "did you mean 'gpu'"),
        ("compare pps --device 99", "no device 99"),
        ("record pps -o nowhere/a.mp4", "cannot write in the folder nowhere"),
        ("record pps -o a.avi", ".mp4"),
        ("record pps -o a.mp4 --size big", "WIDTHxHEIGHT"),
        ("record pps -o a.mp4 --frames 1 --seconds 1", "not both"),
        ("record pps -o a.mp4 --seconds nan", "--seconds"),
        ("bench pp", "did you mean 'pps'"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(cli, command, cause):
    status, out, err = cli(*command.split())
    assert (status, out) == (2, "")
    assert cause in err and len(err.splitlines()) == 1
    assert not any(Path().iterdir())


def test_bench_notices_that_what_it_timed_is_wrong(monkeypatch, break_shader):
    monkeypatch.setattr(bench, "TIMED_SECONDS", 0)
    workload = Workload("small", "pps/classic", (300, 400), lambda count: {"count": count}, 2)
    assert [timing.correct for timing in time_workload(workload, None, 1e9)] == [True, True]
    break_shader(*contract_of("pps").WRONG_SHADERS[0])
    assert [timing.correct for timing in time_workload(workload, None, 0)] == [False]


def test_size_at_frame_rate_interpolates_a_power_law():
    quadratic = [Timing(size, (size / 3000) ** 2 / 60, True) for size in (100, 1000, 10_000)]
    assert size_at_frame_rate(quadratic) == (3000, True)
    assert size_at_frame_rate(quadratic[:2]) == (1000, False)
