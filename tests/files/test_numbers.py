"""Numbers that may have been typed with a thousands mark, in files and in arguments."""

from pathlib import Path

import pytest

import gpusim
from gpusim.files.preset_file import preset_text
from gpusim.files.sources import open_source
from gpusim.jobs.sweeps.varied import checked_axes
from gpusim.models import MODELS
from tests.experiments import ROOT

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
PPS = MODELS["pps"].params()
MARKED = ["5,000", "5 000", "5'000", "5\u2019000", "5\u00a0000", "5\u202f000", "1.000.000"]
MARKED += ["1,500.5", "1.500,5", "120 500"]


@pytest.fixture
def opened(tmp_path):
    def open_preset(lines, model="gravity"):
        (tmp_path / "mine.toml").write_text(f'model = "{model}"\n{lines}\n', "utf-8")
        return open_source(tmp_path / "mine.toml", params={})[0]

    return open_preset


@pytest.mark.parametrize(
    ("model", "lines", "cause"),
    [
        ("pps", "[params]\ncount = 5.000", "count = 5.000: it seems .* write 5000.* and 5 if"),
        ("pps", "seed = 12.000", "seed = 12.000: .* 12000"),
        ("pps", "Params = {Count = +5.000}", "count = .* 5000"),
        ("pps", "[params]\nwidth = 1.500", "width = 1.500: .*write 1500"),
        ("pps", "[params]\nwidth = 1.024", "write 1024.* 1.0240"),
        ("pps", '[params]\nwidth = "1.500"', "write 1500"),
        ("pps", "[look]\ncenter = [1,200, 50]", "line 3: 1,200 is ambiguous"),
        ("gravity", "[state]\nposition = [[1,500, 0], [2,500, 0]]", "write 1500 if it is one"),
        ("gravity", "[state]\nmass = [\n  1,500,  # sun\n  2,250,\n]", "1,500 is ambiguous"),
    ],
)
def test_doubtful_number_in_a_preset_is_refused(opened, model, lines, cause):
    with pytest.raises(gpusim.GpusimError, match=cause):
        opened(lines, model)


@pytest.mark.parametrize(
    ("model", "lines"),
    [
        ("gravity", "[params]\ndt = 0.005\ng = 6.674\nsoftening = 1.125\ncount = 5_000"),
        ("gravity", "[params]\ng = 1.0000\ncount = 5000.000\ntheta = 1.000\nradius = 1.500e3"),
        ("pps", "[params]\nalpha = 1.125\nbeta = 17.500"),
        ("gravity", "[state]\nposition = [[1.250, 0.375], [-2.000, 7.113]]"),
        ("gravity", "[state]\nposition = [[100,200], [300,400]]\nmass = [1,500]"),
        ("gravity", "[state]\nmass = [5,100,200,50]"),
        ("gravity", 'title = "[1,500, 2] or 5.000"  # [1,500, 2]'),
    ],
)
def test_ordinary_numbers_are_taken(opened, model, lines):
    opened(lines, model)


def test_nothing_that_gpusim_wrote_is_doubtful(tmp_path):
    for source in [*gpusim.presets(), *ROOT.glob("tests/released/*/*.[tn][op][mz]*")]:
        open_source(source, params={})
    state, look = {"position": [[1.125, 1.5], [1, 500]]}, {"center": [1.125, 2.0]}
    preset, _ = open_source("pps", params={"width": 1.024}, look=look, state=state)
    (tmp_path / "saved.toml").write_text(preset_text(preset), "utf-8")
    assert open_source(tmp_path / "saved.toml", params={})[0].params.width == 1.024


@pytest.mark.parametrize("number", MARKED)
def test_number_that_cannot_be_read_is_refused_with_the_advice(opened, number):
    attempts = [
        lambda: opened(f"[params]\nradius = {number}"),
        lambda: opened(f'seed = "{number}"'),
        lambda: PPS.with_values({"width": number}),
        lambda: PPS.with_values({"count": number}),
        lambda: checked_axes(PPS, {"count": f"1:{number}:1"}, seeds=1),
    ]
    for attempt in attempts:
        with pytest.raises(gpusim.GpusimError, match="no separator"):
            attempt()


@pytest.mark.parametrize(
    "lines",
    [
        "[params]\ncount = 1.500",
        "[state]\nmass = [1,000, 5]",
        "[state]\nmass = [\n  7, 12 500,\n]",
        "[state]\nmass = [7, 1'500]",
        "[state]\nmass = [7, 330.000.000]",
    ],
)
def test_marks_in_counts_and_arrays_are_refused_with_the_advice(opened, lines):
    with pytest.raises(gpusim.GpusimError, match="no separator"):
        opened(lines)


def test_other_syntax_error_is_not_blamed_on_a_mark(opened):
    with pytest.raises(gpusim.GpusimError, match="not valid TOML"):
        opened("[state]\nmass = [1,200]]")


@pytest.mark.parametrize(
    ("center", "note"),
    [("1,500 20", "write 1500"), ("1 000,20", "write 1000")],
)
def test_doubtful_pair_in_an_argument_is_refused(center, note):
    with pytest.raises(gpusim.GpusimError, match=f"center = .*{note}"):
        open_source("pps", params={}, look={"center": center})


@pytest.mark.parametrize(
    ("name", "text", "values", "note"),
    [
        ("count", "1.000:3.000:1.000", None, "write 1000"),
        ("width", "1.000,2.500", None, "write 1000"),
        ("count", "500,1,000", None, "1,000 is ambiguous"),
        ("count", "1,000", None, "write 1000"),
        ("count", "1,500, 2,250", None, "write 1500"),
        ("count", "1,200,2,400", None, "write 1200"),
        ("count", "1,500", None, "write 1500"),
        ("count", "1, 500", [1, 500], None),
        ("count", "10,100", [10, 100], None),
        ("count", "50,100,200,400", [50, 100, 200, 400], None),
        ("count", "400,200,100", [400, 200, 100], None),
        ("alpha", "90,180, 0", [90, 180, 0], None),
        ("radius", "0.500,1.000,1.500", [0.5, 1, 1.5], None),
        ("radius", "1.000:1.500:0.250", [1, 1.25, 1.5], None),
    ],
)
def test_varied_values_are_read_or_refused_as_doubtful(name, text, values, note):
    if note is None:
        assert checked_axes(PPS, {name: text}, seeds=1) == {name: values}
        return
    with pytest.raises(gpusim.GpusimError, match=note):
        checked_axes(PPS, {name: text}, seeds=1)


@pytest.mark.parametrize("option", ["--steps", "--seeds", "--seed"])
@pytest.mark.parametrize("number", ["5.000", "5,000", "5 000", "5'000"])
def test_sweep_option_with_a_mark_is_refused_with_the_advice(cli, option, number):
    refused = cli("sweep", "pps", "--steps", 1, "-o", "out.csv", option, number)
    assert refused.status == 2 and option in refused.err and "write 5000" in refused.err
    assert not list(Path().iterdir())
