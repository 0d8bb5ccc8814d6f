"""A run is its start plus its edits, however one gets to a step."""

import contextlib
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpusim
from gpusim.gpu.context import open_device
from gpusim.gpu.profile import HARDWARE
from gpusim.model import history as history_module
from gpusim.model.work import finish
from gpusim.models import MODELS
from gpusim.run import run as run_module
from gpusim.viewer.opener import Opener
from gpusim.viewer.player import Player
from tests.helpers import assert_same_state, long_cases
from tests.run.test_edits import edit, small


@pytest.fixture
def many_checkpoints(monkeypatch):
    """One after every batch of steps, and so few kept that they are thinned."""
    monkeypatch.setattr(run_module, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(run_module, "CHECKPOINT_BYTES_PER_SECOND", 1e30)
    monkeypatch.setattr(history_module, "MAX_CHECKPOINTS", 6)


def plain_replay(name, backend, script, step):
    """With no seek, checkpoint or file: each edit is made by hand at its step."""
    sim = small(name, backend=backend)
    for at, kind, x, y in script:
        if at <= step:
            sim.step(at - sim.steps)
            change(sim, kind, x, y)
    sim.step(step - sim.steps)
    return sim


def change(sim, kind, x, y):
    if kind == "look":
        sim.set(look={"zoom": 2 + x, "glow": 1 + y})
    elif kind == "state":
        name = next(iter(sim.state))
        sim.set(state={name: sim.state[name][:: 1 if name == "position" else -1]})
    else:
        edit(sim, kind, x, y)


KINDS = ["rule", "tables", "brush", "erase", "add", "remove", "state", "look"]
ACTIONS = st.tuples(
    st.sampled_from([*KINDS, "seek", "seek", "undo", "undo", "redo", "save", "copy"]),
    st.floats(-0.9, 0.9),
    st.floats(-0.9, 0.9),
    st.integers(0, 8),
)


@pytest.mark.usefixtures("many_checkpoints")
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("backend", long_cases(["gpu", "cpu"], "cpu"))
@settings(max_examples=max(settings().max_examples // 4, 6))
@given(actions=st.lists(ACTIONS, min_size=6, max_size=12))
def test_edits_seeks_undos_saves_and_loads_equal_a_plain_replay(name, backend, actions, tmp_path):
    player = Player(small(name, backend=backend), Opener(backend))
    script, undone, redone = [], [], []
    for kind, x, y, steps in actions:
        sim = player.sim
        if kind in KINDS:
            before, entries = (list(script), sim.steps), sim.history
            with contextlib.nullcontext() if kind == "look" else player._undoable():
                change(sim, kind, x, y)
            if sim.history != entries and kind != "look":
                undone, redone = [*undone, before], []
                script = [item for item in script if item[0] <= sim.steps]
            if sim.history != entries:
                script = sorted([*script, (sim.steps, kind, x, y)], key=lambda item: item[0])
        elif kind == "seek":
            sim.seek(round((x + 0.9) / 1.8 * sim.step_range[-1]))
        elif kind in ("save", "copy"):
            sim.save(tmp_path / "take.npz")
            sim = gpusim.Simulation(tmp_path / "take.npz") if kind == "save" else sim.copy()
            player, undone, redone = Player(sim, Opener(backend)), [], []
        elif source := undone if kind == "undo" else redone:
            (redone if kind == "undo" else undone).append((script, sim.steps))
            script, step = source.pop()
            getattr(player, kind)()
            assert player.seeker.goal == step
            sim.seek(step)
        sim.step(steps)
    for step in sim.steps, sim.step_range[-1] // 2, sim.step_range[-1]:
        sim.seek(step)
        expected = plain_replay(name, backend, script, step)
        assert (sim.steps, sim.params, sim.look) == (step, expected.params, expected.look)
        assert_same_state(sim.state, expected.state)


@pytest.mark.usefixtures("many_checkpoints")
def test_seeks_cross_merges_and_a_change_of_precision(backend):
    sim = gpusim.Simulation("gravity/cluster", count=120, merge_radius=6, backend=backend)
    states = []
    for step in range(30):
        if step == 15:
            sim.set(dtype="float64")
        states.append(sim.state)
        sim.step()
    assert len({len(state["id"]) for state in states}) > 5
    for step in np.random.default_rng(0).permutation(30):
        sim.seek(step)
        assert_same_state(sim.state, states[step])


def test_the_history_lists_each_edit_with_its_step():
    sim = gpusim.Simulation("particle-life/serpents", count=50)
    sim.set(friction=0.5)
    sim.step(3)
    sim.set(friction=0.5)  # no change
    sim.set(state={"attraction": sim.state["attraction"] / 2})
    sim.add(position=[1, 2])
    sim.step(2)
    sim.remove(0)
    edit(sim, "brush", 0, 0)
    sim.set(look={"glow": 3})
    sim.set(look={"zoom": 3})
    assert [(entry.step, entry.kind) for entry in sim.history] == [
        *[(0, "params"), (3, "table"), (3, "add")],
        *[(5, "remove"), (5, "brush"), (5, "look"), (5, "camera")],
    ]
    assert sim.history[0].edit.params == {"friction": 0.5}
    sim.reset()
    assert (sim.history, sim.step_range, sim.params.friction) == ([], range(1), 0.5)


def test_an_edit_of_the_run_drops_the_later_ones_and_one_of_the_look_does_not():
    sim = gpusim.Simulation("pps/classic")
    sim.step(10)
    sim.set(beta=5)
    sim.step(10)
    sim.seek(4)
    sim.set(look={"zoom": 2})
    sim.step(6)
    assert (sim.params.beta, sim.look.zoom, sim.step_range) == (5, 2, range(21))
    sim.seek(3)
    assert sim.look.zoom == 1
    sim.set(alpha=100)
    sim.step(10)
    assert [entry.step for entry in sim.history] == [3]
    assert sim.params.beta != 5 and sim.step_range == range(14)


def test_arrays_that_the_user_changes_afterward_leave_the_history_alone(backend):
    sim = gpusim.Simulation("pps/classic", backend=backend)
    heading, position, rows = np.zeros(450), np.ones((2, 2)), np.array([3])
    sim.set(state={"heading": heading})
    sim.add(position=position)
    sim.remove(rows)
    expected = sim.state
    heading[:], position[:], rows[:] = 1, 2, 4
    sim.step(2)
    sim.seek(0)
    assert_same_state(sim.state, expected)


@pytest.mark.usefixtures("many_checkpoints")
def test_a_run_that_blew_up_can_go_back(backend):
    state = {"position": [[0, 0], [9, 0]], "mass": [1e30, 1e30]}
    params = {"g": 1e-30, "softening": 0.1, "dt": 1, "integrator": "leapfrog", "dtype": "float32"}
    sim = gpusim.Simulation("gravity", backend=backend, state=state, **params)
    sim.step(5)
    before = sim.state
    sim.step(2)
    sim.set(g=1e6, dt=1e3)
    with pytest.raises(gpusim.GpusimError, match="finite"):
        sim.step(100)
    assert sim.step_range[-1] == sim.steps < 20
    sim.seek(5)
    assert_same_state(sim.state, before)


@pytest.mark.usefixtures("many_checkpoints")
def test_a_step_out_of_reach_is_refused_and_changes_nothing(backend, tmp_path):
    sim = small("dla", max_discs=30, backend=backend)
    sim.step(10**6)
    last, grown = sim.steps, sim.state
    sim.seek(5)
    before = sim.state
    causes = {-1: "at least 0", 1.5: "whole", "end": "whole", 10**12: "as far as step"}
    for step, cause in (causes | {last + 1: f"growth ends at step {last}"}).items():
        with pytest.raises(gpusim.GpusimError, match=cause):
            sim.seek(step)
        assert sim.steps == 5
        assert_same_state(sim.state, before)
    sim.seek(last)
    assert_same_state(sim.state, grown)


def test_heavy_edits_stay_within_the_budget_and_the_earliest_step_moves_up(backend):
    sim = gpusim.Simulation("pps/classic", backend=backend)
    history, headings = sim.run.history, np.random.default_rng(0).uniform(0, 6, (300, 450))
    history.budget, states = 200_000, {}
    for step, heading in enumerate(headings):
        sim.set(state={"heading": heading}, look={"glow": step / 100})
        states[step] = sim.state
        sim.step()
        assert history.nbytes < 1.2 * history.budget
    first = sim.step_range[0]
    assert 250 < first < 295
    with pytest.raises(gpusim.GpusimError, match=f"begins at step {first}"):
        sim.seek(first - 1)
    for step in first, first + 3:
        sim.seek(step)
        assert sim.look.glow == step / 100
        assert_same_state(sim.state, states[step])


@pytest.mark.usefixtures("many_checkpoints")
def test_thinning_keeps_checkpoints_all_along_and_more_of_the_recent(monkeypatch):
    monkeypatch.setattr(history_module, "MAX_CHECKPOINTS", 20)
    sim = gpusim.Simulation("pps/classic", count=5)
    sim.step(1000)
    steps = [checkpoint.place.step for checkpoint in sim.run.history.checkpoints]
    gaps = np.diff(steps)
    assert len(steps) == 20 and gaps.max() < 200 and gaps[:5].mean() > 2 * gaps[-5:].mean()


@pytest.mark.usefixtures("many_checkpoints")
@pytest.mark.parametrize("name", ["pps", "dla", "life"])
def test_checkpoints_read_nothing_and_wait_for_nothing(name, gl_calls, monkeypatch):
    monkeypatch.setattr(open_device(), "profile", HARDWARE)
    sim = small(name)
    sim.step(3)
    gl_calls.clear()
    with sim.run.backend.active():
        for _ in range(4):  # DLA takes many steps in one batch
            finish(sim.run.stepping(5))
    assert len(sim.run.history.checkpoints) > 3
    assert "finish" not in gl_calls and all(read.size <= 64 for read in gl_calls.reads)


def test_a_pickled_run_keeps_its_history_and_another_backend_says_that_it_differs():
    sim = gpusim.Simulation("pps/classic", backend="gpu")
    sim.step(2)
    sim.set(beta=3)
    early = sim.state
    sim.step(3)
    twin = pickle.loads(pickle.dumps(sim))
    twin.seek(2)
    assert_same_state(twin.state, early)
    with pytest.warns(UserWarning, match="was computed on .* another run"):
        sim.copy("cpu").seek(2)


def test_compare_checks_the_rule_and_not_the_edits_that_lie_ahead():
    sim = gpusim.Simulation("pps/classic")
    sim.step(2)
    sim.remove([0, 1])
    sim.seek(0)
    assert gpusim.compare(sim, steps=4).passed
