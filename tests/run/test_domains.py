"""The engine takes a model's word for which arrays are particles' and which are cells'."""

from dataclasses import replace

import numpy as np

import gpusim
from gpusim.model.arrays import Array, Domain
from gpusim.model.edits import Paint
from gpusim.models import MODELS
from gpusim.run.twin import nudged
from tests.helpers import assert_same_state

LIFE = MODELS["life"]
# Life, with walkers over it that go one cell to the right in each step.
BOTH = replace(
    LIFE,
    arrays={"position": Array(("count", 2), np.float64, "x, y"), **LIFE.arrays},
    start=lambda *given: LIFE.start(*given) | {"position": np.eye(2)},
    validate_state=lambda params, state: state | LIFE.validate_state(params, state),
    step=lambda p, state, clock: (
        LIFE.step(p, state, clock) | {"position": state["position"] + (1, 0)}
    ),
)


def test_one_model_may_have_particles_and_cells(tmp_path):
    sim = gpusim.Simulation(BOTH, backend="cpu", width=9, height=7, density=0)
    assert BOTH.arrays["cells"].domain is Domain.CELLS
    sim.run.apply(Paint(np.array([2, 3, 4]), np.array([3, 3, 3]), np.ones(3, bool)))
    sim.add(position=[5, 5])
    sim.remove([0])
    sim.step(3)
    assert sim.state["position"].tolist() == [[3, 1], [8, 5]]
    assert np.argwhere(sim.state["cells"]).tolist() == [[2, 3], [3, 3], [4, 3]]
    assert sim.table()["x"].tolist() == [3, 8]
    assert nudged(BOTH, sim.state, sim.run.picture().frame)[0].keys() == BOTH.arrays.keys()

    sim.save(tmp_path / "both.npz")
    again = gpusim.Simulation(tmp_path / "both.npz", model=BOTH)
    again.seek(0)
    again.step(3)
    assert_same_state(again.state, sim.state)
