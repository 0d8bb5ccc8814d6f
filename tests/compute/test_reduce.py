import math

import numpy as np
import pytest

from gpusim.compute import reduce
from gpusim.compute.reduce import Reduce
from gpusim.gl.buffer import Buffer


@pytest.mark.parametrize("count", [0, 1, 63, 64, 65, 2047, 2048, 30_001])
@pytest.mark.parametrize("most_groups", [3, reduce.MOST_GROUPS])
def test_sums_in_double_precision_and_the_same_every_time(device, monkeypatch, count, most_groups):
    monkeypatch.setattr(reduce, "MOST_GROUPS", most_groups)
    values = np.random.default_rng(count).normal(size=(count, 4))
    parts, adder = Buffer.of(device, values, np.float64), Reduce(device, "compute/reduce_totals")
    if count >= reduce.ROWS_PER_GROUP:
        adder.run(count // 2, parts=parts)  # what an earlier run leaves must not matter
    (total,) = adder.run(count, parts=parts).read()
    assert total == pytest.approx([math.fsum(column) for column in values.T], abs=1e-11)
    np.testing.assert_array_equal(adder.run(count, parts=parts).read()[0], total)
