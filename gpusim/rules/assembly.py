"""Making a `Model`, which is all that the rest of gpusim knows, from a user's class."""

import inspect
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from gpusim.model.arrays import State, in_3d
from gpusim.model.errors import StepError
from gpusim.model.ink import Ink, scattered
from gpusim.model.model import Model
from gpusim.model.preset import Preset
from gpusim.model.variation import SIDES
from gpusim.rules import difference, gpu, measuring, picture, reference, tools
from gpusim.rules.declaring import ParticleModel
from gpusim.rules.mistakes import SourceLine, mistake, place_in, reporting
from gpusim.rules.parameters import params_class
from gpusim.rules.rule import Rule, RuleParams
from gpusim.rules.tracing import new_trace, require_repeatable

CENTERED_INK = 0.8  # the share of a centered world's sides that a picture fills
ADVICE = (
    "look for too long a time step, a division by 0 (as by near.count or near.distance), a root or "
    "logarithm of a negative number, a near.min or near.max of no neighbor, an index past the end "
    "of a Table, a term of twice a sum's most=, a value beyond its array's limits, "
    "or units in which a value leaves float32's range"
)


@dataclass(frozen=True, kw_only=True, eq=False)
class RuleModel(Model[RuleParams]):
    """The shapes of the arrays depend on the world, so 2D and 3D are two of these."""

    rule: Rule
    remake: tuple[Callable[..., "RuleModel"], tuple[Any, ...]]  # the call that gives it again
    by_axes: dict[int, "RuleModel"] = field(default_factory=dict)  # shared by the two

    def __reduce__(self) -> tuple[Any, ...]:
        return self.remake

    def for_params(self, changes: Mapping[str, Any]) -> "RuleModel":
        if "depth" not in changes or self.rule.attributes.get("depth") != "depth":
            return self
        wanted = self.rule.defaults.with_values({"depth": changes["depth"]})
        if (axes := 3 if wanted.depth else 2) not in self.by_axes:
            rule = Rule.found(self.rule.cls, self.rule.place, wanted)
            remake = RuleModel.for_params, (self, {"depth": wanted.depth})
            self.by_axes[axes] = replace(self, remake=remake, **_parts(rule, self.measures))
        return self.by_axes[axes]


def model_of(cls: type[ParticleModel], place: SourceLine, **identity: Any) -> RuleModel:
    """Make a model. Its main methods run here, so that a mistake shows at once."""
    if cls.step is ParticleModel.step:
        raise mistake(place, f"{cls.__name__} needs a method step(self, me, near)")
    if not isinstance(cls.look, Mapping):
        raise mistake(place, 'look should be a dict, such as {"palette": "ember"}')
    rule = _rule_of(cls, place)
    require_repeatable(rule, rule.defaults)
    some = rule.defaults.model_copy(update={"count": rule.defaults.count or 1})
    state = reference.validate_state(rule, some, _repeatable_start(rule, some))
    measures = measuring.meanings(rule, some, state)
    fixed_dt = dt if isinstance(dt := getattr(cls, "dt", 1), int | float) else 1
    usual: dict[str, Any] = {
        "title": cls.__name__,
        "description": _description(cls),
        "params": type(rule.defaults),
        "measures": measures,
        "bad_step": lambda params, step: StepError(step, ADVICE),
        "nudge": 1e-3,
        "time_step": lambda params: getattr(params, "dt", fixed_dt),
    }
    model = RuleModel(**usual | _parts(rule, measures) | identity)
    model.by_axes[len(rule.space(some).sides)] = model
    model.params.__reduce__ = lambda values: (_params_of, (model, dict(values)))  # type: ignore[misc, assignment]
    with reporting(place):
        Preset.of(model.name, model)  # this checks the look
    return model


def _repeatable_start(rule: Rule, params: RuleParams) -> State:
    first, second = (rule.start(params, np.random.default_rng(0), {}) for _ in range(2))
    for name in first:
        if not np.array_equal(first[name], second[name]):
            raise mistake(
                place_in(rule.cls.start, name),
                f"{name} differs between two starts with one seed; draw from rng, as in "
                "rng.uniform(...), and not from np.random or random",
            )
    return first


def _rule_of(cls: type[ParticleModel], place: SourceLine) -> Rule:
    """Find the arrays, and the parameters that restart a run.

    Those are the ones that `start` reads and `step` does not, and any that set the world's sides.
    """
    read: set[str] = set()

    def noting(self: object, name: str) -> Any:
        read.add(name)
        return object.__getattribute__(self, name)

    watched = type(cls.__name__, (cls,), {"__getattribute__": noting})
    rule = Rule.found(watched, place, params_class(cls, place)())
    read.clear()
    operator.attrgetter(*SIDES)(rule.instance(rule.defaults, {}))
    by_sides, some = set(read), rule.defaults.model_copy(update={"count": rule.defaults.count or 1})
    rule.space(some)  # which is kept, so that what it reads is not put down to `start`
    read.clear()
    rule.start(some, np.random.default_rng(0), {})
    by_start = read | set(inspect.unwrap(cls.start).__code__.co_names)  # in any of its branches
    read.clear()
    new_trace(rule, rule.defaults)
    rule = replace(rule, cls=cls)

    def check(params: RuleParams) -> None:
        if "check" in rule.roles:
            rule.roles["check"][0](rule.instance(params, {}))

    params = params_class(cls, place, (by_start - read - {"radius", "boundary"}) | by_sides, check)
    with reporting(place):
        return replace(rule, defaults=params())


def _parts(rule: Rule, measures: Mapping[str, str]) -> dict[str, Any]:
    """The fields of a model that differ between 2D and 3D."""
    look, colorings = picture.usual_look(rule)
    return {
        "rule": rule,
        "arrays": rule.arrays,
        "look": look | dict(rule.cls.look),
        "colorings": colorings,
        "start": rule.start,
        "from_ink": partial(_from_ink, rule),
        "validate_state": partial(reference.validate_state, rule),
        "step": partial(reference.step, rule),
        "measure": partial(measuring.measure_on_cpu, rule, list(measures)),
        "gpu": gpu.passes_for(rule, list(measures)),
        "kernel_text": partial(gpu.kernel_text, rule),
        "difference": partial(difference.difference, rule),
        "scalable_count": lambda params: 0 if rule.space(params).all_pairs else params.count,
        "sides": partial(_sides, rule),
        "picture": partial(picture.picture, rule),
        "brush": tools.brush_of(rule),
        "inspector": tools.inspector_of(rule),
    }


def _sides(rule: Rule, params: RuleParams) -> tuple[float, ...]:
    space = rule.space(params)
    return (0, 0, 0) if space.centered else (*space.sides, 0)[:3]


def _from_ink(rule: Rule, params: RuleParams, ink: Ink, random: np.random.Generator) -> State:
    """Scatter particles over a picture's ink. In 3D, y points up and they lie at half the depth."""
    space = rule.space(params)
    middle, sides = space.corner + np.divide(space.sides, 2), np.array(space.sides[:2])
    if space.centered:
        offsets = scattered(ink, params.count, CENTERED_INK * sides, random)
        return {"position": offsets if len(middle) == 2 else in_3d(offsets)}
    offsets = scattered(ink, params.count, sides, random)
    return {"position": middle + (offsets * (1, -1) if len(middle) == 2 else in_3d(offsets))}


def _params_of(model: RuleModel, values: dict[str, Any]) -> Any:
    return model.params(**values)


def _description(cls: type) -> str:
    """The first paragraph of the class's docstring, or of its file's."""
    module = inspect.unwrap(cls.step).__globals__  # type: ignore[attr-defined]
    text = cls.__doc__ or (module["__doc__"] if "__file__" in module else "") or ""
    return " ".join(inspect.cleandoc(text).split("\n\n")[0].split())
