"""The PPS as discs."""

import math

from gpusim.look import Look
from gpusim.model import Clock, Stepper
from gpusim.models.pps.params import MAGENTA, PpsParams
from gpusim.picture import Frame, Picture, Points, Shade

COLORINGS = ("neighbors", "kind", "heading")


def picture(params: PpsParams, look: Look, stepper: Stepper, clock: Clock) -> Picture:
    position = stepper.view("position")
    values = stepper.view(look.color_by)
    if look.color_by == "neighbors":
        shade = Shade(values, high=_crowd(params, len(position)))
    elif look.color_by == "kind":
        shade = Shade(values, high=MAGENTA)
    else:
        shade = Shade(values, high=math.tau, cyclic=True)
    return Picture(Frame.box(*params.world), (Points(position, look.size, shade),))


def _crowd(params: PpsParams, count: int) -> float:
    """The N at the top of the palette. A frame's own largest N would make the colors flicker."""
    if params.start == "point":
        return max(count / 3, 1)
    even = count * math.pi * params.radius**2 / (params.width * params.height)
    return max(min(6 * even, count / 3), 1)
