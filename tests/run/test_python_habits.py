import copy
import multiprocessing
import pickle
import subprocess
import sys
import weakref

import pytest

import gpusim
from gpusim.models import MODELS
from tests.helpers import assert_same_state, contract_of

WAYS = {
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "pickle": lambda value: pickle.loads(pickle.dumps(value)),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("model", MODELS)
def test_a_copy_is_an_independent_run_that_goes_on_alike(model, way, backend):
    source, params = contract_of(model).SMALL
    sim = gpusim.Simulation(source, backend=backend, seed=5, **params)
    sim.step(3)
    twin = WAYS[way](sim)
    twin.step(4)
    assert (sim.steps, twin.steps, twin.run.backend.name) == (3, 7, backend)
    sim.step(4)
    assert_same_state(sim.state, twin.state)
    assert (twin.params, twin.look, twin.seed) == (sim.params, sim.look, 5)


@pytest.mark.parametrize("way", WAYS)
def test_what_a_run_hands_out_can_be_copied_and_a_closed_run_cannot(way):
    with gpusim.Simulation("pps/classic") as sim:
        sim.label = ["mine"]
        assert WAYS[way](sim).label == ["mine"]
        assert (WAYS[way](sim).label is sim.label) == (way == "copy")
        for value in sim.params, sim.look, sim.measure():
            assert WAYS[way](value) == value
        assert WAYS[way](gpusim.compare(sim, 1)).passed
    with pytest.raises(gpusim.GpusimError, match="closed"):
        WAYS[way](sim)
    assert {sim: 1}[weakref.ref(sim)()] == 1
    assert "step 0" in repr(sim)


def test_assignments_that_would_change_nothing_say_what_does():
    sim = gpusim.Simulation("pps/classic")
    for name, way in {"state": "set", "look": "set", "seed": "reset", "steps": "step"}.items():
        with pytest.raises(AttributeError, match=f"sim.{way}"):
            setattr(sim, name, 1)
    with pytest.raises(gpusim.GpusimError, match=r"sim.set\(state=\{'heading'"):
        sim.heading = 0


def test_a_spawned_process_takes_a_run_and_gives_one_back():
    sim = gpusim.Simulation("pps/classic")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert_same_state(pool.apply(gpusim.Simulation.copy, [sim]).state, sim.state)


FORKING = """
import multiprocessing, gpusim
sim = gpusim.Simulation("pps/classic")
on_cpu = sim.copy("cpu")
sim.step()

def in_the_child():
    on_cpu.step()
    elsewhere = lambda: gpusim.Simulation("life", device=3)
    for use in sim.step, sim.measure, sim.copy, on_cpu.render, elsewhere:
        try:
            use()
        except gpusim.GpusimError as error:
            print("spawn" in str(error))
    sim.close()

child = multiprocessing.get_context("fork").Process(target=in_the_child)
child.start()
child.join()
assert child.exitcode == 0
sim.step()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
def test_a_forked_child_is_refused_the_gpu_and_can_still_end():
    printed = subprocess.check_output([sys.executable, "-c", FORKING], text=True, timeout=60)
    assert printed.split() == ["True"] * 5
