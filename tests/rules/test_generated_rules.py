"""Rules that nobody wrote: the two backends agree on each, and the kernel is valid GLSL."""

import numpy as np
import pytest
from hypothesis import settings

import gpusim
from gpusim import Table, vector
from gpusim.rules import functions
from tests.gpu.test_shaders import assert_valid
from tests.gpu.test_shaders import pytestmark as needs_validator
from tests.rules.models import grid, model

# Each letter stands for an expression: a float, vector, integer or truth value.
FORMS = {
    "F": [
        *("(F + F)", "(F - F)", "(F * F)", "(F / (1 + abs(F)))", "np.sin(F)", "np.cos(F)", "-F"),
        *(
            "np.tanh(F)",
            "np.exp(-abs(F))",
            "np.log(1e-3 + abs(F))",
            "np.sqrt(abs(F))",
            "np.sign(F)",
        ),
        *("np.arctan2(F, F)", "np.floor(F)", "(F % 2.5)", "np.minimum(F, F)", "np.clip(F, -1, 2)"),
        *("np.where(B, F, F)", "np.dot(V, V)", "np.linalg.norm(V)", "V.y", "(I * 0.5)", "F**2"),
        *("(abs(F) ** 0.7)", "self.table[I % 3, I % 3]", "near.sum(f)", "near.mean(f)"),
        *("np.minimum(near.min(f), 9)", "np.maximum(near.max(f, where=b), -9)"),
    ],
    "V": ["(V + V)", "(F * V)", "np.where(B, V, V)", "np.tanh(V)", "abs(V)", "near.sum(v)"],
    "I": [
        "(I + I)",
        "(I * I % 97)",
        "(I // 3)",
        "(I ^ I)",
        "np.where(B, I, I)",
        "near.sum(b)",
        "near.sum(i)",
    ],
    "B": ["(F < F)", "(I >= I)", "(I == I)", "(B & B)", "(B | B)", "~B", "near.any(b)"],
}
OWN = {
    "F": ["me.a", "me.tiny", "me.random()", "me.normal()", "me.position.x"],
    "V": ["me.v", "me.position"],
    "I": ["me.k", "near.count"],
    "B": ["me.on"],
}
OTHERS = {
    "F": ["near.a", "near.tiny", "near.distance"],
    "V": ["near.v", "near.offset"],
    "I": ["near.k"],
    "B": ["near.on"],
}


def expression(random, kind, depth, in_loop):
    """A small letter is an expression within a reduction."""
    if depth <= 0:
        return random.choice(OTHERS[kind] if in_loop and random.random() < 0.7 else OWN[kind])
    form, parts = random.choice(FORMS[kind]), []
    for before, letter, after in zip(f" {form}", form, f"{form[1:]} ", strict=False):
        alone = letter.upper() in FORMS and not (before.isalpha() or after.isalpha())
        deeper = depth - random.integers(1, 3), in_loop or letter.islower()
        parts.append(f"({expression(random, letter.upper(), *deeper)})" if alone else letter)
    return "".join(parts)


def start(self, rng):
    return {
        "a": rng.normal(0, 2, self.count),
        "tiny": 10 ** rng.uniform(-9, 0, self.count),
        "v": rng.normal(size=(self.count, 3 if self.depth else 2)),
        "k": rng.integers(-20, 20, self.count),
        "on": rng.random(self.count) < 0.5,
    }


def start_cells(self, rng):
    sized = type("Sized", (), {"count": np.prod(self.shape), "depth": 0})
    return {n: v.reshape(self.shape + v.shape[1:]) for n, v in start(sized, rng).items()}


def generated_with_cells(seed):
    """A grid of two phases or, for an odd seed, particles that are born and die on one."""
    random = np.random.default_rng(seed)

    def changes(*more):
        a, v, k, on = (expression(random, kind, 4, False) for kind in "FVIB")
        return f"dict(a=np.tanh({a}), v=np.tanh({v}), k={k} % 50, on={on}, {', '.join(more)})"

    def method(name, *phases):
        print(text := f"def {name}:\n" + "".join(f"    yield {phase}\n" for phase in phases))
        exec(text, found := {"np": np, "vector": vector})
        return found[name.partition("(")[0]]

    world = {"width": int(random.integers(1, 14)), "height": int(random.integers(1, 9))}
    world |= {"boundary": random.choice(["wrap", "walls"]), "table": Table(3)}
    if seed % 2 == 0:
        step = method("step(self, me, near)", changes(), changes("tiny=self.world.mean(me.a)"))
        return grid(step, start_cells, radius=random.choice([1, 1.5, 3.2]), **world)
    dies, splits, move, term = (expression(random, kind, 2, False) for kind in "BBVF")
    moving = changes(f"position=me.position + np.tanh({move})", "tiny=me.cell(me.v).food")
    ending = f"dict(dies={dies}, splits={splits}, child=dict(a={term}), k=near.rank(near.on))"
    step_cells = method(
        "step_cells(self, me, near, here)", "dict(food=here.sum(here.a) + near.mean(near.food))"
    )
    cells = {
        "start_cells": lambda self, rng: {"food": rng.random(self.shape)},
        "step_cells": step_cells,
    }
    return model(method("step(self, me, near)", moving, ending), start, **world, **cells)


def generated(seed):
    random = np.random.default_rng(seed)
    a, v, k, on, move = (expression(random, kind, 5, False) for kind in "FVIBV")
    text = f"dict(a={a}, v={v}, k={k} % 50, on={on}, position=me.position + np.tanh({move}))"
    print(text)
    world = {
        "depth": random.choice([0, 4.3]),
        "radius": random.choice([None, 0.4, 1.5, 4.0]),
        "boundary": random.choice(["wrap", "open"]),
    }
    step = eval(f"lambda self, me, near: {text}", {"np": np, "vector": vector})
    return model(step, start, table=Table(3), **world)


# Seed 1001 takes the remainder of tiny negative numbers, so half its particles are borderline.
@pytest.mark.parametrize("seed", [*range(max(settings().max_examples, 40)), 1001])
def test_the_backends_agree(seed):
    sim = gpusim.Simulation(generated(seed), backend="gpu", seed=seed)
    report = gpusim.compare(sim, steps=1)
    assert report.passed
    reference = sim.copy("cpu")
    sim.step()
    reference.step()
    # This uses none of compare's bounds, so it leaves room for particles on a threshold.
    for name, values in reference.state.items():
        scale = 1e-3 * (1 + np.abs(values).max())
        close = np.isclose(sim.state[name], values, atol=scale).mean()
        assert close > 0.8 - report.borderline / len(values), name


@pytest.mark.parametrize("seed", range(settings().max_examples))
def test_they_agree_with_cells_phases_and_births(seed):
    assert gpusim.compare(gpusim.Simulation(generated_with_cells(seed), seed=seed), steps=2).passed


@needs_validator
def test_their_kernels_are_valid(tmp_path):
    presets = [gpusim.Simulation(generated(seed), backend="cpu").run.preset for seed in range(30)]
    texts = [text for preset in presets for text in preset.model.kernel_texts(preset.params)]
    crowded = [text.replace("\n", "\n#define CROWDED 1\n", 1) for text in texts]
    for preset in (gpusim.Simulation(generated_with_cells(n)).run.preset for n in range(8)):
        texts += preset.model.kernel_texts(preset.params)
    assert_valid([("step.comp", text) for text in texts + crowded], tmp_path)


def test_compare_catches_a_mistake_in_the_trace_itself(monkeypatch):
    def step(self, me, near):
        return {"a": near.sum(np.arctan(near.a))}

    assert gpusim.compare(gpusim.Simulation(model(step, start)), 1).passed
    monkeypatch.setitem(functions.COMPOSED, "arctan", lambda x: np.arctan2(x, 1.0001))
    assert not gpusim.compare(gpusim.Simulation(model(step, start)), 1).passed


@pytest.mark.parametrize(("wrong_by", "passes"), [(0, True), (1, True), (2, False)])
def test_only_a_pair_on_the_radius_is_borderline(break_shader, wrong_by, passes):
    def step(self, me, near):
        return {"k": near.count}

    position = [[1, 1], [2.5, 1], [5, 5], [6.501, 5]]
    reach = ["reach", "1.0000002 * reach", "1.002 * reach"][wrong_by]
    break_shader("squared < reach * reach", f"squared < {reach} * reach")
    sim = gpusim.Simulation(model(step, start), state={"position": position})
    report = gpusim.compare(sim, 1)
    assert report.passed == passes
    assert not passes or report.borderline == 2 * wrong_by


def test_a_result_that_float32_loses_is_warned_of_and_fails():
    def step(self, me, near):
        return {"a": near.sum(1e-4**12 / near.distance**12)}

    with pytest.raises(
        gpusim.GpusimError, match=r"test_generated_rules.py:\d+: 1e-48 is past the range"
    ):
        sim = gpusim.Simulation(model(step, start, width=1e-2, height=1e-2, radius=2e-3, count=9))
        assert not gpusim.compare(sim, 1).passed
