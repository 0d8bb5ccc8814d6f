"""Selection shows where the genes count, and only there."""

import numpy as np
import pytest

import gpusim


def test_speed_evolves_only_under_selection():
    world = {"width": 100, "height": 60, "meadow": 40, "count": 150, "first_genes": 0.2}
    rows = gpusim.sweep("evolution/race", {"selection": [0, 1]}, seeds=3, steps=1200, **world)
    neutral, selected = ([r["mean_speed"] for r in rows if r["selection"] == s] for s in (0, 1))
    print(f"\nneutral {np.round(neutral, 2)}, selected {np.round(selected, 2)}")
    assert min(selected) > 0.35 and np.mean(neutral) == pytest.approx(0.2, abs=0.05)
