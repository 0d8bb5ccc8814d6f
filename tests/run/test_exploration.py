"""Mutations, and the population that a user breeds from."""

import numpy as np
import pytest

import gpusim
from gpusim.files.sources import open_source
from gpusim.model.picture import Frame
from gpusim.model.work import finish
from gpusim.models import MODELS
from gpusim.run.exploration import WORLDS, Exploration, is_dead, is_frozen
from tests.helpers import assert_same_state, contract_of
from tests.rules.models import FLOCK


def exploring(source, seed=1, **params):
    return Exploration(gpusim.Simulation(source, **params), np.random.default_rng(seed))


def rule_of(preset):
    tables = (values.tobytes() for values in preset.state.values())
    return preset.params, *tables


@pytest.mark.parametrize("name", gpusim.presets())
def test_mutations_of_a_presets_numbers_are_accepted_and_change_something(name):
    preset, random = open_source(name, params={})[0], np.random.default_rng(1)
    for strength in [0.1, 1, 4] * 6:
        changes, _ = preset.mutation({}, random, strength)
        before, preset = preset, preset.with_overrides(params=changes)
        assert preset.params != before.params


@pytest.mark.parametrize(("source", "name"), [("pps/paper", "beta"), ("vicsek/paper", "noise")])
def test_strength_sets_how_far_mutations_stray(source, name):
    preset, random = open_source(source, params={})[0], np.random.default_rng(1)
    own = getattr(preset.params, name)
    weak, strong = (
        np.std([preset.mutation({}, random, strength)[0].get(name, own) for _ in range(200)])
        for strength in (0.25, 1)
    )
    assert 3 < strong / weak < 5.5


def test_a_preset_that_lists_its_bodies_mutates_its_rule_and_not_its_start():
    preset, random = open_source("gravity/planets", params={})[0], np.random.default_rng(1)
    changed = {name for _ in range(50) for name in preset.mutation({}, random)[0]}
    assert changed and not any(preset.params.declared()[name].restarts for name in changed)


def test_a_table_keeps_its_spread_over_many_generations():
    preset, random = open_source("particle-life", params={})[0], np.random.default_rng(1)
    first = tables = {"attraction": preset.first_state()["attraction"]}
    for _ in range(30):
        _, tables = preset.mutation(tables, random)
    assert tables["attraction"].std() == pytest.approx(first["attraction"].std())
    assert abs(np.corrcoef(first["attraction"].ravel(), tables["attraction"].ravel())[0, 1]) < 0.6


@pytest.mark.parametrize("name", MODELS)
def test_every_model_breeds_worlds_that_take_courses_of_their_own(device, name):
    source, params = contract_of(name).SMALL
    exploration = exploring(source, **params)
    assert len({rule_of(preset) for preset in exploration.presets}) == WORLDS
    finish(exploration.step(80 if name == "dla" else 11))
    states = exploration.batch.states()
    shapes = {next(iter(state.values())).tobytes() for state in states}
    assert len(shapes) >= WORLDS - 2


def test_a_click_breeds_and_going_back_returns_to_the_same_worlds(device):
    exploration = exploring("particle-life/balanced", count=100)
    first = list(exploration.presets)
    exploration.breed(11)
    assert (exploration.parent, exploration.number) == (11, 2)
    assert [preset in first for preset in exploration.presets] == [n == 11 for n in range(WORLDS)]
    assert rule_of(exploration.full_size_parent()) == rule_of(first[11])
    second = list(exploration.presets)
    exploration.breed_again()
    assert exploration.number == 2 and set(exploration.presets) & set(second) == {first[11]}
    exploration.go_back()
    assert (exploration.presets, exploration.parent, exploration.number) == (first, 5, 1)
    with pytest.raises(gpusim.GpusimError, match="first generation"):
        exploration.go_back()


def test_worlds_are_small_at_the_same_density_and_a_find_has_the_full_size(device):
    exploration = exploring("pps/paper", count=64_000, width=800, height=1000)
    exploration.breed(2)
    small, find = exploration.batch.preset(2).params, exploration.full_size_parent().params
    assert (small.count, small.width, small.height) == (4000, 200, 250)
    assert (find.count, find.width, find.height, find.beta) == (64_000, 800, 1000, small.beta)


def test_a_grid_of_64_takes_the_dispatches_of_one_of_16(device, gl_calls):
    exploration, counts = exploring("pps/paper", count=200), []
    parent = exploration.full_size_parent()
    for grids_on in 0, 2:
        exploration.breed_again(grids_on)
        finish(exploration.step(1))
        gl_calls.clear()
        finish(exploration.step(5))
        counts.append(gl_calls.count("dispatch"))
    assert len({rule_of(preset) for preset in exploration.presets}) == 64
    assert exploration.full_size_parent() is parent and 0 < counts[1] <= counts[0] + 5


def test_a_world_shows_what_its_rule_does_alone(device):
    exploration = exploring("clusters/garden", count=200)
    finish(exploration.step(20))
    exploration.breed(3)
    finish(exploration.step(20))
    with gpusim.Simulation(exploration.full_size_parent()) as sim:
        sim.step(20)
        assert_same_state(exploration.batch.states()[3], sim.state)


def test_dead_and_frozen_boards_give_way_and_the_others_go_on_undisturbed(device):
    exploration = exploring("life/soup", width=30, height=30, look={"steps_per_frame": 1})
    first, doomed = list(exploration.presets), set()
    for index, preset in enumerate(first):
        with gpusim.Simulation(preset) as sim:
            boards = [(sim.step(96), sim.state["cells"])[1] for _ in range(2)]
        if not boards[0].any() or (boards[0] == boards[1]).all():
            doomed.add(index)
    doomed.discard(exploration.parent)
    spared = doomed.pop()
    assert doomed
    finish(exploration.step(192, [spared]))
    kept = {index for index in range(WORLDS) if exploration.presets[index] is first[index]}
    assert not kept & doomed and {spared, exploration.parent} < kept
    for index in kept:
        with gpusim.Simulation(first[index]) as sim:
            sim.step(192)
            assert_same_state(exploration.batch.states()[index], sim.state)


def test_a_world_that_blows_up_gives_way_at_once(backend, tmp_path):
    fragile = FLOCK.replace("self.speed * vector", "np.sqrt(0.55 - self.noise) * vector")
    assert fragile != FLOCK
    (path := tmp_path / "fragile.py").write_text(fragile)
    sim = gpusim.Simulation(path, backend=backend, count=30, noise=0.5)
    with sim.run.backend.active():
        exploration = Exploration(sim, np.random.default_rng(1))
        assert max(preset.params.noise for preset in exploration.presets) > 0.55
        for _ in range(11):
            finish(exploration.step(1))
            assert not any(exploration.batch.blow_ups())
    assert max(preset.params.noise for preset in exploration.presets) <= 0.55


def test_what_counts_as_dead_or_frozen():
    frame, random = Frame((0, 0, 0), (10, 10)), np.random.default_rng(1)
    cloud = {"position": random.uniform(-10, 10, (100, 3))}
    assert not is_dead(MODELS["pps"], cloud, frame)
    assert is_dead(MODELS["pps"], {"position": 100 * cloud["position"]}, frame)
    assert is_dead(MODELS["pps"], {"position": cloud["position"][:1]}, frame)
    assert is_frozen(MODELS["pps"], cloud, {"position": cloud["position"] + 0.005}, frame)
    assert not is_frozen(MODELS["pps"], cloud, {"position": cloud["position"] + 0.05}, frame)


def test_what_was_put_into_an_empty_world_is_its_start(device):
    sim = gpusim.Simulation("gravity/sandbox")
    with pytest.raises(gpusim.GpusimError, match="empty"):
        Exploration(sim, np.random.default_rng(1))
    sim.add(position=[[-20, 0], [20, 0]], mass=5)
    states = Exploration(sim, np.random.default_rng(1)).batch.states()
    assert all(state["position"][:, 0].tolist() == [-20, 20] for state in states)
