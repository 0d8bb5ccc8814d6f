"""The point from which a run's time, and the error of what its rule conserves, are counted."""

from dataclasses import dataclass
from typing import NamedTuple

from gpusim.model.arrays import SavedState
from gpusim.model.preset import Preset


@dataclass(eq=False)
class Baseline:
    """What the error of a conserved measure is counted from. It is filled in when first needed."""

    measures: dict[str, float] | None = None
    state: SavedState | None = None  # until it is measured


class LastEdit(NamedTuple):
    """The step and time at which an edit or a keyframe last changed the run, or it began."""

    step: int
    time: float
    baseline: Baseline

    @classmethod
    def assumed(cls, preset: Preset, step: int) -> "LastEdit":
        """Count from a step, where nothing is known of the steps before."""
        return cls(0, 0.0, Baseline()).renewed(preset, step)

    def time_at(self, preset: Preset, step: int) -> float:
        return self.time + (step - self.step) * preset.model.time_step(preset.params)

    def renewed(self, preset: Preset, step: int) -> "LastEdit":
        """Count anew from an edit at that step, to which the run came under that preset."""
        return LastEdit(step, self.time_at(preset, step), Baseline())

    def without_state(self) -> "LastEdit":
        return self._replace(baseline=Baseline(self.baseline.measures))
