"""What a real GPU would be sent: no step waits for it, and no edit reads the state."""

import re

import numpy as np
import pytest

import gpusim
from gpusim.gpu import kernel, slices
from gpusim.gpu.context import open_device
from gpusim.gpu.profile import HARDWARE
from gpusim.gpu.slices import Slices
from gpusim.gpu.timing import Stopwatch
from gpusim.model.work import finish
from gpusim.models import MODELS, particle_life_at_size, pps_at_size
from tests.helpers import LEAPFROG, contract_of
from tests.models.strokes import brushed

SMALL_READ = 64  # bytes: the counters


@pytest.fixture(autouse=True)
def hardware_profile(monkeypatch):
    monkeypatch.setattr(open_device(), "profile", HARDWARE)


@pytest.mark.parametrize(
    ("source", "params"),
    [
        ("pps/paper", pps_at_size(50_000)),
        ("particle-life/serpents", particle_life_at_size(40_000)),
        ("gravity/cluster", {"count": 1200, "solver": "tree"}),
        ("gravity/cluster", {"count": 300, "merge_radius": 4, "keep_centered": True}),
        ("gravity/sandbox", LEAPFROG),
        ("dla/coral", {}),
        ("dla/sunburst", {"rate": 8}),
        ("movers", {}),
        ("life", {}),
    ],
)
def test_a_hundred_steps_read_only_the_counters_and_at_most_four_times(source, params, gl_calls):
    sim = gpusim.Simulation(source, **params)
    sim.step(3)  # the first slices are timed
    gl_calls.clear()
    with sim.run.backend.active():
        finish(sim.run.stepping(100))
    assert gl_calls.count("finish") == 0 and len(gl_calls.reads) <= 4
    assert all(read.size <= SMALL_READ and read.staged for read in gl_calls.reads)


@pytest.mark.parametrize("name", MODELS)
def test_edits_read_no_state(name, gl_calls):
    source, params = contract_of(name).SMALL
    sim = gpusim.Simulation(source, **params)
    sim.step(3)
    x, y = np.add(sim.run.picture().frame.center[:2], 9)
    gl_calls.clear()
    sim.set(**contract_of(name).LIVE_CHANGES[0])
    sim.set(state={table: values * 0.9 for table, values in sim.run.tables.items()})
    brushed(sim, (x, y), (x + 3, y))
    brushed(sim, (x, y), (x + 3, y), inverted=True)
    if name != "dla" and MODELS[name].particle_arrays:
        sim.remove([0, 2])
    assert all(read.size <= 4 * 30 for read in gl_calls.reads)  # the slots of erased particles


def test_the_state_and_pictures_come_through_staging_buffers_that_are_used_again(gl_calls):
    sim = gpusim.Simulation("pps/classic")
    sim.state, sim.state, list(gpusim.frames(sim, 5, size=(64, 48)))
    assert all(read.staged for read in gl_calls.reads)
    assert len({read.buffer for read in gl_calls.reads if read.size > SMALL_READ}) == 2


def test_a_barrier_lies_between_a_draw_and_the_next_dispatch(gl_calls):
    list(gpusim.frames(gpusim.Simulation("pps/classic"), 3, size=(64, 48)))
    order = " ".join(gl_calls)
    assert "draw barrier dispatch barrier" in order
    assert not re.search("draw dispatch|dispatch (?!barrier)", order)


@pytest.mark.parametrize("name", MODELS)
def test_single_precision_steps_compile_no_doubles(name, monkeypatch, preprocessed):
    compiled, source = [], kernel.shader_source
    monkeypatch.setattr(open_device(), "programs", {})
    monkeypatch.setattr(
        kernel, "shader_source", lambda *a: compiled.append(source(*a)) or compiled[-1]
    )
    preset, params = contract_of(name).SMALL
    more = {"keep_centered": True} if name == "gravity" else {}
    gpusim.Simulation(preset, **params, **more).step(2)
    assert compiled
    assert not any(re.search(r"\b(double|dvec\d)\b", preprocessed(text)) for text in compiled)


@pytest.mark.parametrize("pairs_per_second", [1e8, 2e12])
def test_slices_settle_at_their_target_on_any_device(device, monkeypatch, pairs_per_second):
    clock, durations = [0.0], []

    def dispatch(first, size):
        compiling = 0.5 * (not durations)
        durations.append(size * 1e6 / pairs_per_second)
        clock[0] += durations[-1] + 2e-5 + compiling

    monkeypatch.setattr(slices.time, "perf_counter", lambda: clock[0])
    items = round(pairs_per_second * 2 / 1e6)
    finish(Slices(device).run(items, 1e6, dispatch, unit=1, most=2**30))
    assert sum(durations) == pytest.approx(2) and max(durations) < 0.7
    assert np.median(durations) == pytest.approx(HARDWARE.slice_seconds, rel=0.25)


def test_the_stopwatch_never_empties_the_pipeline_and_leaves_out_waiting(device, gl_calls):
    watch = Stopwatch(device)
    for _ in range(3):
        watch.start()
        device.fences.waited_seconds += 100  # as for a fence behind a swap
        assert 0 <= watch.stop(1) < 50
    assert "finish" not in gl_calls


def test_quick_slices_grow_no_larger_than_their_bound(device):
    sizes = []
    finish(Slices(device, 2**28).run(2**14, 2**20, lambda _, size: sizes.append(size), 1, 2**30))
    assert sum(sizes) == 2**14 and sizes[0] < max(sizes) == 2**8
