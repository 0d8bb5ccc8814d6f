import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpusim.files.table import TableWriter, cell_text, csv_line
from gpusim.jobs.sweeps.stored_rows import StoredTable
from gpusim.model.errors import GpusimError, RunError


@given(st.floats(allow_nan=False) | st.integers())
def test_numbers_read_back_exactly(number):
    assert type(number)(cell_text(number)) == number


@pytest.mark.parametrize("text", ["=1+1", "+SUM(A1)", "-2+3", "@A1", "\t=1", "\r=1"])
def test_text_is_never_a_formula(text):
    assert next(csv.reader([csv_line([text, -2.5])])) == [f"'{text}", "-2.5"]


@given(st.text(st.sampled_from('a,"\n\r $é'), max_size=8))
def test_text_stays_in_its_cell(text):
    assert list(csv.reader([csv_line([1, f"x{text}", 2])])) == [["1", f"x{text}", "2"]]


def test_file_cut_at_any_byte_keeps_exactly_its_whole_rows(tmp_path):
    path, columns = tmp_path / "table.csv", ["pattern", "value"]
    rows = [{"pattern": "x = 1, y = 1\no!", "value": "0.125"}, {"pattern": "", "value": "1e-07"}]
    table, ends = TableWriter.create(path, columns), [len("pattern,value\n")]
    for row in rows:
        table.add(row)
        ends.append(path.stat().st_size)
    whole = path.read_bytes()
    for length in range(ends[0] - 1, len(whole) + 1):
        path.write_bytes(whole[:length])
        kept = sum(end <= length for end in ends[1:])
        stored = StoredTable(path, columns)
        found, cut = stored.rows(columns, ["value"])
        assert [row for line, row in found.items() if line != cut] == rows[:kept]
        table = stored.reopen(".", drop=cut)
        for row in rows[kept:]:
            table.add(row)
        assert path.read_bytes() == whole


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("a,b\n".encode("utf-16-le"), "UTF-8"),
        ("a,b\n".encode("utf-16")[:-1], "UTF-8"),
        (b"a,c\n1,2\n", "column 'b'"),
        (b"a,b,B\n1,2,3\n", "column 'b'"),
        (b"\n\n", "column 'a'"),
        (b"a,b\n1,5,2\n3,4\n", "line 2 has more cells"),
        (b"a,b\n" + b"1" * 200_000, "line 2 is not CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_table_is_refused_with_its_cause(tmp_path, data, cause):
    (tmp_path / "table.csv").write_bytes(data)
    with pytest.raises(GpusimError, match=cause):
        StoredTable(tmp_path / "table.csv", ["a", "b"]).rows(["a", "b"], ["b"])


def test_heading_may_be_in_words_unless_the_plain_name_is_there_too(tmp_path):
    (tmp_path / "table.csv").write_text("Flat Force,longest path,longest_path\n1,2,3\n")
    names = ["flat_force", "longest_path"]
    rows, _ = StoredTable(tmp_path / "table.csv", names).rows(names, names)
    assert rows == {2: {"flat_force": "1", "longest_path": "3"}}


def test_failure_to_add_a_row_names_the_file(tmp_path):
    with pytest.raises(RunError, match=r"table\.csv: could not be written"):
        TableWriter(tmp_path / "gone" / "table.csv", ["a"]).add({"a": 1})
