import numpy as np
import pytest

import gpusim


def test_a_users_own_nuclei_each_grow_a_tree(backend):
    state = {"position": [[-6, 0], [6, 0], [0, 7]]}
    sim = gpusim.Simulation("dla/ballistic", state=state, rate=40, backend=backend)
    sim.step(30)
    assert sim.state["parent"][:3].tolist() == [-1, -1, -1]
    assert np.bincount(sim.state["tree"]).min() > 10 and sim.state["tree"].max() == 2


@pytest.mark.parametrize("radius", [1, 2.7, 90])
def test_a_ring_is_closed(radius):
    ring = gpusim.Simulation("dla/wreath", nucleus_radius=radius, backend="cpu").state["position"]
    assert np.hypot(*ring.T) == pytest.approx(radius)
    gaps = np.hypot(*(ring - np.roll(ring, 1, axis=0)).T)
    assert gaps.min() > 1 - 1e-9 and gaps.max() < 1.2


def test_scattered_nuclei_follow_the_seed():
    first, second = (gpusim.Simulation("dla/reef", seed=seed, nuclei=500) for seed in (1, 2))
    assert len(first.state["position"]) == 500
    assert first.measure()["extent"] <= first.params.nucleus_radius
    assert not np.allclose(first.state["position"], second.state["position"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"state": {"position": []}}, "position has 0 rows"),
        ({"state": {"position": [[0, 0], [3, 0], [3, 0.9]]}}, r"\[1\] and position\[2\] overlap"),
        ({"state": {"position": np.zeros((500_000, 2))}}, "overlap"),
        ({"state": {"position": [[-30.7, 0], [30.7, 0]]}, "nucleus": "line"}, "overlap"),
        ({"state": {"position": [[0, 0], [40, 0]]}}, r"position\[1\] lies outside"),
        ({"state": {"position": [[0, -40]]}, "nucleus": "line"}, "lies outside"),
        ({"state": {"position": [[0, 0], [1, 0]], "parent": [1, -1]}}, "an earlier row"),
        ({"state": {"position": [[0, 0], [1, 0]], "parent": [-1, 0], "arrival": [2, 1]}}, "before"),
        ({"state": {"parent": [-1, 0]}}, "parent has 2 rows, so it needs a position"),
        ({"state": {"heading": [0]}}, "needs a walker"),
        ({"state": {"walker": [[5, 5], [9, 9]], "launch": [3, 3]}}, "a number twice"),
        ({"nucleus": "ring", "nucleus_radius": 40}, "no room to grow"),
        ({"nucleus": "scatter", "nuclei": 100_000}, "don't fit"),
        ({"max_discs": 10**10}, "max_discs"),
    ],
)
def test_nonsense_is_refused(arguments, cause):
    with pytest.raises(gpusim.GpusimError, match=cause):
        gpusim.Simulation("dla/ballistic", **arguments)
