"""Edits mean the same on both backends, and leave no trace beyond the state."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpusim
from gpusim.gpu.device import Device
from gpusim.models import MODELS
from tests.helpers import assert_same_state, contract_of, long_cases
from tests.models.strokes import brushed

WITH_PARTICLES = [name for name, model in MODELS.items() if model.particle_arrays]


def small(name, **overrides):
    source, params = contract_of(name).SMALL
    return gpusim.Simulation(source, **(params | overrides))


def place(sim, x, y):
    """A point of the world, from -1 to 1 across the picture."""
    frame = sim.run.picture().frame
    point = np.add(frame.center, [*np.multiply(frame.half_size, (x, y)), 0])
    return point if getattr(sim.params, "depth", 0) else point[:2]


def edit(sim, kind, x, y):
    name, here = sim.run.preset.model.name, place(sim, x, y)
    if kind == "rule":
        changes = contract_of(name).LIVE_CHANGES
        sim.set(**changes[int(abs(x) * 1000) % len(changes)])
    elif kind == "tables":
        sim.set(state={table: values * (0.7 + x / 4) for table, values in sim.run.tables.items()})
    elif kind in ("brush", "erase") or "position" not in sim.run.preset.model.arrays:
        brushed(sim, here[:2] * 0.9, here[:2], inverted=kind == "erase")
    elif kind == "add" and name != "dla":
        sim.add(position=[here, here + 0.25])
    elif kind == "remove" and len(sim.state["position"]) > 3:
        sim.remove([-1, int(abs(x) * 2)])


EDITS = st.tuples(
    st.sampled_from(["rule", "tables", "brush", "erase", "add", "remove"]),
    st.floats(-0.9, 0.9),
    st.floats(-0.9, 0.9),
    st.integers(0, 40),
)


@pytest.mark.parametrize("name", long_cases(MODELS, "gravity", "school"))
@settings(max_examples=settings().max_examples // 3)
@given(edits=st.lists(EDITS, min_size=1, max_size=5))
def test_an_edited_run_equals_the_same_run_saved_and_reopened(name, edits, tmp_path):
    sim, reopened = small(name), small(name)
    for kind, x, y, steps in edits:
        for run in sim, reopened:
            edit(run, kind, x, y)
        reopened.save(tmp_path / "run.npz")
        reopened = gpusim.Simulation(tmp_path / "run.npz")
        for run in sim, reopened:
            run.step(steps)
        assert sim.steps == reopened.steps
        assert_same_state(sim.state, reopened.state)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("kind", ["rule", "tables", "brush", "erase", "add", "remove"])
@pytest.mark.parametrize("x", [0.1, 0.401, -0.602, 0.003])
def test_an_edit_means_the_same_on_both_backends(name, kind, x):
    gpu = small(name)
    gpu.step(20)
    cpu = gpu.copy("cpu")
    for sim in gpu, cpu:
        edit(sim, kind, x, 0.2)
    for array, values in cpu.state.items():
        np.testing.assert_allclose(gpu.state[array], values, rtol=1e-5, atol=1e-5, err_msg=array)
    assert gpusim.compare(gpu, steps=3).passed


@pytest.mark.parametrize("name", WITH_PARTICLES)
def test_the_others_keep_all_that_they_hold(name, backend):
    sim = small(name, backend=backend)
    sim.step(12)
    before, rows = sim.state, len(sim.state["position"])
    sim.add(position=[place(sim, 0.7, 0.1), place(sim, 0.7, 0.3)])
    assert len(sim.state["position"]) == rows + 2 and sim.steps == 12
    np.testing.assert_allclose(sim.state["position"][-1, :2], place(sim, 0.7, 0.3)[:2], 0.5)
    sim.remove(np.arange(rows + 2) >= rows)
    assert_same_state(sim.state, before)


def test_one_particle_or_many_with_shared_and_missing_values(backend):
    sim = gpusim.Simulation("gravity/figure-eight", backend=backend)
    sim.add(position=[5, 6], mass=0.25)
    sim.add(position=[[7, 8], [9, 10]], velocity=[0, 1, 2], mass=[3, 4])
    sim.add(position=[])
    state = sim.state
    assert state["id"].tolist() == [0, 1, 2, 3, 4, 5]
    assert state["mass"][3:].tolist() == [0.25, 3, 4]
    assert state["velocity"][3:].tolist() == [[0, 0, 0], [0, 1, 2], [0, 1, 2]]
    sim.remove(1)
    sim.remove({-1, 0})
    sim.remove([])
    sim.add(position=[1, 1], id=1)
    assert sim.state["id"].tolist() == [2, 3, 4, 1]
    sim.reset()
    assert len(sim.state["id"]) == 3


@pytest.mark.parametrize("backend", long_cases(["gpu", "cpu"], "cpu"))
def test_a_run_can_be_emptied_and_filled_again(backend):
    sim = gpusim.Simulation("pps/classic", backend=backend)
    sim.remove(range(450))
    sim.step(2)
    sim.add(position=np.full((3000, 2), -1.0))
    sim.step(2)
    assert (sim.state["position"] >= 0).all() and sim.state["neighbors"].max() > 1000


def test_the_children_of_a_removed_disc_become_nuclei(backend):
    state = {"position": [[0, 0], [1, 0], [2, 0], [3, 0]], "parent": [-1, 0, 1, 2]}
    sim = gpusim.Simulation("dla/coral", backend=backend, state=state, radius=50)
    sim.remove(1)
    sim.add(position=[4, 0], parent=2)
    sim.add(position=[9, 0])
    assert sim.state["parent"].tolist() == [-1, -1, 1, 2, -1]
    assert sim.state["tree"].tolist() == [0, 1, 1, 1, 4]


@pytest.mark.parametrize(
    ("source", "call", "cause"),
    [
        ("life/acorn", lambda sim: sim.add(position=[1, 2]), "life has no particles"),
        ("life/acorn", lambda sim: sim.remove(0), "life has no particles"),
        ("pps/classic", lambda sim: sim.add(heading=1), "need a position"),
        ("pps/classic", lambda sim: sim.add(position=3), "position has shape"),
        ("pps/classic", lambda sim: sim.add(position=[1, np.nan]), "NaN"),
        ("pps/classic", lambda sim: sim.add(position=[1, 2], headng=1), "did you mean 'heading'"),
        ("pps/classic", lambda sim: sim.add(position=[1, 2], heading=[1, 2]), "disagree"),
        ("pps/classic", lambda sim: sim.remove([3, 450]), "no row 450"),
        ("pps/classic", lambda sim: sim.remove(1.5), "no row 1.5"),
        ("pps/classic", lambda sim: sim.remove([True, False]), "mask has 2"),
        ("pps/classic", lambda sim: sim.remove("all"), "numbers only"),
        ("particle-life", lambda sim: sim.add(position=[1, 2], species=99), "species holds 99"),
        ("particle-life", lambda sim: sim.add(position=[1, 2], attraction=1), "sim.set"),
        ("gravity/figure-eight", lambda sim: sim.add(position=[1, 2], id=2), "2 twice"),
        ("gravity/binary", lambda sim: sim.add(position=[[1, 2]] * 2, mass=9e35), "add up"),
        ("dla/coral", lambda sim: sim.add(position=[0.5, 0]), "overlap"),
        ("dla/coral", lambda sim: sim.add(position=[5000, 0]), "outside the world"),
        ("dla/coral", lambda sim: sim.remove(0), "should have 1 to"),
    ],
)
def test_a_refused_edit_names_its_cause_and_changes_nothing(backend, source, call, cause):
    sim = gpusim.Simulation(source, backend=backend)
    before = sim.state
    with pytest.raises(gpusim.GpusimError, match=cause):
        call(sim)
    assert_same_state(sim.state, before)


@pytest.mark.parametrize(
    ("call", "room"),
    [
        (lambda sim: sim.add(position=np.random.default_rng(0).random((250, 2))), 10_000),
        (lambda sim: sim.set(dtype="float64", solver="direct"), 5000),
    ],
)
def test_an_edit_that_the_device_has_no_room_for_changes_nothing(call, room, monkeypatch):
    sim, twin = (gpusim.Simulation("gravity/cluster", count=200, solver="tree") for _ in range(2))
    with monkeypatch.context() as patch, pytest.raises(gpusim.GpusimError, match="MiB"):
        patch.setattr(Device, "largest_buffer", room)
        call(sim)
    for run in sim, twin:
        run.step(3)
    assert_same_state(sim.state, twin.state)


def test_growth_goes_on_when_its_limit_is_raised(backend):
    sim = small("dla", max_discs=60, backend=backend)
    sim.step(10**6)
    ended = sim.steps
    sim.set(max_discs=120)
    assert not sim.finished and sim.steps == ended
    sim.step(10**6)
    assert sim.finished and len(sim.state["position"]) == 120
    assert sim.steps == sim.state["arrival"].max()
