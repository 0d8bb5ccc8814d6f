"""Galaxies: an exponential disc of stars around one heavy body, balanced under the softened law.

The formulas are those of Binney and Tremaine, Galactic Dynamics (2008), chapters 3, 4 and 6.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gpusim.cpu.all_pairs import Floats
from gpusim.model.arrays import State
from gpusim.models.gravity.params import GravityParams

# Lengths are in scale lengths, over which the surface density falls by a factor of e.
EDGE = 4.0
THICKNESS = 0.06
BULGE_THICKNESS, BULGE_RADIUS = 0.25, 0.6
NEBULAE = 0.05  # share of the outer stars that take the palette's last color
TOOMRE_Q = 1.3
MAX_DISPERSION = 0.25  # of the circular speed
WINDING = 3.2  # radians by which the long axes of the orbits fall behind, per e-fold of radius

# The collision, in radii of the view.
SCALES = 0.17, 0.145
MASS_SHARES = 0.56, 0.44
TILTS = -0.1, 0.75  # radians
APART, PERICENTER, ECCENTRICITY = 1.35, 0.56, 0.55


class Balance(NamedTuple):
    """Angular frequencies of a nearly circular orbit."""

    circular: Floats
    radial: Floats
    vertical: Floats


def disc(params: GravityParams, random: Generator) -> State:
    return _galaxy(params, random, params.count, params.total_mass, params.radius / EDGE * 1.15)


def collision(params: GravityParams, random: Generator) -> State:
    """Two galaxies that spin the way they orbit, which draws the longest tails (Toomre 1972)."""
    semilatus = PERICENTER * (1 + ECCENTRICITY)
    anomaly = -math.acos((semilatus / APART - 1) / ECCENTRICITY)
    speed = math.sqrt(params.g * params.total_mass / (semilatus * params.radius))
    offset = np.array([APART * params.radius, 0, 0])
    approach = speed * np.array([ECCENTRICITY * math.sin(anomaly), semilatus / APART, 0])
    second = int(params.count * MASS_SHARES[1])
    parts = []
    for index, count in enumerate([params.count - second, second][: params.count]):
        mass, scale = MASS_SHARES[index] * params.total_mass, SCALES[index] * params.radius
        part = _galaxy(params, random, max(count, 1), mass, scale)
        cos, sin = math.cos(TILTS[index]), math.sin(TILTS[index])
        tilt = np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]])
        lever = (-MASS_SHARES[1], MASS_SHARES[0])[index]
        part["position"] = part["position"] @ tilt + lever * offset
        part["velocity"] = part["velocity"] @ tilt + lever * approach
        part["color"] = 0.5 + (index - 0.5) * part["color"]  # each its own half of the palette
        parts.append(part)
    return {
        name: np.concatenate([part[name] for part in parts])[: params.count] for name in parts[0]
    }


def _galaxy(
    params: GravityParams, random: Generator, count: int, mass: float, scale: float
) -> State:
    """Make a galaxy at rest at the origin, with the central body in the first row."""
    radius = _radius_holding(np.sort(random.random(count)))  # in order, lookups are fast
    position, velocity = _orbits(random, radius, params, params.softening / scale)
    position[0] = velocity[0] = 0
    weight = random.lognormal(0, 0.8, count)
    weight *= (1 - params.core_share) / weight.sum()
    weight[0] += params.core_share
    color = np.clip(radius / 2.6 + random.normal(0, 0.13, count), 0, 0.86)  # old stars lie inside
    color[(radius > 1) & (random.random(count) < NEBULAE)] = 1
    color[0] = 0
    return {
        "position": (position - weight @ position) * scale,
        "velocity": (velocity - weight @ velocity) * math.sqrt(params.g * mass / scale),
        "mass": weight * mass,
        "color": color,
    }


def _orbits(
    random: Generator, radius: Floats, params: GravityParams, softening: float
) -> tuple[Floats, Floats]:
    """Epicycles about circles of `radius`, in units in which g, the mass and the scale are 1."""
    count = len(radius)
    circular, radial, vertical = _balance(radius, params.core_share, softening)
    density = (1 - params.core_share) * np.exp(-radius) / math.tau
    # Softening itself stops short waves from collapsing, so the stars need less random motion.
    calming = np.exp(-softening * radial**2 / (4 * math.tau * density))
    dispersion = TOOMRE_Q * 3.36 * density / radial * calming
    dispersion = np.minimum(dispersion, MAX_DISPERSION * circular * radius)

    # An epicycle is a complex amplitude: the real part is the offset outward. Those that turn
    # twice around a circle make an ellipse, and nested, twisted ellipses crowd into two arms.
    bearing = random.uniform(0, math.tau, count)
    swing = params.arms * radius * (1 - np.exp(-((radius / (2 * BULGE_RADIUS)) ** 2)))
    wave = swing * np.exp(2j * (bearing + WINDING * np.log1p(radius)))
    epicycle = wave + dispersion / radial * (random.normal(size=(count, 2)) @ [1, 1j])
    distance = radius * np.exp(epicycle.real / radius)
    turn = np.exp(1j * (bearing - 2 * circular / radial * epicycle.imag / radius))
    place = distance * turn
    motion = (-radial * epicycle.imag + 1j * circular * radius**2 / distance) * turn
    height, climb = _thickness(radius) * random.normal(size=(2, count))
    return (
        np.column_stack([place.real, place.imag, height]),
        np.column_stack([motion.real, motion.imag, climb * vertical]),
    )


def _balance(radius: Floats, core_share: float, softening: float) -> Balance:
    """Find the balance of the core's pull and of a smooth disc of rings, at evenly spaced radii."""
    radii = np.linspace(0.02, EDGE, 60)
    rings = _radius_holding((np.arange(200) + 0.5) / 200)
    sources = np.outer(rings, np.exp(1j * math.pi * (np.arange(64) + 0.5) / 64)).ravel()
    offset = np.append(sources, 0) - radii[:, None]
    mass = np.append(np.full(len(sources), (1 - core_share) / len(sources)), core_share)
    depth = np.append(_thickness(np.abs(sources)), 0) ** 2 + _thickness(radii)[:, None] ** 2
    weight = mass / (np.abs(offset) ** 2 + depth + softening**2) ** 1.5
    circular = np.maximum(-(weight * offset.real).sum(axis=1) / radii, 1e-60)
    radial = np.clip(4 * circular + radii * np.gradient(circular, radii), circular, 4 * circular)
    squares = circular, radial, weight.sum(axis=1)
    return Balance(*(np.interp(radius, radii, np.sqrt(square)) for square in squares))


def _radius_holding(share: Floats) -> Floats:
    """The radius within which that share of the stars lies."""
    radius = np.linspace(0.02, EDGE, 500)
    within = np.cumsum(radius * np.exp(-radius) * (1 - (radius / EDGE) ** 4))
    return np.interp(share, within / within[-1], radius)


def _thickness(radius: Floats) -> Floats:
    return THICKNESS + BULGE_THICKNESS * np.exp(-((radius / BULGE_RADIUS) ** 2))
