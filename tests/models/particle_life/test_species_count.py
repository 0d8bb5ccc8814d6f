"""Changing the number of species when the matrices were written or edited."""

import numpy as np
import pytest

import gpusim
from tests.models.particle_life.reference import MATRICES

WRITTEN = "particle-life/serpents"  # its three matrices are 6 x 6


@pytest.mark.parametrize("species_count", [1, 4, 12])
def test_an_edited_matrix_keeps_the_entries_that_fit(backend, species_count):
    sim = gpusim.Simulation("particle-life/balanced", backend=backend, count=300, species_count=5)
    edited = np.arange(25).reshape(5, 5) / 64
    sim.set(state={"attraction": edited})
    sim.step()
    sim.set(species_count=species_count)

    drawn = gpusim.Simulation(
        "particle-life/balanced", backend=backend, count=300, species_count=species_count
    ).state
    expected = drawn["attraction"].copy()
    expected[:5, :5] = edited[:species_count, :species_count]
    for name, values in (drawn | {"attraction": expected}).items():
        np.testing.assert_array_equal(sim.state[name], values, err_msg=name)
    assert sim.steps == 0


@pytest.mark.parametrize("species_count", [3, 8])
def test_the_command_line_resizes_a_presets_matrices(cli, species_count):
    changes = "--set", f"species_count={species_count}", "--set", "count=50"
    assert cli("run", WRITTEN, *changes, "--steps", 1, "-o", "out.npz").status == 0
    resized, written = (
        gpusim.Simulation("out.npz").run.tables,
        gpusim.Simulation(WRITTEN).run.tables,
    )
    shared = (slice(min(species_count, 6)),) * 2
    for name in MATRICES:
        assert resized[name].shape == (species_count, species_count)
        np.testing.assert_array_equal(resized[name][shared], written[name][shared])


def test_new_entries_are_those_of_the_new_seed():
    arguments = {"backend": "cpu", "count": 0, "species_count": 7}
    rows = [
        gpusim.Simulation(WRITTEN, seed=s, **arguments).run.tables["attraction"][6] for s in (1, 2)
    ]
    assert (rows[0] != rows[1]).all()


@pytest.mark.parametrize(
    ("start", "change", "cause"),
    [
        ({}, {"species_count": 3, "state": {"attraction": np.eye(2)}}, "disagrees"),
        ({"species": [0, 5]}, {"species_count": 3}, "species holds 5"),
    ],
)
def test_a_count_that_contradicts_given_arrays_changes_nothing(start, change, cause):
    sim = gpusim.Simulation(WRITTEN, backend="cpu", state=start)
    with pytest.raises(gpusim.GpusimError, match=cause):
        sim.set(**change)
    assert sim.run.preset.state["attraction"].shape == (6, 6)
