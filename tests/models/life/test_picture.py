"""Boards drawn at sizes where every pixel's value is known."""

import numpy as np
import pytest

import gpusim
from gpusim.model.palettes import linear_light

# Half of full brightness is below the tone curve's knee, so light stays linear.
PLAIN = {"palette": "#ffffff", "background": "#000000", "glow": 0, "exposure": 0.5, "fade": 1}
PLAIN |= {"grid": 0}


def board(cells, backend="gpu", look=None, **params):
    look = PLAIN | (look or {})
    return gpusim.Simulation("life", backend=backend, state={"cells": cells}, look=look, **params)


def coverage(image):
    return 2 * linear_light(image[..., 1] / 255)


def noise(height, width):
    return np.random.default_rng(0).integers(0, 2, (height, width))


def test_from_near_cells_are_crisp_squares(backend):
    cells = noise(21, 70)
    image = board(cells, backend).render((70 * 6, 21 * 6))
    np.testing.assert_allclose(coverage(image), np.kron(cells, np.ones((6, 6))), atol=0.02)


def test_the_far_corner_of_a_wide_board_is_as_crisp():
    cells = noise(16, 16_384)
    look = {"center": (16_376, 8), "zoom": 1024}
    image = board(cells, look=look).render((320, 320))
    np.testing.assert_allclose(
        coverage(image), np.kron(cells[:, -16:], np.ones((20, 20))), atol=0.04
    )


@pytest.mark.parametrize("cells_per_pixel", [1, 2, 2.5, 7, 30])
def test_from_far_a_pixel_is_the_average_of_its_cells(cells_per_pixel):
    cells = noise(int(10 * cells_per_pixel), int(22 * cells_per_pixel))
    halves, side = np.kron(cells, np.ones((2, 2))), int(2 * cells_per_pixel)
    expected = halves.reshape(10, side, 22, side).mean(axis=(1, 3))
    np.testing.assert_allclose(coverage(board(cells).render((22, 10))), expected, atol=0.02)


def test_edge_pixels_hold_their_share_of_the_board():
    image = board(np.ones((40, 40)), look={"zoom": 0.45}).render((10, 10))
    share = np.array([0, 0, 0.25, 1, 1, 1, 1, 0.25, 0, 0])
    np.testing.assert_allclose(coverage(image), np.outer(share, share), atol=0.02)


@pytest.mark.parametrize("supersample", [1, 3])
def test_the_grid_is_a_pixel_wide_on_each_cells_edge(supersample):
    cells, look = noise(5, 7), {"grid": 1, "supersample": supersample}
    shown = coverage(board(cells, look=look).render((7 * 16, 5 * 16)))
    on_line = np.logical_or.outer(np.arange(5 * 16) % 16 == 0, np.arange(7 * 16) % 16 == 0)
    squares = np.kron(cells, np.ones((16, 16)))
    np.testing.assert_allclose(shown[~on_line], squares[~on_line], atol=0.02)
    assert 0.02 < shown[on_line].min() <= shown[on_line].max() < 0.2, (
        "faint, on live and dead cells"
    )


def test_from_far_there_is_no_grid():
    with_grid, without = (board(noise(9, 9), look={"grid": on}).render((54, 54)) for on in (1, 0))
    np.testing.assert_array_equal(with_grid, without)


def test_dead_cell_leaves_a_trail_that_fades_by_the_looks_share():
    sim = board([[0, 0, 0], [0, 1, 0], [0, 0, 0]], look={"fade": 0.25, "steps_per_frame": 1})
    images = [coverage(image) for image in gpusim.frames(sim, 4, size=(30, 30))]
    trail = np.array([image[15, 15] for image in images])
    assert 0.2 < trail[0] < 1
    np.testing.assert_allclose(trail[1:] / trail[:-1], 0.75, atol=0.02)
    assert not images[0][:10].any()
