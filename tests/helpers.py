import importlib

import numpy as np
import pytest

from gpusim.models import ONE_FILE
from tests.models.one_file.contract import CONTRACTS

# What puts a few bodies on the GPU, which by default the adaptive integrator steps on the CPU.
LEAPFROG = {"integrator": "leapfrog", "dtype": "float32"}


def assert_same_state(first, second):
    """Bit for bit."""
    assert first.keys() == second.keys()
    for name in first:
        assert first[name].dtype == second[name].dtype, name
        np.testing.assert_array_equal(first[name], second[name], err_msg=name)


def contract_of(model_name):
    """The module in which a model tells the shared tests how to try it."""
    if model_name in ONE_FILE:
        return CONTRACTS[model_name]
    return importlib.import_module(f"tests.models.{model_name.replace('-', '_')}.contract")


def long_cases(cases, *slow):
    """The cases for `parametrize`, of which the slow ones are left to `-m long`."""
    assert set(slow) <= set(cases)
    return [pytest.param(case, marks=pytest.mark.long) if case in slow else case for case in cases]
