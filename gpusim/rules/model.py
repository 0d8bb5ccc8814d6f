"""Making a `Model`, which is all that the rest of gpusim knows, from a user's class."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from gpusim.core.arrays import State
from gpusim.core.errors import StepError
from gpusim.core.interaction import Brush, Inspector
from gpusim.core.model import Clock, Model
from gpusim.core.preset import Preset
from gpusim.rules import difference, gpu, picture, reference, tools
from gpusim.rules.declaring import ParticleModel
from gpusim.rules.mistakes import Place, mistake, place_in, reporting
from gpusim.rules.parameters import WorldParams, params_class, world_of
from gpusim.rules.rule import Rule
from gpusim.rules.tracing import require_repeatable, traced

HOTKEY = 7
ADVICE = (
    "look for too long a time step, a division by 0 (as by near.count or near.distance), a root or "
    "logarithm of a negative number, a near.min or near.max of no neighbor, an index past the end "
    "of a Table, or units in which a value leaves float32's range"
)


@dataclass(frozen=True, kw_only=True, eq=False)
class RuleModel(Model[WorldParams]):
    """The shapes of the arrays depend on the world, so 2D and 3D are two of these."""

    rule: Rule
    remake: tuple[Callable[..., "RuleModel"], tuple[Any, ...]]  # the call that gives it again
    by_axes: dict[int, "RuleModel"] = field(default_factory=dict)  # shared by the two

    def __reduce__(self) -> tuple[Any, ...]:
        return self.remake

    def for_params(self, changes: Mapping[str, Any]) -> "RuleModel":
        if "depth" not in changes:
            return self
        wanted = self.rule.defaults.with_values({"depth": changes["depth"]})
        if (axes := len(world_of(wanted))) not in self.by_axes:
            rule = Rule.found(self.rule.cls, wanted)
            remake = RuleModel.for_params, (self, {"depth": wanted.depth})
            self.by_axes[axes] = replace(self, remake=remake, **_parts(rule, self.measures))
        return self.by_axes[axes]


def model_of(cls: type[ParticleModel], place: Place, **identity: Any) -> RuleModel:
    """Every method runs once here, so that a mistake shows at once and on either backend."""
    if cls.step is ParticleModel.step:
        raise mistake(place, f"{cls.__name__} needs a method step(self, me, near)")
    if not isinstance(cls.look, Mapping):
        raise mistake(place, 'look should be a dict, such as {"palette": "ember"}')
    rule = _rule_of(cls, place)
    require_repeatable(rule, rule.defaults)
    some = rule.defaults.model_copy(update={"count": rule.defaults.count or 1})
    state = reference.validate_state(rule, some, _repeatable_start(rule, some))
    measures = {name: name for name in rule.measure(some, state)}
    if not measures:
        raise mistake(place_in(cls.measure), "measure returns nothing; leave the method out")
    for name in measures.keys() & {"step", "seed"}:
        raise mistake(place_in(cls.measure, name), f"tables have a column {name!r}; rename this")

    fixed_dt = dt if isinstance(dt := getattr(cls, "dt", 1), int | float) else 1
    identity = {"description": _description(cls), "default_preset": "", "tour": ()} | identity
    model = RuleModel(
        hotkey=HOTKEY,
        params=type(rule.defaults),
        measures=measures,
        bad_step=lambda params, step: StepError(step, ADVICE),
        nudge=1e-3,
        time_step=lambda params: getattr(params, "dt", fixed_dt),
        title=cls.__name__,
        **identity,
        **_parts(rule, measures),
    )
    model.by_axes[len(world_of(some))] = model
    model.params.__reduce__ = lambda values: (_params_of, (model, dict(values)))  # type: ignore[method-assign, assignment, call-overload]
    with reporting(place):
        Preset.of(model.name, model)  # this checks the look
    return model


def _repeatable_start(rule: Rule, params: WorldParams) -> State:
    first, second = (rule.start(params, np.random.default_rng(0), {}) for _ in range(2))
    for name in first:
        if not np.array_equal(first[name], second[name]):
            raise mistake(
                place_in(rule.cls.start, name),
                f"{name} differs between two starts with one seed; draw from rng, as in "
                "rng.uniform(...), and not from np.random or random",
            )
    return first


def _rule_of(cls: type[ParticleModel], place: Place) -> Rule:
    """A parameter that `start` reads, and `step` does not, restarts the run when it changes."""
    read: set[str] = set()

    def noting(self: object, name: str) -> Any:
        read.add(name)
        return object.__getattribute__(self, name)

    watched = type(cls.__name__, (cls,), {"__getattribute__": noting})
    rule = Rule.found(watched, params_class(cls, place, ())())
    by_start = read | set(inspect.unwrap(cls.start).__code__.co_names)  # in any of its branches
    read.clear()
    traced.__wrapped__(rule, rule.defaults)
    return replace(rule, cls=cls, defaults=params_class(cls, place, by_start - read)())


def _parts(rule: Rule, measures: Mapping[str, str]) -> dict[str, Any]:
    look, measure = picture.usual_look(rule), partial(_measure, rule, list(measures))
    own = [name for name, array in rule.arrays.items() if not array.table]
    return {
        "rule": rule,
        "arrays": rule.arrays,
        "look": look | dict(rule.cls.look),
        "colorings": tuple(dict.fromkeys([look["color_by"], *own])),
        "start": rule.start,
        "validate_state": partial(reference.validate_state, rule),
        "step": partial(reference.step, rule),
        "measure": measure,
        "gpu": gpu.passes_for(rule, measure),
        "kernel_text": partial(gpu.kernel_text, rule),
        "difference": partial(difference.difference, rule),
        "scalable_count": lambda params: 0 if params.radius is None else params.count,
        "picture": partial(picture.picture, rule),
        "brush": Brush(
            "Drag to add particles; with Shift, to remove them",
            tools.BrushSettings,
            partial(tools.add_blob, rule),
        ),
        "inspector": Inspector(
            "Click a particle to see its values and its neighbors", partial(tools.explain, rule)
        ),
    }


def _measure(
    rule: Rule, names: list[str], params: WorldParams, state: State, clock: Clock
) -> dict[str, float]:
    if not len(state["position"]) and rule.cls.measure is not ParticleModel.measure:
        return dict.fromkeys(names, math.nan)
    found = rule.measure(params, state)
    for name in found.keys() ^ set(names):
        cause = f"measure gives {name!r} only at times; always give it, if need be as np.nan"
        raise mistake(place_in(rule.cls.measure, name), cause)
    return found


def _params_of(model: RuleModel, values: dict[str, Any]) -> Any:
    return model.params(**values)


def _description(cls: type) -> str:
    """The first paragraph of the class's docstring, or of its file's."""
    module = inspect.unwrap(cls.step).__globals__  # type: ignore[attr-defined]
    text = cls.__doc__ or (module["__doc__"] if "__file__" in module else "") or ""
    return " ".join(inspect.cleandoc(text).split("\n\n")[0].split())
