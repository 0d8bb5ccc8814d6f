import importlib

import numpy as np


def assert_same_state(first, second):
    """Bit for bit."""
    assert first.keys() == second.keys()
    for name in first:
        assert first[name].dtype == second[name].dtype, name
        np.testing.assert_array_equal(first[name], second[name], err_msg=name)


def contract_of(model_name):
    """The module in which a model tells the shared tests how to try it."""
    return importlib.import_module(f"tests.models.{model_name.replace('-', '_')}.contract")
