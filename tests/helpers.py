import importlib

import numpy as np
import pytest

from gpusim.model.arrays import shown
from tests.models.other_rules.contract import CONTRACTS

# What puts a few bodies on the GPU, which by default the adaptive integrator steps on the CPU.
LEAPFROG = {"integrator": "leapfrog", "dtype": "float32"}


def assert_same_state(first, second):
    """Bit for bit. Only a state as the engine holds it has the hidden arrays."""
    assert shown(first).keys() == shown(second).keys()
    for name in first.keys() & second.keys():
        assert first[name].dtype == second[name].dtype, name
        np.testing.assert_array_equal(first[name], second[name], err_msg=name)


def contract_of(model_name):
    """The module in which a model tells the shared tests how to try it."""
    if model_name in CONTRACTS:
        return CONTRACTS[model_name]
    return importlib.import_module(f"tests.models.{model_name.replace('-', '_')}.contract")


def assert_steps_as_written_by_hand(sim, step, steps, periods, tolerance):
    """Hold both backends to `step(params, state)`, a reference that shares no code with the rule.

    A pair on a threshold may fall either way, so one particle in a hundred may differ on the GPU.
    """
    for _ in range(steps):
        on_cpu = sim.copy("cpu")
        expected = step(sim.params, on_cpu.state)
        for run, allowed, share in (sim, tolerance, 0.99), (on_cpu, 1e-9, 1):
            run.step()
            for name, values in expected.items():
                miss = run.state[name] - values
                if (period := periods.get(name)) is not None:
                    miss -= np.multiply(period, np.round(miss / period))
                assert (np.abs(miss) <= allowed).mean() >= share, name


def long_cases(cases, *slow):
    """The cases for `parametrize`, of which the slow ones are left to `-m long`."""
    assert set(slow) <= set(cases)
    return [pytest.param(case, marks=pytest.mark.long) if case in slow else case for case in cases]
