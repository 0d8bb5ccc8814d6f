"""Gravity as planets with trails, or as stars."""

import math
from dataclasses import replace

from gpusim.look import Look
from gpusim.model import Clock, Stepper
from gpusim.models.gravity.params import GravityParams
from gpusim.models.point_masses import cycling
from gpusim.picture import Frame, Layer, Links, Only, Picture, Points, Scale, Shade, Streak

COLORINGS = ("body", "mass", "speed", "cycle")

# In radii of the view.
SMALLEST_PLANET, LARGEST_PLANET, LARGEST_STAR = 0.018, 0.4, 0.03
TRAIL_WIDTH, LINK_WIDTH = 0.007, 0.003

CORE = 0.1  # share of the total mass from which a body glows like a bulge
BULGE = (0.24, 0.1), (0.1, 0.7), (0.04, 9.0)  # its nested spots: diameter in radii, brightness
HAZE_SPREAD, HAZE_BRIGHTNESS = 7, 0.018  # around the heavier stars, in their own diameters


def picture(params: GravityParams, look: Look, stepper: Stepper, clock: Clock) -> Picture:
    """A body's diameter is the look's size times the root of its mass, within limits."""
    bodies = Points(stepper.view("position"), look.size, _shade(params, look, stepper, clock))
    layers = (_stars if params.starry else _planets)(params, look, stepper, bodies)
    frame = Frame((0, 0, 0), (params.radius, params.radius), deep=params.starry or look.pitch != 0)
    return Picture(frame, (Links(bodies, LINK_WIDTH * params.radius / look.zoom), *layers))


def typical_speed(params: GravityParams) -> float:
    if params.starry:
        return math.sqrt(2 * params.g * params.total_mass / params.radius)
    return params.max_speed


def _planets(params: GravityParams, look: Look, stepper: Stepper, bodies: Points) -> list[Layer]:
    view = params.radius / look.zoom
    least = min(SMALLEST_PLANET * view, look.size)
    scale = Scale(stepper.view("mass"), 0.5, least, max(LARGEST_PLANET * params.radius, look.size))
    return [replace(bodies, scale=scale, streak=Streak(TRAIL_WIDTH * view, stepper.view("id")))]


def _stars(params: GravityParams, look: Look, stepper: Stepper, bodies: Points) -> list[Layer]:
    mass, largest = stepper.view("mass"), LARGEST_STAR * params.radius
    stars = replace(bodies, scale=Scale(mass, 0.5, most=largest), soft=True)
    haze = replace(
        stars,
        diameter=HAZE_SPREAD * look.size,
        scale=Scale(mass, 0.5, most=2.5 * largest),
        only=Only(
            mass, low=1.6 * (1 - params.core_share) * params.total_mass / max(params.count, 1)
        ),
        brightness=HAZE_BRIGHTNESS,
    )
    cores = replace(bodies, only=Only(mass, low=CORE * params.total_mass), soft=True)
    bulge = [
        replace(cores, diameter=size * params.radius, brightness=light) for size, light in BULGE
    ]
    return [stars, haze, *bulge]


def _shade(params: GravityParams, look: Look, stepper: Stepper, clock: Clock) -> Shade:
    if look.color_by == "mass":
        heavy = params.total_mass / max(params.count, 1) if params.starry else params.max_mass + 1
        return Shade(stepper.view("mass"), high=heavy, power=0.5)
    if look.color_by == "speed":
        return Shade(stepper.view("velocity"), high=1.5 * typical_speed(params))
    if look.color_by == "cycle":
        return cycling(stepper.view("color"), look, clock)
    return Shade(stepper.view("color"))
