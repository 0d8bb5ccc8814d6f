import numpy as np

from gpusim.interaction import Stroke


def brushed(sim, start, end, inverted=False, **settings):
    """Drag the model's brush from one (x, y) to another."""
    brush = sim.preset.model.brush
    ends = (np.array([*point, 0.0]) for point in (start, end))
    stroke = Stroke(*ends, inverted, np.random.default_rng(0))
    sim.set(state=brush.apply(sim.params, sim.state, brush.settings.parse(settings), stroke))
