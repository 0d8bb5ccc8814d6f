import numpy as np

from gpusim.model.edits import Stroke


def brushed(sim, start, end, inverted=False, **settings):
    """Drag the model's brush from one (x, y) to another."""
    sim.run.apply(Stroke(*(np.array([*point, 0.0]) for point in (start, end)), inverted, settings))
