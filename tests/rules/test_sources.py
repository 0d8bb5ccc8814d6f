"""A user's file or class as a source, and the files that are saved from it."""

import copy
import csv
import pickle

import numpy as np
import pytest
from PIL import Image

import gpusim
from gpusim import Param
from gpusim.models import RULES
from tests.helpers import assert_same_state
from tests.rules.models import FLOCK, model, write_flock, zeros

MARKS_ITS_RUNNING = "import numpy", "open('ran', 'a').close()\nimport numpy"


@pytest.fixture
def flock(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_flock(tmp_path / "flock.py")


def test_every_command_takes_the_file(cli, flock):
    assert cli("record", flock, "-o", "a.png", "--size", "64x48", "--frames", 3).status == 0
    assert np.asarray(Image.open("a.png")).max() > 150
    assert cli("run", flock, "--steps", 4, "--set", "NOISE=2", "-o", "a.npz").status == 0
    assert "noise = 2.0" in cli("show", "a.npz", "--model", flock).out
    assert "pass  flock" in cli("compare", flock, "--steps", 2).out
    assert "checked" in cli("bench", flock, "--budget", 0).out
    assert "cosine(near_heading)" in cli("show", flock, "--glsl").out
    assert cli("show", "dla", "--glsl").status == 2


@pytest.mark.parametrize("name", RULES)
def test_new_writes_a_model_that_runs_and_replaces_none(cli, name):
    assert cli("new", "mine.py", "--from", name).status == 0
    assert cli("run", "mine.py", "--steps", 1, "--model", "mine.py").status == 0
    assert cli("run", name, "--steps", 1, "--model", "mine.py").status == 0
    assert "--overwrite" in cli("new", "mine.py").err
    sim = gpusim.Simulation("mine.py")
    sim.step()
    before = sim.state
    sim.set(model="mine.py")
    assert_same_state(sim.state, before)


@pytest.mark.parametrize("suffix", [".toml", ".npz"])
@pytest.mark.parametrize("stem", ["flock", "vicsek"])
def test_a_saved_file_runs_no_code_until_the_model_is_named(cli, tmp_path, suffix, stem):
    path = write_flock(tmp_path / f"{stem}.py", *MARKS_ITS_RUNNING)
    sim = gpusim.Simulation(path, radius=None, seed=4)
    sim.save(f"saved{suffix}")
    (tmp_path / "ran").unlink()
    path.write_text(path.read_text() + "# changed\n")
    refusal = cli("run", f"saved{suffix}", "--steps", 1)
    assert refusal.status == 2 and "--model" in refusal.err and not (tmp_path / "ran").exists()
    with pytest.warns(UserWarning, match="another version"):
        again = gpusim.Simulation(f"saved{suffix}", model=path)
    assert again.params.radius is None
    assert_same_state(sim.state, again.state)


@pytest.mark.parametrize("named", ["flock.py", "./flock.py", "flock", "../models/vicsek"])
def test_a_preset_cannot_name_a_file_to_run(cli, tmp_path, named):
    write_flock(tmp_path / "flock.py", *MARKS_ITS_RUNNING)
    (tmp_path / "mine.toml").write_text(f'model = "{named}"')
    assert cli("show", "mine.toml").status == 2 and not (tmp_path / "ran").exists()


@pytest.mark.filterwarnings("error")
def test_a_file_as_windows_saves_it_is_the_same_model(flock):
    gpusim.Simulation(flock).save("a.toml")
    flock.write_bytes(FLOCK.replace("\n", "\r\n").encode("utf-8-sig"))
    assert gpusim.Simulation("a.toml", model=flock).run.preset.description == "A flock."


def test_a_file_may_import_its_neighbor_and_have_a_main_block(flock):
    flock.with_name("flock_speeds.py").write_text("FAST = 0.25")
    write_flock(flock, "class", "from flock_speeds import FAST\nclass", "Param(0.03", "Param(FAST")
    flock.write_text(flock.read_text() + "if __name__ == '__main__':\n    1 / 0\n")
    assert gpusim.Simulation(flock).params.speed == 0.25
    (other := flock.with_name("other")).mkdir()
    (other / "flock_speeds.py").write_text("FAST = 0.5")
    (other / "flock.py").write_text(flock.read_text())
    assert gpusim.Simulation(other / "flock.py").params.speed == 0.5


@pytest.mark.parametrize("width", [1e-3, 3000, 1e11])
def test_a_class_with_no_look_shows_in_a_world_of_any_size(flock, width):
    sim = gpusim.Simulation(flock, width=width, height=width)
    assert sim.render((320, 180)).max() > 150


def test_a_class_from_a_notebook_cell(flock):
    cell = {"__name__": "__main__"}
    exec(compile(FLOCK, "<cell 3>", "exec"), cell)
    sim, from_file = gpusim.Simulation(cell["Flock"]), gpusim.Simulation(flock)
    for run in sim, from_file:
        run.step(10)
    assert_same_state(sim.state, from_file.state)
    assert_same_state(copy.deepcopy(sim).state, sim.state)
    assert "<img" in sim._repr_html_()
    exec(compile(FLOCK.replace("me.heading", "me.headng"), "<cell 4>", "exec"), cell)
    with pytest.raises(gpusim.GpusimError, match="<cell 4>:15: "):
        sim.set(model=cell["Flock"])


def test_a_pickled_run_carries_its_code(flock):
    sim = gpusim.Simulation(flock)
    data = pickle.dumps(sim)
    flock.unlink()
    assert_same_state(pickle.loads(data).state, sim.state)


def test_only_what_start_alone_reads_restarts_the_run():
    def start(self, rng):
        return {"a": self.first * self.both}

    declared = dict.fromkeys(("first", "both", "later"), Param(1, 0, 9))
    cls = model(
        lambda self, me, near: {"a": me.a + self.both + self.later * 0.5},
        lambda self, rng: {"a": 1.0 * start(self, rng)["a"]},
        **declared,
    )
    sim = gpusim.Simulation(cls)
    sim.step()
    sim.set(both=2.5, later=0)
    sim.step()
    assert (sim.steps, sim.state["a"][0]) == (2, 5)
    sim.set(first=2)
    assert (sim.steps, sim.state["a"][0]) == (0, 5)


def test_depth_turns_a_run_into_3d_and_back(backend):
    sim = gpusim.Simulation("clusters", backend=backend, count=50)
    sim.set(depth=0.5)
    sim.step(2)
    assert sim.state["velocity"].shape == (50, 3) and sim.run.picture().frame.is_3d
    assert_same_state(pickle.loads(pickle.dumps(sim)).state, sim.state)
    sim.set(depth=0)
    assert sim.state["velocity"].shape == (50, 2)


def test_particles_can_be_added_where_the_start_has_a_fixed_size(backend):
    cls = model(lambda self, me, near: {}, zeros(mass=np.array([5.0, 5.0])), count=2)
    sim = gpusim.Simulation(cls, backend=backend)
    sim.add(position=[[1, 1]] * 3)
    assert sim.state["mass"].tolist() == [5] * 5


def test_a_new_rule_keeps_the_particles_and_what_the_user_chose(flock, backend):
    sim = gpusim.Simulation(flock, backend=backend, noise=2, look={"palette": "ember"})
    sim.step(5)
    sim.add(position=[1, 1])
    before = sim.state
    more = (
        '{"heading": rng',
        '{"age": 7, "heading": rng',
        "Param(0.5",
        "Param(0.1",
        "Param(0.03",
        "Param(0.0",
    )
    sim.set(model=write_flock(flock, *more))
    assert_same_state(sim.state, before | {"age": np.full(301, 7, np.int32)})
    assert (sim.steps, sim.params.noise, sim.params.speed, sim.look.palette) == (5, 2, 0, "ember")
    sim.step()
    assert (sim.state["position"] == before["position"]).all()
    sim.set(model=write_flock(flock, "300, 12", "200, 12"))
    assert (sim.steps, len(sim.state["position"])) == (0, 200)


def test_a_sweep_equals_its_lone_runs_and_resumes_only_with_the_same_code(cli, flock):
    write_flock(
        flock, "noise =", "Noise =", "self.noise", "self.Noise", '{"order"', '{"noise": 1, "Order"'
    )
    command = "sweep", flock, "--vary", "noise=0,3", "--steps", 20, "-o", "a.csv", "--plot", "a.png"
    assert cli(*command).status == 0
    with flock.with_name("a.csv").open() as file:
        rows = list(csv.DictReader(file))
    lone = gpusim.Simulation(flock, noise=3)
    lone.step(20)
    assert list(rows[1]) == ["Noise", "seed", "measured_noise", "Order"]
    assert float(rows[1]["Order"]) == lone.measure()["Order"]
    assert "2 of 2 runs are done" in cli(*command).err
    write_flock(flock, "noise =", "Noise =", "self.noise", "2 * self.Noise")
    assert "the model's code" in cli(*command).err


def test_the_inspector_shows_the_neighbors_the_values_and_the_sums(flock):
    state = {"position": [[0.1, 1], [11.9, 1], [0.1, 1.5], [5, 5]], "heading": [1, 0, 0, 2]}
    sim = gpusim.Simulation(flock, state=state)
    found = sim.run.preset.model.inspector.explain(sim.params, sim.state, [0])
    for line in "with 2 neighbors", "heading = 1\n", "line 15: sum = 2\n", "line 16: sum = 0":
        assert line in found.text
    circled = [shape.center for shape in found.shapes if shape.tone == "first"]
    assert sorted(map(tuple, np.round(circled, 3))) == [(-0.1, 1), (0.1, 1.5)]


def test_an_angle_has_one_color_in_every_turn(flock):
    def picture(heading):
        state = {"position": [[6, 4]], "heading": [heading]}
        return gpusim.Simulation(flock, state=state).render((64, 48)).astype(int)

    assert np.abs(picture(-2) - picture(2 * np.pi - 2)).max() <= 1
    assert np.abs(picture(-2) - picture(0)).max() > 50


@pytest.mark.parametrize("edited", ["FACTOR = 1.25", "def pace(x):\n    return FACTOR * x * 2"])
def test_a_module_beside_the_file_is_part_of_its_code(tmp_path, edited):
    helper, text = tmp_path / "paces.py", "FACTOR = 1.0\ndef pace(x):\n    return FACTOR * x\n"
    helper.write_text(text)
    changes = ("import numpy", "import paces\nimport numpy", "self.speed *", "paces.pace(0.03) *")
    path = write_flock(tmp_path / "paced.py", *changes)

    def sweep():
        return gpusim.sweep(path, {"noise": [1]}, steps=1, path=tmp_path / "t.csv")

    first = gpusim.Simulation(path)
    first.save(tmp_path / "first.npz")
    assert sweep() == sweep()
    helper.write_text(text + edited)
    with pytest.raises(gpusim.GpusimError, match="the model's code"):
        sweep()
    with pytest.warns(UserWarning, match="another version"):
        second = gpusim.Simulation(tmp_path / "first.npz", model=path)
    first.step(), second.step()
    assert not np.array_equal(first.state["position"], second.state["position"])


@pytest.mark.parametrize("term", ["{}", "SCALE"])
def test_a_class_with_no_file_is_known_by_its_constants_and_globals(tmp_path, term):
    def sweep(scale):
        step = eval(f"lambda self, me, near: dict(a=me.a + {term.format(scale)})", {"SCALE": scale})
        return gpusim.sweep(model(step, zeros("a")), {}, steps=1, path=tmp_path / "t.csv")

    assert sweep(1.0) == sweep(1.0)
    with pytest.raises(gpusim.GpusimError, match="the model's code"):
        sweep(7.0)


def test_a_plain_dt_sets_the_clock():
    sim = gpusim.Simulation(model(lambda self, me, near: {}, dt=0.25))
    sim.step(6)
    assert sim.time == 1.5
