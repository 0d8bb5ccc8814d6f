"""What earlier releases wrote and promised, kept by `scripts/freeze_release.py`."""

import json
import tomllib
from pathlib import Path

import numpy as np
import pytest

import gpusim
from scripts.freeze_release import RELEASED, promises


def kept(pattern):
    paths = sorted(RELEASED.glob(f"*/{pattern}"))
    return pytest.mark.parametrize(
        "path", paths, ids=lambda path: f"{path.parent.name}/{path.name}"
    )


def assert_holds(sim, preset_text):
    document = tomllib.loads(preset_text)
    assert sim.seed == document["seed"]
    for section, values in ("params", sim.params), ("look", sim.look):
        assert json.loads(values.model_dump_json()).items() >= document[section].items()
    for name, values in document.get("state", {}).items():
        np.testing.assert_allclose(sim.state[name], values, rtol=1e-6)


def test_this_release_is_kept():
    assert Path(RELEASED, gpusim.__version__, "promises.txt").exists()


@kept("promises.txt")
def test_api_flags_and_names_are_all_still_there(path):
    assert set(path.read_text().splitlines()) - set(promises()) == set()


@kept("*.toml")
def test_preset_opens_whole_and_starts_like_its_snapshot(path):
    sim = gpusim.Simulation(path)
    assert_holds(sim, path.read_text("utf-8"))
    restarted = gpusim.Simulation(path.with_suffix(".npz"))
    restarted.reset()
    for name, values in restarted.state.items():
        np.testing.assert_array_equal(sim.state[name], values)


@kept("*.npz")
def test_snapshot_opens_whole_and_goes_on(path):
    sim, stored = gpusim.Simulation(path), np.load(path)
    assert_holds(sim, str(stored["preset"]))
    assert sim.steps == stored["steps"]
    labels = {"format", "release", "backend", "device", "steps", "preset"}
    for name in set(stored) - labels:
        if not name.startswith("start."):
            np.testing.assert_array_equal(sim.state[name], stored[name])
    assert gpusim.compare(sim, steps=2).passed
