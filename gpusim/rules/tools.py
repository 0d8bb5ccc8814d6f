"""A rule's brush and inspector: its own, or else those that suit any rule."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gpusim.model.arrays import State, checked_arrays
from gpusim.model.edits import Add, Erase, Push, Stroke
from gpusim.model.interaction import Brush, Circle, Inspection, Inspector, Line
from gpusim.model.model import Clock
from gpusim.model.params import Param, Params
from gpusim.model.text import counted
from gpusim.rules.mistakes import mistake, place_in, user_place
from gpusim.rules.parameters import settings_class
from gpusim.rules.reference import Numbers, ParticleBatch, batches
from gpusim.rules.rule import Rule, RuleParams

MAX_MARKED = 200  # neighbors that the inspector circles
MAX_LISTED = 12  # sums that it lists
SAMPLED = 1000  # particles of a start, among which the brush picks


class BrushSettings(Params):
    particles: int = Param(8, 1, 10_000, "Particles added on each frame", slider=(1, 100))
    spread: float = Param(
        0.03, 0, 1, "Radius of the brush, as a share of the world", slider=(0.002, 0.3)
    )


def brush_of(rule: Rule) -> Brush:
    if "brush" not in rule.roles:
        help = "Drag to add particles; with Shift, to remove them"
        return Brush(help, BrushSettings, partial(_stroke, rule))
    _, role = rule.roles["brush"]
    return Brush(role.help, settings_class(role.settings), partial(_stroke, rule), role.aimed)


def inspector_of(rule: Rule) -> Inspector:
    if "inspector" not in rule.roles:
        return Inspector(
            "Click a particle to see its values and its neighbors", partial(_explain, rule)
        )
    _, role = rule.roles["inspector"]
    return Inspector(role.help, partial(_explain, rule), editable=tuple(role.choices))


def _stroke(rule: Rule, params: RuleParams, settings: Any, stroke: Stroke) -> Add | Erase | Push:
    """Give the edit that a stroke makes. On a torus, it reaches across the edges."""
    if "brush" not in rule.roles:
        edit: Any = _add_blob(rule, params, settings, stroke)
    elif not isinstance(
        edit := rule.call("brush", params, {}, stroke, settings), Add | Erase | Push
    ):
        raise mistake(place_in(rule.roles["brush"][0]), "a brush returns an Add, Erase or Push")
    if isinstance(edit, Push) and "velocity" not in rule.arrays:
        raise mistake(place_in(rule.roles["brush"][0]), "a Push needs an array named velocity")
    torus = rule.space(params).torus
    return edit if isinstance(edit, Add) or torus is None else replace(edit, torus=torus[:2])


def _add_blob(
    rule: Rule, params: RuleParams, settings: BrushSettings, stroke: Stroke
) -> Add | Erase:
    """Add particles like those of the start, picked at random, or erase some."""
    sides = rule.space(params).sides
    (x, y, _), reach = stroke.end, settings.spread * max(sides)
    if stroke.inverted:
        return Erase((x, y), reach)
    random, axes = np.random.default_rng(stroke.seed), len(sides)
    offset = random.normal(0, reach / 2, (settings.particles, axes))
    position = stroke.end[:axes] + offset
    few = params.model_copy(update={"count": min(params.count or SAMPLED, SAMPLED)})
    start = rule.start(few, random, {"position": position})
    rows = random.integers(few.count, size=len(position))
    return Add(
        {name: start[name][rows] for name in start if name not in rule.tables}
        | {"position": position}
    )


class _NotingBatch(ParticleBatch):
    """Keeps the result of each reduction, under the line that asked for it."""

    noted: dict[str, None]

    def reduce(self, how: str, value: Any) -> Numbers:
        result = super().reduce(how, value)
        self.noted[f"line {user_place().line}: {how} = {_text(result.data[0])}"] = None
        return result


def _explain(rule: Rule, params: RuleParams, held: State, picked: Sequence[int]) -> Inspection:
    state, row = checked_arrays(rule.arrays, held), picked[0]
    ((rows, pairs),) = batches(rule, params, state, np.array([row]))
    batch = _NotingBatch(state, Clock(0, 0), rows, pairs)
    batch.noted = {}
    if "inspector" not in rule.roles:
        batch.stepped(rule, params)
        return _usual_inspection(rule, params, batch)
    tables, me, near = rule.particles(params, batch)
    if not isinstance(found := rule.call("inspector", params, tables, me, near, row), Inspection):
        raise mistake(place_in(rule.roles["inspector"][0]), "an inspector returns an Inspection")
    return found


def _usual_inspection(rule: Rule, params: RuleParams, batch: _NotingBatch) -> Inspection:
    state, (row,), pairs = batch.state, batch.rows, batch.pairs
    radius, sides = rule.radius(params, state), rule.space(params).sides
    here, shapes = state["position"][row], list[Line | Circle]()
    reach = min(radius or math.inf, max(sides) / 2)
    if radius is not None:
        turn = np.linspace(0, math.tau, 65)
        ring = reach * np.column_stack([np.cos(turn), np.sin(turn), 0 * turn])
        for axis in range(3 if len(sides) == 3 else 1):
            shapes.append(Line(here + np.roll(ring, axis, axis=1)[:, : len(here)]))
        shapes += [
            Circle(here + offset, reach / 15, "first") for offset in pairs.offset[:MAX_MARKED]
        ]
    shapes.append(Circle(here, reach / (12 if radius else 60), "second"))
    lines = [f"particle {row:,}, with {counted(len(pairs.other), 'neighbor')}"]
    lines += [f"{name} = {_text(state[name][row])}" for name in state if name not in rule.tables]
    return Inspection(here, shapes, "\n".join([*lines, *list(batch.noted)[:MAX_LISTED]]))


def _text(values: Any) -> str:
    parts = [
        f"{part:.4g}" if isinstance(part, float) else str(part)
        for part in np.ravel(values).tolist()
    ]
    return parts[0] if len(parts) == 1 else f"({', '.join(parts)})"
