"""Well-known models with cells, phases and births, whose results are known from elsewhere."""

import numpy as np

from gpusim import GridModel, Param, ParticleModel, vector
from gpusim.parts import toward


class Slime(ParticleModel):
    count, width, height = 100_000, 640, 360

    def start(self, rng):
        return {"heading": rng.uniform(0, 2 * np.pi, self.count)}

    def start_cells(self, rng):
        return {"trail": 0.0}

    def step(self, me, near):
        left, ahead, right = (me.cell(9 * toward(me.heading + a)).trail for a in (-0.4, 0, 0.4))
        side = np.where(ahead > np.maximum(left, right), 0, np.sign(right - left))
        heading = me.heading + 0.8 * side
        return {"heading": heading, "position": me.position + toward(heading)}

    def step_cells(self, me, near, here):
        yield {"trail": me.trail + 5 * here.count}
        yield {"trail": 0.9 * (me.trail + near.sum(near.trail)) / 9}


class Ant(ParticleModel):
    """Langton's: it turns right on white and left on black, and flips the cell."""

    count, width, height = 1, 128, 128

    def start(self, rng):
        return {"position": [[64.5, 64.5]], "facing": [[0, -1]]}

    def start_cells(self, rng):
        return {"black": False}

    def step(self, me, near):
        yield {"position": me.position + me.facing}
        yield {"facing": np.where(me.cell().black, 1, -1) * vector(me.facing.y, -me.facing.x)}

    def step_cells(self, me, near, here):
        return {"black": me.black ^ (here.count > 0)}


class Life(GridModel):
    width, height = 61, 37

    def start(self, rng):
        return {"alive": rng.random(self.shape) < 0.4}

    def step(self, me, near):
        around = near.sum(near.alive)
        return {"alive": (around == 3) | (me.alive & (around == 2))}


class LennardJones(ParticleModel):
    """Velocity Verlet, cut and shifted at 2.5. `rescaling` holds the temperature near 1."""

    count, radius = 256, 2.5
    width = height = depth = (256 / 0.75) ** (1 / 3)
    dt, rescaling = Param(0.005, 0, 1), Param(0.0, 0, 1)

    def start(self, rng):
        corners = np.indices((4, 4, 4)).reshape(3, -1, 1).transpose(1, 2, 0)
        sites = corners + 0.5 * np.array([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]])
        velocity = rng.normal(0, 1.3, (self.count, 3))
        moving = {"position": sites.reshape(-1, 3) * self.width / 4, "force": 0 * velocity}
        return moving | {"velocity": velocity - velocity.mean(0), "potential": 0.0, "virial": 0.0}

    def step(self, me, near):
        velocity = me.velocity + self.dt / 2 * me.force
        yield {"velocity": velocity, "position": me.position + self.dt * velocity}
        sixth = near.distance**-6
        virial = 24 * sixth * (2 * sixth - 1)
        force = -near.sum(virial / near.distance**2 * near.offset)
        velocity = me.velocity + self.dt / 2 * force
        temperature = self.world.sum(velocity @ velocity) / (3 * self.world.count - 3)
        yield {
            "force": force,
            "velocity": velocity * (1 + self.rescaling * (1 - temperature)),
            "potential": near.sum(2 * sixth * (sixth - 1) - 2 * (2.5**-12 - 2.5**-6)),
            "virial": near.sum(virial) / 6,
        }

    def measure(self, state):
        kinetic = np.square(state["velocity"]).sum(axis=1).mean() / 2
        energy = kinetic + state["potential"].mean()
        return {"energy": energy, "pressure": 0.75 * (2 * kinetic / 3 + state["virial"].mean())}


class Branching(ParticleModel):
    count, width, height, radius = 1000, 30, 20, 1
    births, deaths = Param(0.1, 0, 1), Param(0.1, 0, 1)

    def start(self, rng):
        return {"age": 0, "crowd": 0.0, "parent": -1}

    def step(self, me, near):
        return {
            "position": me.position + vector(me.normal(), me.normal()),
            "age": me.age + 1,
            "crowd": near.sum(near.distance),
            "dies": me.random() < self.deaths,
            "splits": me.random() < self.births,
            "child": {"age": 0, "parent": me.id},
        }
