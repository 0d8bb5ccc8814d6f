"""A pattern lives on the endless plane, unless it is given edges."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpusim
from gpusim.model import boards
from gpusim.model.edits import Stroke
from gpusim.model.errors import StepError
from gpusim.models.life import plane
from tests.helpers import assert_same_state
from tests.models.life.golly import golly, live_cells, needs_golly

ACORN, GLIDER = "bo$3bo$2o2b3o!", "bo$2bo$3o!"


def glider(backend="gpu", **params):
    settings = {"width": 8, "height": 8, "boundary": "open"} | params
    return gpusim.Simulation("life", pattern=GLIDER, backend=backend, **settings)


def places(sim):
    return np.column_stack(list(sim.table().values()))


def test_an_acorn_ends_as_633_cells_however_it_is_opened(tmp_path):
    (path := tmp_path / "acorn.rle").write_text(f"x = 7, y = 3\n{ACORN}")
    (preset := tmp_path / "acorn.toml").write_text(f'model = "life"\nparams.pattern = "{ACORN}"')
    for source, params in (path, {}), (preset, {}), ("life", {"pattern": ACORN}):
        sim = gpusim.Simulation(source, **params)
        sim.step(5206)
        assert sim.measure()["population"] == 633


@needs_golly
@pytest.mark.parametrize("rule", ["B3/S23", "B2/S", "B36/S23", "B013/S0123"])
def test_a_growing_board_agrees_with_golly(backend, rule, tmp_path):
    sim = gpusim.Simulation(
        "life", pattern=ACORN, rule=rule, width=9, height=4, boundary="open", backend=backend
    )
    sim.step(7)
    sim.save(tmp_path / "pattern.rle")
    last = 157 if "B0" in rule else 150  # only there does the file give its generation
    populations, cells = golly(tmp_path / "pattern.rle", last)
    sim.step(150)
    assert live_cells(sim) == cells and sim.measure()["population"] == populations[-1]


@pytest.mark.parametrize("name", ["acorn", "r-pentomino", "gosper-gun", "highlife"])
def test_presets_of_patterns_are_endless_until_they_get_a_size(name):
    def boundary(**params):
        return gpusim.Simulation(f"life/{name}", backend="cpu", **params).params.boundary

    assert (boundary(), boundary(width=99), boundary(boundary="wrap")) == ("open", "dead", "wrap")


@given(st.lists(st.integers(1, 90), min_size=1, max_size=6))
def test_the_board_grows_at_the_same_steps_however_they_are_taken(tmp_path_factory, counts):
    path = tmp_path_factory.mktemp("plane") / "run.npz"
    sim, reference = glider(rule="B2/S"), glider("cpu", rule="B2/S")
    for count in counts:
        sim.step(count)
        sim.save(path)
        sim = gpusim.Simulation(path) if count % 2 else sim
    reference.step(sum(counts))
    assert_same_state(sim.state, reference.state)
    assert sim.measure() == reference.measure()


def test_cells_keep_their_places_in_tables_and_pictures(backend):
    sim, wide = glider(backend), glider(backend, boundary="dead", width=408, height=408)
    first = places(sim)
    for run in sim, wide:
        run.step(400)
    assert (places(sim) == first + 100).all() and sim.state["cells"].shape > (200, 200)
    sim.set(look={"center": [104, 104], "zoom": 1})
    wide.set(look={"center": [304, 304], "zoom": 408 / 8})
    assert np.abs(sim.render((90, 90)).astype(int) - wide.render((90, 90))).max() <= 2
    assert np.ptp(sim.render((90, 90))) > 100


def test_drawing_outside_the_board_grows_it_and_replays(backend, tmp_path):
    sim = glider(backend)
    sim.step(3)
    sim.run.apply(Stroke(np.array([-300.5, 20.5, 0]), np.array([-298.5, 20.5, 0])))
    assert [-300, 20] in places(sim).tolist() and sim.measure()["population"] == 8
    sim.step(30)
    sim.save(tmp_path / "run.npz")
    again = gpusim.Simulation(tmp_path / "run.npz")
    again.seek(0)
    again.step(33)
    assert_same_state(again.state, sim.state)


def test_a_grown_board_can_be_edited_and_gets_edges_only_if_it_fits(backend):
    sim = glider(backend)
    sim.step(4)
    sim.set(state=sim.state)
    sim.set(boundary="wrap")
    assert sim.steps == 4 and sim.state["cells"].shape == (8, 8)
    sim.set(boundary="open")
    sim.step(40)
    with pytest.raises(gpusim.GpusimError, match="does not fit the board of 8 x 8"):
        sim.set(boundary="dead")
    assert sim.measure()["population"] == 5


def test_the_run_stops_at_the_largest_board(backend, monkeypatch):
    for module in boards, plane:
        monkeypatch.setattr(module, "MAX_SIDE", 200)
    sim = glider(backend)
    with pytest.raises(StepError, match="largest board, of 200 cells a side, at step 321;"):
        sim.step(1000)
    sim.seek(320)
    assert sim.measure()["population"] == 5
