"""The GPU against the reference, one step at a time.

Chaos would part two free runs within tens of steps, however right both were. So on every step the
reference starts again from the GPU's state.
"""

import math
from dataclasses import dataclass

from gpusim.arrays import checked_arrays
from gpusim.model import Difference
from gpusim.params import whole_number
from gpusim.simulation import Simulation, require_simulation


@dataclass(frozen=True)
class Comparison:
    source: str
    device: str
    by_step: tuple[Difference, ...]

    @property
    def passed(self) -> bool:
        return self.max_error <= self.tolerance

    @property
    def max_error(self) -> float:
        """The error of the step that comes nearest to its tolerance, or goes farthest past it."""
        return self._worst.error

    @property
    def tolerance(self) -> float:
        return self._worst.tolerance

    @property
    def borderline(self) -> int:
        """Outcomes that differ, each shown to hang on a threshold within rounding."""
        return sum(difference.borderline for difference in self.by_step)

    @property
    def _worst(self) -> Difference:
        return max(self.by_step, key=lambda step: step.error / (step.tolerance or math.ulp(0)))


def compare(sim: Simulation, steps: int = 20) -> Comparison:
    """Check the next `steps` steps of a copy of `sim` on the GPU. `sim` is left as it is."""
    require_simulation(sim)
    steps = whole_number("the number of steps", steps, least=1)
    model, by_step = sim.preset.model, []
    with sim.copy("gpu") as gpu:
        before = checked_arrays(model.arrays, gpu.state)
        for _ in range(steps):
            clock, ended = gpu.clock, model.finished(gpu.params, before, gpu.clock)
            if ended or gpu.finished:
                by_step.append(Difference(0.0 if ended == gpu.finished else math.inf, 0.0))
                break
            gpu.step()
            actual = gpu.state
            difference = model.difference(gpu.params, before, actual, clock)
            if math.isnan(difference.error):
                difference = difference._replace(error=math.inf)
            by_step.append(difference)
            if difference.error > difference.tolerance:
                break  # the state may be nonsense from here on
            before = checked_arrays(model.arrays, actual)
        return Comparison(sim.preset.name, gpu.backend.device_name, tuple(by_step))
