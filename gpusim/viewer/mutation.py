"""Random changes to a rule, from its declarations alone."""

from contextlib import suppress
from typing import Any

import numpy as np

from gpusim.arrays import State
from gpusim.errors import GpusimError
from gpusim.files.preset import Preset

SPREAD = 0.2  # standard deviation of the logarithm of a parameter's factor
ATTEMPTS = 20
TABLE_SPREAD = 0.5  # in standard deviations of the table's own entries


def mutation(preset: Preset, tables: State, random: np.random.Generator) -> dict[str, Any]:
    """Arguments for `Simulation.set`: the first table stirred, or else the real numbers scaled.

    Scaling suits a preset in any units, and leaves off what a 0 has turned off. Numbers of the
    start change only where the rule has no others.
    """
    for name, table in tables.items():
        array = preset.model.arrays[name]
        noise = random.normal(0, TABLE_SPREAD * (table.std() or np.abs(table).max()), table.shape)
        return {"state": {name: np.clip(table + noise, array.low, array.high).astype(array.dtype)}}

    for _ in range(ATTEMPTS):
        changes = _scaled(preset, random)
        with suppress(GpusimError):  # two numbers may have changed places that must not
            preset.params.changed(changes)
            break
    return changes


def _scaled(preset: Preset, random: np.random.Generator) -> dict[str, Any]:
    live: dict[str, Any] = {}
    start: dict[str, Any] = {}
    for name, declared in preset.params.declared().items():
        if declared.kind is float and (value := getattr(preset.params, name)):
            factor = np.exp(random.normal(0, SPREAD))
            if not declared.low <= value * factor <= declared.high:
                factor = 1 / factor
            scaled = np.clip(float(f"{value * factor:.3g}"), declared.low, declared.high)
            (start if declared.restarts else live)[name] = float(scaled)
    return live or start
