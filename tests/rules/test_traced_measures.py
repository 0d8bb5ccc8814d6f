"""A measure of plain arithmetic runs on the GPU, and gives what numpy gives."""

import numpy as np
import pytest

import gpusim
from gpusim import Param, Table
from gpusim.rules import gpu
from tests.rules.models import model

PLAIN = {
    "mean": lambda s: s["a"].mean(),
    "speed": lambda s: np.linalg.norm(s["v"], axis=1).mean(),
    "drift": lambda s: np.linalg.norm(s["v"].mean(axis=0)),
    "kinetic": lambda s: 0.5 * np.sum(s["a"][:, None] * s["v"] ** 2) / len(s["a"]),
    "spread": lambda s: s["position"].var(axis=0).sum() + np.std(s["a"]),
    "extremes": lambda s: s["v"][:, 0].max() - np.min(s["v"]) + s["k"].max(),
    "counts": lambda s: np.count_nonzero(s["k"] > 2) + (s["k"] == 1).sum() + np.any(s["a"] > 99),
    "large": lambda s: s["big"].sum() % 1000,
    "chosen": lambda s: np.where(s["k"] > 2, np.clip(s["a"], 0, 1), 0).sum(),
    "cells": lambda s: (s["food"] ** 2).mean() / s["a"].size,
    "constant": lambda s: 3,
}
OTHERS = {
    "median": lambda s: np.median(s["a"]),
    "masked": lambda s: s["a"][s["k"] > 2].mean(),
    "first": lambda s: s["a"][0] + s["v"][1].sum(),
    "rows": lambda s: s["food"].sum(axis=0).max(),
    "branch": lambda s: 1 if s["a"].mean() > 0 else 2,
    "overflow": lambda s: ((1e20 * s["a"]) ** 2).sum(),
    "underflow": lambda s: ((1e-25 * s["a"]) ** 2).sum(),
    "nan": lambda s: np.sqrt(s["a"] - 1).max(),
}


def start(self, rng):
    numbers = {"a": rng.normal(1, 1, self.count), "k": rng.integers(5, size=self.count)}
    return numbers | {"v": rng.normal(1, 1, (self.count, 2)), "big": 2**30 + numbers["k"]}


def measured(measures):
    return model(
        lambda self, me, near: {"a": me.a + near.count},
        start,
        start_cells=lambda self, rng: {"food": rng.random(self.shape)},
        measure=lambda self, s: {n: self.gain * self.unit[0] * f(s) for n, f in measures.items()},
        **{"width": 12, "height": 9, "gain": Param(2.0, 0, 9), "unit": Table([0.5])},
    )


@pytest.fixture(autouse=True)
def small_worlds_too(monkeypatch):
    monkeypatch.setattr(gpu, "LEAST_TRACED", 0)


def test_arithmetic_and_reductions_read_no_state(gl_calls):
    sim = gpusim.Simulation(measured(PLAIN), backend="gpu")
    sim.step()
    gl_calls.clear()
    found = sim.measure()
    assert max(read.size for read in gl_calls.reads) < 400
    assert found == pytest.approx({n: float(f(sim.state)) for n, f in PLAIN.items()}, rel=1e-5)


@pytest.mark.parametrize("name", OTHERS)
def test_anything_else_is_left_to_numpy(name):
    sim = gpusim.Simulation(measured({name: OTHERS[name]}), backend="gpu")
    assert sim.measure() == pytest.approx(sim.copy("cpu").measure(), 1e-12, 0, nan_ok=True)


def test_each_world_of_a_sweep_gets_its_own():
    rows = gpusim.sweep(cls := measured(PLAIN), {"gain": [1, 3], "count": [40, 70]}, steps=1)
    for row in rows:
        (sim := gpusim.Simulation(cls, gain=row["gain"], count=row["count"])).step()
        assert sim.measure().items() <= row.items()
