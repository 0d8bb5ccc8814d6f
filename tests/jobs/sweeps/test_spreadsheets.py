"""Tables that a spreadsheet saved again."""

import math

import pytest

import gpusim
from gpusim.jobs.sweeps.plan import Result
from gpusim.jobs.sweeps.runner import Runner

CLEAN = "beta,seed,cells,spores,dhi\n0.5,1,1250,nan,0.125\n1.25,1,1250,nan,0.125\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
MEASURES = {"cells": 1250.0, "spores": math.nan, "dhi": 0.125}


@pytest.fixture(autouse=True)
def fixed_measures(monkeypatch):
    def batches(_, runs):
        return ([Result(run, MEASURES, "a device")] for run in runs)

    monkeypatch.setattr(Runner, "batches", batches)


def resumed(table, content, vary=None, **keywords):
    """The rows, once `content` has taken the place of the sweep's table."""
    arguments = "pps", vary or {"beta": [0.5, 1.25]}
    gpusim.sweep(*arguments, steps=1, path=table, backend="cpu", **keywords)
    table.write_bytes(content if isinstance(content, bytes) else content.encode())
    return gpusim.sweep(*arguments, steps=1, path=table, backend="cpu", **keywords)


SAVED = {
    "semicolons": (GERMAN, "utf-8"),
    "semicolons and points": (CLEAN.replace(",", ";"), "utf-8"),
    "tabs": (GERMAN.replace(";", "\t"), "utf-8"),
    "Unicode text": (CLEAN.replace(",", "\t").replace("\n", "\r\n"), "utf-16"),
    "BOM and CRLF": (GERMAN.replace("\n", "\r\n"), "utf-8-sig"),
    "CR": (CLEAN.replace("\n", "\r"), "utf-8"),
    "title": ("sep=;\nbeta, für Jörg;;;;\n;;;;\n" + GERMAN, "cp1252"),
    "empty rows": (GERMAN.replace("\n", "\n;;;;\n\n", 1), "utf-8"),
    "quoted commas": (
        CLEAN.replace("0.5", '"0,5"').replace("1.25", '"1,25"').replace("0.125", '"0,125"'),
        "utf-8",
    ),
}


@pytest.mark.parametrize(("text", "encoding"), SAVED.values(), ids=SAVED)
def test_missing_row_is_added_as_the_spreadsheet_would_write_it(table, text, encoding):
    without_last = "".join(text.splitlines(keepends=True)[:-1])
    rows = resumed(table, without_last.encode(encoding))
    assert repr(rows) == repr([{"beta": beta, "seed": 1} | MEASURES for beta in (0.5, 1.25)])
    assert table.read_bytes() == text.encode(encoding)


@pytest.mark.parametrize("cut", range(1, 22, 3))
def test_cut_row_with_decimal_commas_is_done_again(table, cut):
    resumed(table, GERMAN[:-cut])
    assert table.read_text() == GERMAN


@pytest.mark.parametrize(
    "row",
    [
        "5,00E-01;1,00;1,25E+03;NaN;1,25E-01",
        "0,5;1;1.250;;12,5%",
        "0,5;1;1\u00a0250,00;#N/A;0,125",
        "0.5;1;1'250;nan;.125",
        "0.50;1;1,250;nan;0.125",
    ],
)
def test_numbers_as_a_spreadsheet_shows_them(table, runs_done, row):
    first, _ = resumed(table, f"BETA;Seed;cells;spores;dhi\n{row}\n")
    assert repr(first) == repr({"beta": 0.5, "seed": 1} | MEASURES)
    assert [run["beta"] for run in runs_done[2:]] == [1.25]


def test_rounded_values_find_their_runs(table, runs_done):
    text = "beta;seed;cells;spores;dhi\n0,33;1,23E+11;1;2;3\n0,67;1,23E+11;4;5;6\n"
    rows = resumed(table, text, {"beta": [2 / 3, 1 / 3]}, seed=123456789012)
    assert [(row["beta"], row["cells"]) for row in rows] == [(2 / 3, 4), (1 / 3, 1)]
    assert len(runs_done) == 2


@pytest.mark.parametrize(
    ("values", "rows", "cause"),
    [
        ([0.5, 1.25], "0,5;1;1;2;0.25", "mixes decimal points .'0.25' in line 2. and decimal com"),
        ([1, 2], "1;1;1.250;2;3", "'1.250' in line 2 may have a decimal mark or a thousands"),
        ([0.11, 0.12], "0,1;1;1;2;3", "line 2: beta is '0,1', which may be 0.11 or 0.12 rounded"),
        ([0.1, 0.12], "0,1;1;1;2;3\n0,1;1;4;5;6", "line 3: .* may be 0.1 or 0.12 rounded"),
        ([0.5, 1.25], "0,5;1;1;;\n1,25;1;1;2;3", "line 2: dhi is empty"),
        ([0.5, 1.25], "0,5;1;01. Mai;2;3", "line 2: cells is '01. Mai', which is no number"),
    ],
)
def test_ambiguous_table_is_refused_with_the_cause_and_kept(table, values, rows, cause):
    text = f"beta;seed;cells;spores;dhi\n{rows}\n"
    with pytest.raises(gpusim.GpusimError, match=cause):
        resumed(table, text, {"beta": values})
    assert table.read_text() == text


def test_two_different_rows_for_one_run_are_refused(table):
    with pytest.raises(gpusim.GpusimError, match="line 4: line 2 is the same run"):
        resumed(table, CLEAN + "0.5,1,7,8,9\n")


def test_comments_between_rows_are_kept(table):
    text = CLEAN.replace("\n0.5", '\n# a "good", run\n0.5')
    assert len(resumed(table, text.rpartition("1.25")[0])) == 2 and table.read_text() == text
