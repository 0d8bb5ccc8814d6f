"""Watching what a rule conserves, such as the energy, for a drift that means a wrong result."""

from collections.abc import Callable

from gpusim.model.arrays import SavedState
from gpusim.model.errors import StepError
from gpusim.model.last_edit import Baseline
from gpusim.model.model import Conservation, Measures, Stepper
from gpusim.model.preset import Preset
from gpusim.model.work import Work
from gpusim.run.backend import Backend
from gpusim.run.batch import Start

# The steps between two checks are an eighth of those since the baseline, within these limits.
MIN_INTERVAL, MAX_INTERVAL = 256, 4096
MAX_REPLAYED = 4096  # particles; with more, the step at which a drift began isn't sought


class DriftWatch:
    """Checks the conserved measure against its baseline, from one edit to the next."""

    def __init__(
        self, rule: Conservation, backend: Backend, preset: Preset, baseline: Baseline, step: int
    ) -> None:
        self._rule, self._backend, self._preset, self._baseline = rule, backend, preset, baseline
        self._first = self.checked_at = step
        self._held: tuple[SavedState, int] | None = None  # the last state in which it held
        self._reference: Measures | None = None  # if the baseline no longer applies

    def before_steps(self, stepper: Stepper) -> None:
        """The baseline is only copied here, so that nothing waits for the GPU."""
        baseline = self._baseline
        if baseline.measures is None and baseline.state is None:
            baseline.state = stepper.checkpoint()
            self._held = baseline.state, stepper.steps
        elif self._held is None:  # the run was opened, or a seek has come here
            self._held = stepper.checkpoint(), stepper.steps

    def is_due(self, steps: int) -> bool:
        interval = min(max((steps - self._first) // 8, MIN_INTERVAL), MAX_INTERVAL)
        return steps - self.checked_at >= interval

    def baseline(self) -> Work[Measures | None]:
        """The measures at the last edit, or None while no step has been taken since."""
        baseline = self._baseline
        if baseline.state is not None:
            stepper = self._start(baseline.state, self._first).stepper(self._backend)
            baseline.measures, baseline.state = (yield from stepper.measure()), None
        return baseline.measures

    def error(self, now: Measures) -> Work[float]:
        return self._rule.error((yield from self.baseline()) or now, now)

    def check(self, stepper: Stepper, now: Measures) -> Work[str]:
        """The warning that is due, if any. It raises if a drift ends the run."""
        rule, params, self.checked_at = self._rule, self._preset.params, stepper.steps
        first = self._reference or (yield from self.baseline()) or now
        if not rule.applies(first, now):
            self._reference = first = now
        if not rule.has_drifted(params, first, now):
            if stepper.steps and _is_small(stepper):
                self._held = stepper.checkpoint(), stepper.steps
            return ""
        start = self._start(*self._held) if self._held and _is_small(stepper) else None
        return (
            yield from drift_warning(self._backend, self._preset, start, first, now, stepper.steps)
        )

    def _start(self, saved: SavedState, step: int) -> Start:
        return Start.from_read(self._preset, saved.read(), step)


def drift_warning(
    backend: Backend, preset: Preset, held: Start | None, first: Measures, now: Measures, step: int
) -> Work[str]:
    """The warning of a drift by that step, or the error if a drift ends this run.

    From `held`, an earlier state, bisection dates it.
    """
    rule = preset.model.conservation
    assert rule is not None
    when = "by"
    if held is not None and not rule.has_drifted(
        preset.params, first, (yield from held.stepper(backend).measure())
    ):
        step, now = yield from _bisected(
            backend,
            held,
            step,
            now,
            lambda measures: rule.has_drifted(preset.params, first, measures),
        )
        when = "at"
    explanation = rule.explanation(preset.params, first, now)
    if rule.stops(preset.params):
        raise StepError(step, explanation, "had lost its accuracy")
    return f"{when} step {step:,}, {explanation}"


def _bisected(
    backend: Backend, held: Start, step: int, now: Measures, has_drifted: Callable[[Measures], bool]
) -> Work[tuple[int, Measures]]:
    while step - held.steps > 1:
        stepper = held.stepper(backend)
        yield from stepper.step((step - held.steps) // 2)
        if has_drifted(measures := (yield from stepper.measure())):
            step, now = stepper.steps, measures
        else:
            held = Start.from_read(held.preset, stepper.read(), stepper.steps)
    return step, now


def _is_small(stepper: Stepper) -> bool:
    return stepper.particle_count <= MAX_REPLAYED
