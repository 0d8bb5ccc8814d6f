import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpusim.compute.sort import RUN, Sort

ALL_BITS = 2**64 - 1


def assert_sorts(sort, seed, mask):
    """Keys keep the bits of `mask`: with few bits, many are equal and the cargo shows the order."""
    pairs = np.random.default_rng(seed).integers(0, 2**64, (sort.items.rows, 2), np.uint64)
    pairs[:, 0] &= np.uint64(mask)
    sort.items.write(pairs.view(np.uint32))
    sort.run()
    expected = pairs[np.argsort(pairs[:, 0], kind="stable")]
    np.testing.assert_array_equal(sort.items.read(), expected.view(np.uint32))


@pytest.mark.parametrize("count", [0, 1, 2, RUN - 1, RUN, RUN + 1, 70_001])
def test_sorts_as_numpy_does_at_each_run(device, count):
    sort = Sort(device, count)
    for seed, mask in enumerate([ALL_BITS, 0, 2**63 + 2**31 + 1]):
        assert_sorts(sort, seed, mask)


@given(count=st.integers(0, 3000), seed=st.integers(0, 99), mask=st.integers(0, ALL_BITS))
def test_is_stable_whichever_bits_vary(device, count, seed, mask):
    assert_sorts(Sort(device, count), seed, mask)
