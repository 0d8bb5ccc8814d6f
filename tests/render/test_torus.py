"""A torus has no seam."""

import math

import numpy as np
import pytest

import gpusim
from gpusim.model.picture import Filter, Frame, Links
from tests.render.images import discs, drawn, last_frame, light

TORUS = Frame.box(100, 100, wraps=True)


@pytest.mark.parametrize("marks", ["discs", "spheres"])
@pytest.mark.parametrize("copies", [1, 3000], ids=["few", "many"])
@pytest.mark.parametrize("size", [(100, 100), (160, 100)])
def test_a_disc_on_the_corner_shows_all_four_quarters(device, marks, copies, size):
    def lit(place):
        hidden = Filter(np.arange(copies), high=0.5)
        points = discs([place] * copies, 12, filter=hidden)
        return light(drawn(device, points, frame=TORUS, size=size, marks=marks))

    corner, margin = lit([0.3, 99.8]), (size[0] - 100) // 2
    assert corner.sum() == pytest.approx(lit([50, 50]).sum(), rel=0.03)
    assert corner[[[1], [-2]], [margin + 1, -margin - 2]].all()
    assert not corner[:, :margin].any()


def test_links_and_glow_cross_the_edges(device):
    image = light(drawn(device, Links(discs([[5, 50], [90, 50]], 1), 2), frame=TORUS, links=1))
    assert image[50, [2, 95]] == pytest.approx(1, abs=0.02) and not image[50, 10:85].any()

    middle, edge = (drawn(device, discs([[x, 50]], 8), frame=TORUS, glow=3) for x in (43, 93))
    assert middle[50, 55, 0] > 15
    assert np.abs(np.roll(middle, 50, axis=1).astype(int) - edge).max() <= 5


@pytest.mark.parametrize(
    ("source", "params"),
    [("pps/classic", {"width": 96, "height": 64}), ("life/soup", {"width": 48, "height": 32})],
)
def test_panning_goes_on_for_ever_and_tiles_fill_a_tall_picture(source, params, backend):
    width, height = params["width"], params["height"]

    def seen(size=(96, 64), **look):
        plain = {"glow": 0, "fade": 0.3, "membrane": 0, "tile": False, "steps_per_frame": 1}
        sim = gpusim.Simulation(source, backend=backend, look=plain | look, **params)
        return last_frame(sim, 3, size=size).astype(int)

    world = seen()
    far = seen(center=(1000.75 * width, -7 * height))
    assert np.abs(np.roll(world, (32, -24), axis=(0, 1)) - far).mean() < 0.5
    tiled = seen((96, 192), tile=True)
    assert np.abs(np.tile(world, (3, 1, 1)) - tiled).mean() < 0.5
    assert np.ptp(seen((96, 192))[:63], axis=(0, 1)).max() <= 1


def test_the_camera_follows_a_flock_across_the_edge():
    state = {"position": np.random.default_rng(0).normal((9, 5), 0.2, (20, 2)) % 10}
    look = {"follow": True, "zoom": 2, "fade": 1, "glow": 0, "steps_per_frame": 1}
    sim = gpusim.Simulation(
        "vicsek", state=state | {"heading": np.zeros(20)}, width=10, height=10, noise=0, look=look
    )
    for image in gpusim.frames(sim, 100, size=(64, 64)):
        y, x = np.nonzero(image.max(axis=2) > 60)
        assert math.hypot(x.mean() - 32, y.mean() - 32) < 16  # the camera eases after them
    assert sim.state["position"][:, 0].max() < 6
