"""What the tests of pictures share."""

import numpy as np

import gpusim
from gpusim.model.look import Look
from gpusim.model.palettes import linear_light
from gpusim.model.picture import Frame, Picture, Points, Shade
from gpusim.render.renderer import Renderer

PLAIN = Look(palette="#ffffff", background="black", glow=0, exposure=0.5)
BOX = Frame.box(100, 100)


def discs(position, diameter, **options):
    return Points(np.array(position, float), diameter, options.pop("shade", Shade()), **options)


def light(image):
    """Coverage, undoing the sRGB curve and the exposure of `PLAIN`."""
    return linear_light(image[..., 0] / 255) / PLAIN.exposure


def centroid(weights):
    """As x, y."""
    return ((np.indices(weights.shape) + 0.5) * weights / weights.sum()).sum(axis=(1, 2))[::-1]


def drawn(device, *layers, size=(100, 100), frame=BOX, **look):
    return Renderer(device, size).image(Picture(frame, layers), PLAIN.with_values(look))


def last_frame(sim, count, **options):
    return list(gpusim.frames(sim, count, **options))[-1]


def correlation(first, second):
    """Of each color about its own mean, so that a background adds nothing."""
    return np.corrcoef(*((each - each.mean(axis=(0, 1))).ravel() for each in (first, second)))[0, 1]
