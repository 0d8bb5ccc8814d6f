import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpusim.jobs.sweeps.varied import checked_axes
from gpusim.model.errors import GpusimError
from gpusim.models import MODELS

PPS = MODELS["pps"].params()


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("alpha", "0:0.5:0.1", [0, 0.1, 0.2, 0.3, 0.4, 0.5]),
        ("alpha", " 10 : -10 : -10 ", [10, 0, -10]),
        ("alpha", "0:10:4", [0, 4, 8]),
        ("alpha", "5:5:1", [5]),
        ("alpha", "3, -1,2,", [3, -1, 2]),
        ("alpha", np.linspace(0, 1, 3), [0, 0.5, 1]),
        (" Count", "1e2:300:100", [100, 200, 300]),
        ("count", range(2), [0, 1]),
        ("boundary", "Wrap, OPEN", ["wrap", "open"]),
    ],
)
def test_values_as_people_give_them(name, values, expected):
    ((tidy_name, found),) = checked_axes(PPS, {name: values}, seeds=1).items()
    assert found == expected
    assert {type(value) for value in found} == {PPS.declared()[tidy_name].kind}


@given(st.integers(-1000, 1000), st.integers(1, 99), st.integers(0, 40))
def test_range_ends_on_its_end_and_holds_the_decimals_as_typed(first, stride, strides):
    hundredths = range(first, first + stride * strides + 1, stride)
    text = f"{first / 100}:{hundredths[-1] / 100}:{stride / 100}"
    assert checked_axes(PPS, {"beta": text}, seeds=1)["beta"] == [n / 100 for n in hundredths]


@pytest.mark.parametrize(
    ("vary", "cause"),
    [
        ({"alpah": [1]}, "did you mean 'alpha'"),
        ({"alpha": "0:1"}, "FROM:TO:STEP"),
        ({"alpha": "0:1:0,5"}, "decimal point"),
        ({"alpha": "0:1:0"}, "never leads"),
        ({"alpha": "1:0:1"}, "never leads"),
        ({"alpha": "0:inf:1"}, "infinity"),
        ({"alpha": "nan"}, "finite"),
        ({"alpha": "0:400:10"}, "between -360 and 360"),
        ({"count": "1:2:0.5"}, "whole number"),
        ({"alpha": []}, "none"),
        ({"alpha": 5}, "a list"),
        ({"alpha": np.array(5)}, "a list"),
        ({"alpha": [1, 2, 1.0]}, "1 is given twice"),
        ({"boundary": "wrap,opne"}, "did you mean 'open'"),
        ({"alpha": "0:1:1e-300"}, "limit of 100,000 runs"),
        ({"count": range(10**30)}, "limit of 100,000 runs"),
        ({"count": itertools.count()}, "limit of 100,000 runs"),
        (dict.fromkeys(["alpha", "beta", "speed"], "0:99.9:0.1"), "1,000,000,000 runs"),
    ],
)
def test_bad_values_are_refused(vary, cause):
    with pytest.raises(GpusimError, match=cause):
        checked_axes(PPS, vary, seeds=1)


def test_seeds_count_toward_the_limit():
    with pytest.raises(GpusimError, match="100,002 runs"):
        checked_axes(PPS, {"alpha": [0, 1]}, seeds=50_001)


def test_value_may_rely_on_another_varied_one():
    movers = MODELS["movers"].params(min_distance=5, max_distance=25)
    vary = {"min_distance": [30, 40], "max_distance": [35, 50]}
    assert checked_axes(movers, vary, seeds=1) == vary
