"""Pattern files as they are found in the wild, as we write them, and damaged."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import gpusim
from gpusim.files.preset_file import MAX_FILE_BYTES
from gpusim.models.life.formats import FORMATS
from gpusim.models.life.params import decoded
from gpusim.models.life.pattern import BATCH
from tests.helpers import long_cases

# One lopsided shape with a dead row in it, in each format.
SHAPE = [[0, 1, 1, 0], [0, 0, 0, 0], [1, 1, 0, 1]]
CLEAN = {
    "a.rle": "#N Shape\nx = 4, y = 3, rule = B3/S23\nb2o2$2obo!\n",
    "a.cells": "!Name: Shape\n.OO\n\nOO.O\n",
    "a.lif": "#Life 1.05\n#D Name: Shape\n#N\n#P -1 -1\n.**\n.\n**.*\n",
    "b.lif": "#Life 1.06\n0 -1\n1 -1\n-1 1\n0 1\n2 1\n",
}
QUIRKS = {
    "lower-case rule.rle": "x=4,y=3,rule=s23/b3\nb2o2$2obo!",
    "upper-case header.RLE": "X = 4, Y = 3, RULE = 23/3\nb2o2$2obo!",
    "upper-case runs.rle": "x = 4, y = 3\nB2O2$2OBO!",
    "no rule.rle": "x = 4, y = 3\nb2o2$2obo!",
    "no header.rle": "b2o2$2obo!",
    "header too small.rle": "x = 0, y = 1\nb2o2$2obo!",
    "header too large.rle": "x = 40, y = 31\n3$2bb2o2$2b2obo9b$$!",
    "x for alive.rle": "x = 4, y = 3\nbxx$$oxbx!",
    "A for alive.rle": "x = 4, y = 3\n.2A2$2A.A!",
    "text after the end.rle": "x = 4, y = 3\nb2o2$2obo! 3o found by me\n99999999o",
    "no end.rle": "x = 4, y = 3\nb2o2$2obo\n",
    "broken lines.rle": "#C wow!\n\n x = 4, y = 3\nb2\no 2$ \n#C late!\n\n2o\tbo!",
    "long line.rle": f"#C {'word ' * 9000}\nx = 4, y = 3\nb2o{'b' * 9000}2$2obo!",
    "full rows.cells": "!\n\n.OO.  \n....\n!between\nOO.O\n\n",
    "stars.cells": ".**\n\n**.*",
    "blocks.lif": "#Life 1.05\n#P 5 12\n**\n#P 6 10\n**\n#P 0 0\n#P 6 12\n*.*",
    "bare P.lif": "#life 1.05\n#P\n.**\n\n**.*\n",
    "repeated points.lif": "#Life 1.06\n#D note\n 3\t2 \n\n1 0\n+2 0\n0 2\n1 2\n1 0",
    "really RLE.lif": "#C hello\nx = 4, y = 3\nb2o2$2obo!",
}
REFUSED = {
    "history.rle": ("x = 1, y = 1, rule = LifeHistory\nB!", "'LifeHistory' is not Life-like"),
    "cylinder.rle": ("x = 1, y = 1, rule = B3/S23:T0,7\no!", "T0,7' is not supported"),
    "bottle.rle": ("x = 1, y = 1, rule = B3/S23:K40*,20\no!", r"K40\*,20' is not supported"),
    "small torus.rle": ("x = 9, y = 1, rule = B3/S23:T8,8\n9o!", "does not fit"),
    "states.rle": ("x = 2, y = 1\nAC!", "unexpected 'C'"),
    "really cells.rle": (CLEAN["a.cells"], "as a .cells file does"),
    "header.rle": ("x = 2, y = two\n2o!", "the header"),
    "truncated.rle": ("x = 4, y = 3\nb2o$", "cut short"),
    "count.rle": ("x = 4, y = 1\nb2o3", "ends in a run count"),
    "zero.rle": ("0o!", "count of 0"),
    "empty.rle": (" \n", "empty"),
    "wide.rle": ("o!".encode("utf-16").decode("latin-1"), "UTF-8"),
    "letters.cells": ("!c\n.O\n.Q.\n", "line 3"),
    "unversioned.lif": ("0 0\n", "#Life 1.05 or #Life 1.06"),
    "place.lif": ("#Life 1.05\n#P 1\n*\n", "line 2"),
    "point.lif": ("#Life 1.06\n0 0\n1.5 2\n", "line 3"),
}
TOO_LARGE = {
    "run.rle": "x = 1, y = 1\n9999999999o!",
    "digits.rle": "9" * 5000 + "o!",
    "rows.rle": "o16000$16000$o!",
    "runs.rle": "16000o" * 1000 + "!",
    "header.rle": "x = 1000000, y = 1000000\no!",
    "torus.rle": "x = 1, y = 1, rule = B3/S23:T100000,100000\no!",
    "margin.rle": "16000o!",
    "far.lif": "#Life 1.06\n0 0\n2000000000 2000000000\n",
    "blocks.lif": "#Life 1.05\n#P -99999 0\n*\n#P 99999 0\n*\n",
}


@pytest.fixture
def opened(tmp_path):
    def open_(name, text, encoding="latin-1", **arguments):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return gpusim.Simulation(tmp_path / name, backend="cpu", **arguments)

    return open_


def assert_is_the_shape_centered(sim):
    cells = sim.state["cells"]
    assert cells[300:-300, 300:-300].tolist() == SHAPE and cells.sum() == 5
    assert (sim.params.rule, sim.params.boundary) == ("B3/S23", "open")


@pytest.mark.parametrize("name", CLEAN)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "  \n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
def test_line_ends_and_encodings(opened, name, newline, encoding):
    text = CLEAN[name].replace("Shape", "Shap\u00e9 \u2026 3o").replace("\n", newline)
    assert_is_the_shape_centered(opened(name, text, encoding))


@pytest.mark.parametrize("name", QUIRKS)
@pytest.mark.parametrize("batch", [3, BATCH])
def test_quirks(opened, name, batch, set_batch):
    set_batch(batch)
    assert_is_the_shape_centered(opened(name, QUIRKS[name]))


@pytest.mark.parametrize("name", REFUSED)
def test_refusal_names_the_file_and_the_cause(opened, name):
    text, cause = REFUSED[name]
    with pytest.raises(gpusim.GpusimError, match=f"{name}: .*{cause}"):
        opened(name, text)


@pytest.mark.parametrize("name", TOO_LARGE)
def test_past_the_limit_is_refused_before_allocating(opened, name):
    opened("warm-up.rle", "o!")
    tracemalloc.start()
    with pytest.raises(gpusim.GpusimError, match="past the limit of 16,384"):
        opened(name, TOO_LARGE[name])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < MAX_FILE_BYTES + 2**20  # the buffer that any file is read into, and little more


@pytest.mark.parametrize("batch", [1, 2, 3, BATCH])
def test_a_count_may_span_batches(batch, set_batch):
    set_batch(batch)
    cells = decoded(f"{' ' * batch}120b1 7o12$3o!").board()
    assert np.argwhere(cells).tolist() == [[0, x] for x in range(120, 137)] + [
        [12, x] for x in range(3)
    ]


def test_names_and_rules_are_kept(opened):
    assert [opened(name, CLEAN[name]).run.preset.title for name in CLEAN] == ["Shape"] * 3 + [""]
    assert opened("a.lif", "#Life 1.05\n#R B234\n#P\n**").params.rule == "B234/S"
    assert opened("a.rle", "#r 23/36\n#R -1 -1\nx = 1, y = 1\no!").params.rule == "B36/S23"
    assert opened("a.rle", CLEAN["a.rle"], rule="B2/S").params.rule == "B2/S"


def test_empty_pattern_is_an_empty_board_and_no_soup(opened):
    assert opened("a.rle", "x = 0, y = 0\nb!").measure()["population"] == 0


def test_torus_or_a_set_size_takes_the_place_of_the_margin(opened):
    torus = opened("a.rle", "x = 4, y = 3, rule = b3/s23:t31,20\nb2o2$2obo!")
    assert (torus.params.size, torus.params.boundary) == ((31, 20), "wrap")
    assert torus.state["cells"][9:12, 13:17].tolist() == SHAPE
    assert opened("a.rle", CLEAN["a.rle"], width="4", height=3).state["cells"].tolist() == SHAPE
    assert opened("a.rle", "16000o!", width=16_000).params.size == (16_000, 601)


def test_position_counts_between_dead_edges(opened):
    sim = opened("a.rle", "#CXRLE Pos=-5,-4\nx = 4, y = 3, rule = B3/S23:P10,8\nb2o2$2obo!")
    assert sim.state["cells"][:3, :4].tolist() == SHAPE


def test_pattern_outlives_its_file_in_presets_and_snapshots(opened, tmp_path):
    sim = opened("a.cells", CLEAN["a.cells"])
    sim.step(2)
    sim.save(tmp_path / "a.toml")
    sim.save(tmp_path / "a.npz")
    (tmp_path / "a.cells").unlink()
    resumed = gpusim.Simulation(tmp_path / "a.npz")
    resumed.reset()
    assert_is_the_shape_centered(resumed)
    assert_is_the_shape_centered(gpusim.Simulation(tmp_path / "a.toml"))


def test_title_stays_a_comment(opened, tmp_path):
    sim = opened("a.toml", 'model = "life"\ntitle = "a\\nx = 1, y = 1\\ro!"')
    sim.save(tmp_path / "a.rle")
    np.testing.assert_array_equal(
        gpusim.Simulation(tmp_path / "a.rle").state["cells"], sim.state["cells"]
    )


def test_a_rule_inside_the_pattern_parameter_is_not_silently_dropped():
    with pytest.raises(gpusim.GpusimError, match="pattern: take the rule out"):
        gpusim.Simulation("life", pattern="x = 1, y = 1, rule = B2/S\no!")


boards = arrays(
    np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=130), elements=st.integers(0, 1)
)


@given(cells=boards, boundary=st.sampled_from(["wrap", "dead"]))
def test_saved_board_opens_as_it_was(cells, boundary, tmp_path):
    sim = gpusim.Simulation("life/maze", backend="cpu", boundary=boundary, state={"cells": cells})
    sim.save(tmp_path / "a.rle")
    again = gpusim.Simulation(tmp_path / "a.rle", backend="cpu")
    np.testing.assert_array_equal(again.state["cells"], cells)
    assert (again.params.rule, again.params.boundary) == (sim.params.rule, boundary)
    assert max(map(len, (tmp_path / "a.rle").read_text().splitlines())) <= 70


@pytest.mark.parametrize("batch", long_cases([7, 50, BATCH], 7))
@given(cells=boards)
def test_every_format_reads_any_board(cells, batch, set_batch):
    set_batch(batch)

    def drawn(dead, alive, row_end):
        return row_end.join("".join((dead, alive)[cell] for cell in row) for row in cells)

    points = np.argwhere(cells)
    expected = points - (points.min(0) if len(points) else 0)
    for suffix, text in [
        (".rle", drawn("b", "o", "$") + "!"),
        (".cells", drawn(".", "O", "\n")),
        (".lif", "#Life 1.05\n#P -7 3\n" + drawn(".", "*", "\n")),
        (".lif", "#Life 1.06\n" + "".join(f"{x - 9} {y - 9}\n" for y, x in points[::-1])),
    ]:
        pattern = FORMATS[suffix].read(text.encode(), {})["params"]["pattern"]
        np.testing.assert_array_equal(np.argwhere(decoded(pattern).board()), expected)


PIECES = [*"bo$!.*O#-=,:/ \t\r\n019\u0663\u00b2\u2028", "#P ", "#R ", "x = ", ":T", ":P9", "9" * 25]
splices = st.tuples(
    st.integers(0, 70),
    st.integers(0, 4),
    st.binary(max_size=3) | st.sampled_from(PIECES).map(str.encode),
)


@settings(max_examples=settings.default.max_examples * 20)
@given(name=st.sampled_from(sorted(CLEAN)), splices=st.lists(splices, min_size=1, max_size=4))
def test_damaged_file_opens_or_is_refused(name, splices, tmp_path):
    data = CLEAN[name].encode()
    for place, dropped, inserted in splices:
        place %= len(data) + 1
        data = data[:place] + inserted + data[place + dropped :]
    (tmp_path / name).write_bytes(data)
    try:
        sim = gpusim.Simulation(tmp_path / name, backend="cpu")
    except gpusim.GpusimError as refusal:
        assert name in str(refusal) and "\n" not in str(refusal)
    else:
        assert sim.state["cells"].max() <= 1
