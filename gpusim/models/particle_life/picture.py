"""Particle Life as discs."""

from gpusim.look import Look
from gpusim.model import Clock, Stepper
from gpusim.models.particle_life.params import ParticleLifeParams
from gpusim.picture import Frame, Picture, Points, Shade

COLORINGS = ("species", "speed")
FAST = 4.0  # units per step, at the top of the palette


def picture(params: ParticleLifeParams, look: Look, stepper: Stepper, clock: Clock) -> Picture:
    if look.color_by == "species":  # each in the middle of its share, as a palette's ends may match
        shade = Shade(stepper.view("species"), low=-0.5, high=params.species_count - 0.5)
    else:
        shade = Shade(stepper.view("velocity"), high=FAST, power=0.7)
    return Picture(Frame.box(*params.world), (Points(stepper.view("position"), look.size, shade),))
