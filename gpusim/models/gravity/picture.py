"""Gravity as planets with trails, or as stars."""

import math
from dataclasses import replace

from gpusim.look import Look
from gpusim.model import Clock, Stepper
from gpusim.models.gravity.params import GravityParams
from gpusim.models.point_masses import cycling, framing
from gpusim.picture import Links, Only, Picture, Points, Scale, Shade, Streak, Values

COLORINGS = ("body", "mass", "speed", "cycle")

# In radii of the view.
SMALLEST_PLANET, LARGEST_PLANET, LARGEST_STAR, LARGEST_HAZE = 0.028, 0.4, 0.03, 0.075
TRAIL_WIDTH, LINK_WIDTH = 0.007, 0.003

CORE = 0.1  # share of the total mass from which a body glows like a bulge
BULGE = (0.24, 0.1), (0.1, 0.7), (0.04, 9.0)  # its nested spots: diameter in radii, brightness
HAZY = 1.6  # stars this many times as heavy as most lie in a haze
HAZE_SPREAD, HAZE_BRIGHTNESS = 7, 0.018


def picture(params: GravityParams, look: Look, stepper: Stepper, clock: Clock) -> Picture:
    """A body's diameter is the look's size times the root of its mass, within limits."""
    position, mass = stepper.view("position"), stepper.view("mass")
    frame = framing(position, params.radius, look, deep=params.starry or look.pitch != 0)
    view = frame.half_size[1] / look.zoom
    bodies = Points(position, look.size, _shade(params, look, stepper, clock))
    links = Links(bodies, LINK_WIDTH * view)
    if params.starry:
        return Picture(frame, (links, *_stars(params, bodies, mass)))
    least = min(SMALLEST_PLANET * view, look.size * frame.half_size[1] / params.radius)
    scale = Scale(mass, 0.5, least, max(LARGEST_PLANET * params.radius, look.size, least))
    streak = Streak(TRAIL_WIDTH * view, stepper.view("id"))
    return Picture(frame, (links, replace(bodies, scale=scale, streak=streak)))


def typical_speed(params: GravityParams) -> float:
    if params.starry:
        return math.sqrt(params.g * params.total_mass / params.radius) * 1.3
    return params.max_speed


def _star_mass(params: GravityParams) -> float:
    in_stars = 1 if params.start == "plummer" else 1 - params.core_share
    return in_stars * params.total_mass / max(params.count, 1)


def _stars(params: GravityParams, bodies: Points, mass: Values) -> list[Points]:
    spots = replace(bodies, soft=True)
    stars = replace(spots, scale=Scale(mass, 0.5, most=LARGEST_STAR * params.radius))
    haze = replace(
        spots,
        diameter=HAZE_SPREAD * bodies.diameter,
        scale=Scale(mass, 0.5, most=LARGEST_HAZE * params.radius),
        only=Only(mass, low=HAZY * _star_mass(params)),
        brightness=HAZE_BRIGHTNESS,
    )
    cores = replace(spots, only=Only(mass, low=CORE * params.total_mass))
    bulge = [replace(cores, diameter=size * params.radius, brightness=lit) for size, lit in BULGE]
    return [stars, haze, *bulge]


def _shade(params: GravityParams, look: Look, stepper: Stepper, clock: Clock) -> Shade:
    if look.color_by == "mass":
        heavy = 4 * _star_mass(params) if params.starry else params.max_mass + 1
        return Shade(stepper.view("mass"), high=heavy, power=0.5)
    if look.color_by == "speed":
        return Shade(stepper.view("velocity"), high=1.5 * typical_speed(params))
    if look.color_by == "cycle":
        return cycling(stepper.view("color"), look, clock)
    return Shade(stepper.view("color"))
