import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpusim
from gpusim.rules.measuring import lattices

sides = st.one_of(st.floats(1, 130), st.sampled_from([16, 17, 32.5, 97, 112.01]))


@pytest.mark.filterwarnings("ignore:the given state")
@given(sides, sides, st.sampled_from(["wrap", "open"]), st.integers(0, 99))
def test_dhi_is_that_of_every_point_against_every_particle(width, height, boundary, seed):
    random, world = np.random.default_rng(seed), np.array([width, height])
    centers = random.choice([0, 1, *random.random(2)], (3, 2)) * world
    position = centers.repeat(18, axis=0) + random.normal(0, 1.5, (54, 2))
    shape = {"width": width, "height": height, "boundary": boundary}
    sim = gpusim.Simulation("pps", backend="gpu", state={"position": position}, **shape)
    offset = np.argwhere(np.ones(np.ceil(world).astype(int)))[:, None] - sim.state["position"]
    if boundary == "wrap":
        offset -= world * np.round(offset / world)
    expected = ((np.linalg.norm(offset, axis=2) < 5).sum(axis=1) > 14).mean()
    assert sim.measure()["dhi"] == sim.copy("cpu").measure()["dhi"] == expected


def test_a_wide_world_is_searched_only_around_its_crowds(backend):
    wide = {"count": 100, "width": 32_768, "height": 32_768}
    crowd = gpusim.Simulation("pps", backend=backend, start="point", **wide)
    lattice = lattices(crowd.run.preset.model.rule, crowd.params)["dhi"]
    assert len(lattice.crowded_tiles(crowd.state["position"])) == 4
    assert crowd.measure()["dhi"] * 32_768**2 == 69  # the points of the lattice nearer than 5
    assert gpusim.Simulation("pps", backend=backend, **wide).measure()["dhi"] == 0
