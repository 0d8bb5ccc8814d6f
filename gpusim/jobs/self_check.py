"""Checking every kernel of every bundled model on a device, as plain `gpusim compare` does."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gpusim.jobs.comparison import Comparison, compare
from gpusim.model.arrays import State
from gpusim.model.edits import Edit, Remove, Set, Stroke
from gpusim.model.model import Difference
from gpusim.model.work import finish
from gpusim.models import LISTED, MODELS
from gpusim.run.batch import Batch, Start, batch_key
from gpusim.run.simulation import Simulation

BATCH_SEEDS = 3
MAX_STEPS_OF_VARIANTS = 8
MEASURE_TOLERANCE = 0.02  # relative: a tree's potential, or a count of near pairs, is not exact
EDIT_TOLERANCE = 1e-5  # of an array's largest value

Check = Callable[[Simulation], tuple[Difference, ...]]


def self_check(device: int | None, steps: int) -> Iterator[Comparison]:
    """Compare each model and its variants. After the steps come measures, edits and a batch."""
    for name, model in MODELS.items():
        sources: dict[str, tuple[str, Any]] = {"": (LISTED[name].default_preset, {})}
        sources |= model.variants
        for variant, (preset, params) in sources.items():
            count = min(steps, MAX_STEPS_OF_VARIANTS) if variant else steps
            opened = partial(Simulation, f"{name}/{preset}", backend="gpu", device=device, **params)
            title = f"{name}, {variant}" if variant else f"{name}/{preset}"
            with opened() as sim:
                yield _guarded(title, sim, partial(_steps_measures_and_edits, steps=count))
            with opened() as sim:
                if (
                    batch_key(sim.run.backend, Start(sim.run.preset, sim.run.preset.first_state()))
                    is not None
                ):
                    yield _guarded(f"{title}, as a batch", sim, _batch)


def _guarded(title: str, sim: Simulation, check: Check) -> Comparison:
    """The outcome of a check on a run that is known to be sound, so any error is the device's."""
    report = Comparison(title, sim.run.backend.device_name, ())
    try:
        with np.errstate(all="ignore"):
            return replace(report, by_step=check(sim))
    except Exception as error:  # garbage may be taken for a count or an index, and fail anywhere
        return replace(
            report, by_step=(Difference(math.inf, 0.0),), fault=str(error) or repr(error)
        )


def _steps_measures_and_edits(sim: Simulation, steps: int) -> tuple[Difference, ...]:
    *earlier, last = compare(sim, steps).by_step
    if last.ratio <= 1:
        sim.step(2)
        _check_measures(sim)
        _check_edits(sim)
    return *earlier, last


def _check_measures(sim: Simulation) -> None:
    with sim.copy("cpu", plain=True) as reference:
        found, expected = sim.measure(), reference.measure()
    for name, value in expected.items():
        if not np.isclose(found[name], value, MEASURE_TOLERANCE, 1e-4, equal_nan=True):
            raise ArithmeticError(f"the measure {name} is {found[name]:g}, and not {value:g}")


def _check_edits(sim: Simulation) -> None:
    frame = sim.run.picture().frame
    end = np.add(frame.center, 0.3 * np.array([*frame.half_size, 0]))
    edits: list[Edit] = [Stroke(0.9 * end, end), Stroke(end, end, inverted=True)]
    edits += [Remove([0])] if sim.run.preset.model.particle_arrays else []
    edits += [Set(changes) for changes in _changes_of_layout(sim)]
    for edit in edits:
        with sim.copy("cpu", plain=True) as reference:
            for each in sim, reference:
                each.run.apply(edit)
            if not _are_close(sim.state, reference.state):
                raise ArithmeticError(
                    f"an edit ({type(edit).__name__}) differs from the reference's"
                )


def _changes_of_layout(sim: Simulation) -> list[dict[str, Any]]:
    """Changes of parameters that make the GPU rewrite the state."""
    if getattr(sim.params, "dtype", None) == "float64":
        return [{"dtype": "float32"}]
    wraps = getattr(sim.params, "boundary", None) == "wrap"
    has_open = wraps and "open" in sim.params.declared()["boundary"].choices
    return [{"boundary": "open"}, {"boundary": "wrap"}] if has_open else []


def _are_close(found: State, expected: State) -> bool:
    return all(
        found[name].shape == values.shape
        and np.allclose(
            found[name], values, 0, EDIT_TOLERANCE * np.abs(1.0 * values).max(initial=0)
        )
        for name, values in expected.items()
    )


def _batch(sim: Simulation, steps: int = 2) -> tuple[Difference, ...]:
    """Check that each run of a batch has the very bits that it has alone."""
    presets = [sim.run.preset.with_overrides(seed=seed) for seed in range(BATCH_SEEDS)]
    starts = [Start(preset, preset.first_state()) for preset in presets]
    with sim.run.backend.active():
        batch = Batch(sim.run.backend, starts)
        finish(batch.step(steps))
        for start, together in zip(starts, batch.states(), strict=True):
            finish((stepper := sim.run.backend.stepper(start.preset, start.state, 0)).step(steps))
            alone = stepper.read()
            if together is None or not all(np.array_equal(together[n], alone[n]) for n in alone):
                raise ArithmeticError("a run differs from the same run alone")
    return (Difference(0.0, 0.0),) * steps
