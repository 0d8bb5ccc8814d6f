"""The brush and the inspector that every rule gets."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from gpusim.core.arrays import State, checked_arrays
from gpusim.core.edits import Add, Erase, Stroke
from gpusim.core.interaction import Circle, Inspection, Line
from gpusim.core.model import Clock
from gpusim.core.params import Params, param
from gpusim.core.text import counted
from gpusim.rules.mistakes import user_place
from gpusim.rules.parameters import WorldParams, torus_of, world_of
from gpusim.rules.reference import Batch, Numbers, batches
from gpusim.rules.rule import Rule

MAX_MARKED = 200  # neighbors that the inspector circles
MAX_LISTED = 12  # sums that it lists
SAMPLED = 1000  # particles of a start, among which the brush picks


class BrushSettings(Params):
    particles: int = param(8, "Particles added on each frame", 1, 10_000, slider=(1, 100))
    spread: float = param(
        0.03, "Radius of the brush, as a share of the world", 0, 1, slider=(0.002, 0.3)
    )


def add_blob(
    rule: Rule, params: WorldParams, settings: BrushSettings, stroke: Stroke
) -> Add | Erase:
    """New particles are like those of the start, picked at random."""
    (x, y, _), reach = stroke.end, settings.spread * max(world_of(params))
    if stroke.inverted:
        torus = torus_of(params)
        return Erase((x, y), reach, None if torus is None else (torus[0], torus[1]))
    random, axes = np.random.default_rng(stroke.seed), len(world_of(params))
    offset = random.normal(0, reach / 2, (settings.particles, axes))
    position = stroke.end[:axes] + offset
    few = params.model_copy(update={"count": min(params.count or SAMPLED, SAMPLED)})
    start = rule.start(few, random, {"position": position})
    rows = random.integers(few.count, size=len(position))
    return Add(
        {name: start[name][rows] for name in start if name not in rule.tables}
        | {"position": position}
    )


class _NotingBatch(Batch):
    """Keeps the result of each reduction, under the line that asked for it."""

    noted: dict[str, None]

    def reduce(self, how: str, value: Any) -> Numbers:
        result = super().reduce(how, value)
        self.noted[f"line {user_place().line}: {how} = {_text(result.data[0])}"] = None
        return result


def explain(rule: Rule, params: WorldParams, held: State, picked: Sequence[int]) -> Inspection:
    state, row = checked_arrays(rule.arrays, held), picked[0]
    ((rows, pairs),) = batches(rule, params, state, np.array([row]))
    batch = _NotingBatch(state, Clock(0, 0), rows, pairs)
    batch.noted = {}
    batch.stepped(rule, params)

    here, shapes = state["position"][row], list[Line | Circle]()
    reach = min(params.radius or math.inf, max(world_of(params)) / 2)
    if params.radius is not None:
        turn = np.linspace(0, math.tau, 65)
        ring = reach * np.column_stack([np.cos(turn), np.sin(turn), 0 * turn])
        for axis in range(3 if params.depth else 1):
            shapes.append(Line(here + np.roll(ring, axis, axis=1)[:, : len(here)]))
        shapes += [
            Circle(here + offset, reach / 15, "first") for offset in pairs.offset[:MAX_MARKED]
        ]
    shapes.append(Circle(here, reach / (12 if params.radius else 60), "second"))
    lines = [f"particle {row:,}, with {counted(len(pairs.other), 'neighbor')}"]
    lines += [f"{name} = {_text(state[name][row])}" for name in state if name not in rule.tables]
    return Inspection(here, shapes, "\n".join([*lines, *list(batch.noted)[:MAX_LISTED]]))


def _text(values: Any) -> str:
    parts = [
        f"{part:.4g}" if isinstance(part, float) else str(part)
        for part in np.ravel(values).tolist()
    ]
    return parts[0] if len(parts) == 1 else f"({', '.join(parts)})"
