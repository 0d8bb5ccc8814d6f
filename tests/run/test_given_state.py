import numpy as np
import pytest

import gpusim

pytestmark = pytest.mark.filterwarnings("error")

EARTH = {"position": [[0, 0], [1, 0]], "velocity": [[0, 0], [0, 6.28]], "mass": [1, 3e-6]}


def test_fewer_rows_that_leave_out_arrays_are_refused(backend):
    sim = gpusim.Simulation("gravity/solar-system", backend=backend)
    first = {name: values[:5] for name, values in sim.state.items()}
    some = {name: first[name] for name in ("position", "velocity")}
    with pytest.raises(gpusim.GpusimError, match=r"leaves out: mass\..*sim\.remove"):
        sim.set(state=some)
    assert len(sim.state["mass"]) == 9
    sim.set(state=first)
    sim.set(state=some)
    assert (sim.state["mass"] == first["mass"]).all()


def test_particles_without_mass_start_anew_at_new_positions():
    sim = gpusim.Simulation("pps/classic")
    sim.set(state={"position": sim.state["position"][:3]})
    assert len(sim.state["heading"]) == 3
    with pytest.raises(gpusim.GpusimError, match=r"leaves out: position\."):
        sim.set(state={"heading": [0, 1]})


def test_only_positions_replace_a_presets_own_bodies():
    sim = gpusim.Simulation("gravity/solar-system", state={"position": [[0, 0], [1, 0]]})
    assert sim.state["mass"].tolist() == [1, 1] and not sim.params.names
    with pytest.raises(gpusim.GpusimError, match="leaves out: position, velocity"):
        gpusim.Simulation("gravity/solar-system", state={"mass": [1, 2]})


def test_inherited_lengths_are_refused_and_chosen_ones_are_not():
    sim = gpusim.Simulation("gravity", state=EARTH, g=39.48, Softening=34, dt=5)
    sim.set(state=EARTH)
    assert sim.params.softening == 34
    sim = gpusim.Simulation("gravity/sandbox")
    with pytest.raises(gpusim.GpusimError, match=r"merge_radius = 2.* the 1 that"):
        sim.set(state=EARTH)
    assert not len(sim.state["mass"])
    sim.set(state=EARTH, merge_radius=2)


@pytest.mark.parametrize(
    ("source", "params", "position", "name"),
    [
        ("gravity", {"integrator": "leapfrog"}, [[0, 0], [1e-3, 0]], "dt"),
        ("gravity", {"solver": "tree"}, [[0, 0], [1e20, 0]], "dtype"),
        ("pps", {}, np.array([[0, 0], [5000, 9]]), "width"),
        ("particle-life", {}, [[0, 0], [9, 1e5]], "height"),
    ],
)
def test_each_model_knows_its_scales(source, params, position, name):
    with pytest.raises(gpusim.GpusimError, match=f"{name} = "):
        gpusim.Simulation(source, state={"position": position}, backend="cpu", **params)


def test_a_preset_file_keeps_what_it_names(cli, tmp_path):
    text = 'model = "gravity"\nparams.softening = 5\nstate.position = [[0, 0], [0.01, 0]]\n'
    (tmp_path / "mine.toml").write_text(text)
    assert gpusim.Simulation("mine.toml").params.softening == 5
    wide = {"position": [[0, 0], [50, 0], [90, 0]]}
    assert gpusim.Simulation("mine.toml", state=wide).params.softening == 5


@pytest.mark.parametrize("name", [n for n in gpusim.presets() if "million" not in n])
def test_no_bundled_preset_is_refused_nor_its_own_state(name):
    sim = gpusim.Simulation(name, backend="cpu")
    gpusim.Simulation(name, backend="cpu", state=sim.state)
