"""Small models for the tests, made from a function or from text."""

import textwrap

import numpy as np

import gpusim


def model(step, start=None, **attributes):
    """`step(self, me, near)` and `start(self, rng)` as a class."""
    attributes = {"count": 60, "width": 10.3, "height": 7.1, "radius": 1.5} | attributes
    methods = {"step": step} | ({"start": start} if start else {})
    return type("Tried", (gpusim.ParticleModel,), attributes | methods)


def zeros(*names, **others):
    return lambda self, rng: {name: np.zeros(self.count) for name in names} | others


def stepped(cls, backend, steps=1, **arguments):
    sim = gpusim.Simulation(cls, backend=backend, **arguments)
    sim.step(steps)
    return sim.state


FLOCK = '''"""A flock."""
import numpy as np
from gpusim import Param, ParticleModel, Table, vector

class Flock(ParticleModel):
    count, width, height = 300, 12, 9
    radius = 1.0
    noise = Param(0.5, 0, 6.3, "Width of the random turn")
    speed = Param(0.03, 0, 1, "Length of a move")

    def start(self, rng):
        return {"heading": rng.uniform(0, 2 * np.pi, self.count)}

    def step(self, me, near):
        x = np.cos(me.heading) + near.sum(np.cos(near.heading))
        y = np.sin(me.heading) + near.sum(np.sin(near.heading))
        heading = np.arctan2(y, x) + self.noise * (me.random() - 0.5)
        move = self.speed * vector(np.cos(heading), np.sin(heading))
        return {"heading": heading, "position": me.position + move}

    def measure(self, state):
        return {"order": abs(np.exp(1j * state["heading"]).mean())}
'''


def write_flock(path, *changes):
    """`changes` are old and new text in turn."""
    text = FLOCK
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new, 1)
    path.write_text(textwrap.dedent(text))
    return path


def grid(step, start, **attributes):
    attributes = {"width": 13, "height": 9, "step": step, "start": start} | attributes
    return type("Tried", (gpusim.GridModel,), attributes)
