"""Pictures whose answers are known in advance."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpusim
from gpusim.look import Look
from gpusim.palettes import linear_light
from gpusim.picture import Frame, Links, Only, Picture, Points, Scale, Shade, Streak
from gpusim.render.camera import Camera
from gpusim.render.renderer import Renderer

PLAIN = Look(palette="#ffffff", background="black", glow=0, exposure=0.5)
BOX = Frame.box(100, 100)
EMPTY = Picture(BOX, ())


def discs(position, diameter, **options):
    return Points(np.array(position, float), diameter, options.pop("shade", Shade()), **options)


def light(image):
    """Coverage, undoing the sRGB curve and the exposure of `PLAIN`."""
    return linear_light(image[..., 0] / 255) / PLAIN.exposure


def centroid(weights):
    """As x, y."""
    return ((np.indices(weights.shape) + 0.5) * weights / weights.sum()).sum(axis=(1, 2))[::-1]


def drawn(device, *layers, size=(100, 100), frame=BOX, **look):
    return Renderer(device, size).image(Picture(frame, layers), PLAIN.changed(look))


def film(device, pictures, frames=1.0, **changes):
    renderer, look = Renderer(device, (100, 100)), PLAIN.changed(changes)
    for picture in pictures:
        renderer.begin(picture, look, frames, 0)
        renderer.stamp(picture)
    return renderer, look


@pytest.mark.parametrize("soft", [False, True])
@pytest.mark.parametrize("diameter", [0.4, 1, 3.3, 40])
@pytest.mark.parametrize("copies", [1, 3000], ids=["few", "many"])
def test_disc_holds_the_light_of_its_area_wherever_it_lies(device, diameter, soft, copies):
    for x in 50, 50.25, 50.5:
        position = [[x, 49.9]] + [[-500, -500]] * (copies - 1)
        image = drawn(device, discs(position, diameter, soft=soft))
        assert light(image).sum() == pytest.approx(math.pi * diameter**2 / 4, rel=0.06)


@pytest.mark.parametrize(
    ("frame", "pixel"), [(BOX, (60, 20)), (Frame((50, 50, 0), (50, 50)), (60, 80))]
)
def test_world_is_fitted_into_a_wide_picture_with_the_right_side_up(device, frame, pixel):
    image = light(drawn(device, discs([[10, 20]], 6), size=(200, 100), frame=frame))
    assert centroid(image) == pytest.approx(pixel, abs=0.05)


def test_scale_filter_and_shade(device):
    values = np.array([0.0, 4.0, 9.0])
    options = {"shade": Shade(values, 0, 4), "scale": Scale(values, 0.5, least=4)}
    points = discs([[20, 50], [50, 50], [80, 50]], 5, only=Only(values, high=5), **options)
    image = linear_light(drawn(device, points, palette="red, blue") / 255) / PLAIN.exposure
    assert image.sum(axis=(0, 1)) == pytest.approx([math.pi * 4, 0, math.pi * 25], rel=0.03)


def test_links_join_every_pair(device):
    image = light(drawn(device, Links(discs([[10, 10], [90, 10], [10, 90]], 1), 2), links=0.5))
    assert [image[10, 50], image[50, 10], image[50, 50]] == pytest.approx([0.5, 0.5, 0.4], abs=0.1)
    assert image[80, 80] == 0


def test_on_a_light_background_marks_are_ink(device):
    image = drawn(device, discs([[50, 50]] * 5, 20), palette="#0072b2", background="white", glow=2)
    assert image[50, 50].tolist() == [0x00, 0x72, 0xB2] and image[50, 65].tolist() == [255] * 3


def test_trail_fades_by_its_share_at_any_rate_and_clears_completely(device):
    def after(count, frames):
        pictures = [Picture(BOX, (discs([[50, 50]], 20),))] + [EMPTY] * count
        renderer, look = film(device, pictures, frames, fade=0.1)
        return light(renderer.image(EMPTY, look))

    assert after(10, 1)[50, 50] / after(0, 1)[50, 50] == pytest.approx(0.9**10, rel=0.03)
    assert after(5, 2)[50, 50] == pytest.approx(after(10, 1)[50, 50], rel=0.02)
    assert after(10, 0)[50, 50] == after(0, 1)[50, 50]  # paused
    assert not after(130, 1).any()


def test_camera_move_leaves_no_smear(device):
    renderer, look = film(device, [Picture(BOX, (discs([[50, 50]], 20),))], fade=0)
    assert renderer.image(EMPTY, look).any()
    assert not renderer.image(EMPTY, look.changed({"zoom": 1.1})).any()


def test_streak_of_a_fast_orbit_is_round(device):
    """At twelve places a turn, straight segments would lie 0.9 pixels inside on average."""
    places = 50 + 50j + 40 * np.exp(1j * np.arange(13) * math.tau / 12)
    orbit = [discs([[place.real, place.imag]], 0.01, streak=Streak(1.5)) for place in places]
    renderer, look = film(device, [Picture(BOX, (points,)) for points in orbit], fade=0)
    image = light(renderer.image(EMPTY, look))[:50]  # the half without the first stretch
    radius = np.hypot(*(np.indices(image.shape) + 0.5 - 50))
    assert np.average(radius, weights=image) == pytest.approx(40, abs=0.2)
    assert image.sum() == pytest.approx(0.6 * 1.5 * math.pi * 40, rel=0.05)


def test_streak_follows_its_key_when_rows_vanish_and_skips_a_wrap(device):
    def at(position, keys):
        return Picture(BOX, (discs(position, 0.01, streak=Streak(2, np.array(keys), longest=60)),))

    moves = [at([[10, 10], [10, 90]], [0, 1]), at([[40, 90]], [1]), at([[99, 20]], [1])]
    renderer, look = film(device, moves, fade=0)
    image = renderer.image(EMPTY, look)
    assert image[90, 25].any() and not image[15:85].any()


def test_4k_frame_scaled_down_matches_the_720p_frame():
    def last(size):
        sim = gpusim.Simulation("pps/cells")
        sim.step(200)
        return linear_light(np.arange(256) / 255)[list(gpusim.frames(sim, 2, size=size))[-1]]

    small = last((1280, 720))
    large = last((3840, 2160)).reshape(720, 3, 1280, 3, 3).mean(axis=(1, 3))
    assert large.mean() == pytest.approx(small.mean(), rel=0.04)
    assert np.abs(large - small).mean() < 0.1 * small.mean()


def test_supersampling_keeps_the_light(device):
    points = discs([[30.3, 50], [70, 50.6]], 5)
    fine = light(drawn(device, points, supersample=3))
    assert fine.sum() == pytest.approx(light(drawn(device, points)).sum(), rel=0.01)


@given(
    yaw=st.floats(-180, 180),
    pitch=st.floats(-50, 50),
    zoom=st.floats(0.1, 100),
    y_down=st.booleans(),
    pixel=st.tuples(st.floats(0, 300), st.floats(0, 200)),
)
def test_camera_maps_a_pixel_to_the_plane_and_back(yaw, pitch, zoom, y_down, pixel):
    look = Look(yaw=yaw, pitch=pitch, zoom=zoom, center=(3, -4))
    camera = Camera(Frame((0, 0, 0), (10, 10), y_down), look, (300, 200))
    assert camera.to_pixels(camera.to_world(pixel)[None])[0] == pytest.approx(pixel, abs=1e-6)


def test_tilted_camera_draws_where_it_says_and_nearer_things_larger(device):
    frame, look = Frame((0, 0, 0), (50, 50), deep=True), {"pitch": 60, "yaw": 20}
    near, far = (
        light(drawn(device, discs([[5, y, 8]], 8), frame=frame, **look)) for y in (-30, 30)
    )
    expected = Camera(frame, PLAIN.changed(look), (100, 100)).to_pixels(np.array([[5.0, -30, 8]]))
    assert centroid(near) == pytest.approx(expected[0], abs=0.1)
    assert near.sum() > 1.5 * far.sum()
