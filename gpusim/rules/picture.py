"""A rule's picture: its own layers, or else discs that are colored by any array."""

import math
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gpusim.model.errors import unknown
from gpusim.model.look import Look
from gpusim.model.model import Clock, Drawable
from gpusim.model.params import is_number
from gpusim.model.picture import (
    Column,
    Frame,
    Layer,
    Links,
    Picture,
    Points,
    Scale,
    Shade,
    Streak,
    Values,
)
from gpusim.model.point_masses import framing
from gpusim.rules.graph import Graph, Node
from gpusim.rules.mistakes import mistake, place_in
from gpusim.rules.rule import Rule, RuleParams, Space
from gpusim.rules.tracing import traced

FEW = 256  # particles, whose trails are lines where they keep their order
HEADINGS = ("heading", "direction", "velocity")
STEPS_PER_SAMPLE = 256  # of the range of the colors, once a run has settled
KEPT_CHANGE = 0.25  # a range that changes by less than this share of itself stays, so colors hold


class _Sample(NamedTuple):
    key: object
    low: float
    high: float


_samples: WeakKeyDictionary[Drawable, dict[str, _Sample]] = WeakKeyDictionary()


class ArraysToDraw:
    """What a rule's own picture sees: `view[name]` is an array to draw, where it lies."""

    def __init__(self, rule: Rule, world: Drawable) -> None:
        self._rule, self._world = rule, world
        self.count, self.steps = world.particle_count, world.steps
        self._views: dict[str, Values] = {}  # slow motion knows the positions by their identity

    def __getitem__(self, name: str) -> Values:
        known = self._rule.arrays.keys() - self._rule.tables.keys()
        if name not in known:
            raise unknown("array", name, sorted(known))
        if name not in self._views:
            self._views[name] = self._world.view(name)
        return self._views[name]

    def can_draw(self, layer: object) -> bool:
        """Whether it is a whole layer, whose values are these arrays as they are."""
        points = layer.points if isinstance(layer, Links) else layer
        if not (isinstance(points, Points) and isinstance(points.shade, Shade)):
            return False
        parts = (
            getattr(part, "values", part) for part in (points.shade, points.scale, points.filter)
        )
        given = [
            values for values in (points.position, points.heading, *parts) if values is not None
        ]
        own = {id(values) for values in self._views.values()}
        return is_number(points.diameter) and all(id(values) in own for values in given)


def picture(rule: Rule, params: RuleParams, look: Look, world: Drawable, clock: Clock) -> Picture:
    position = (view := ArraysToDraw(rule, world))["position"]
    if "picture" in rule.roles:
        layers = rule.call("picture", params, {}, look, view)
        if not (isinstance(layers, list | tuple) and all(map(view.can_draw, layers))):
            place = place_in(rule.roles["picture"][0])
            raise mistake(
                place,
                'a picture is a list of layers, such as [Points(view["position"], 2, '
                'Shade(view["speed"]))]; give the arrays of view as they are, with no arithmetic',
            )
    else:
        layers = _usual_layers(rule, params, look, world, position)
    frame = _frame(rule.space(params), look, position)
    return Picture(frame, tuple(layers), position, world.view_rows())


def _usual_layers(
    rule: Rule, params: RuleParams, look: Look, world: Drawable, position: Values
) -> list[Layer]:
    space, graph = rule.space(params), traced(rule, params)
    values = world.view(look.color_by)
    if look.color_by in angles(graph):
        shade = Shade(values, high=math.tau, cyclic=True)
    else:
        low, high = look.color_range or _range(rule, graph, look.color_by, world)
        shade = Shade(values, low, high)
    streak = scale = None
    # A size that nobody chose follows the world, which may be far larger than the class's.
    is_chosen = "size" in rule.cls.look or look.size != _usual_size(rule, rule.defaults)
    size = look.size if is_chosen else _usual_size(rule, params)
    if len(position) <= FEW and (space.all_pairs or not graph.loops):
        streak = Streak(size / 2)
    if "size" in rule.arrays and rule.arrays["size"].shape == ("count",):
        scale = Scale(world.view("size"), power=1, most=min(space.sides))
    heading = _heading(rule, graph) if look.marks == "arrows" else None
    points = Points(
        position,
        size,
        shade,
        scale,
        streak=streak,
        heading=world.view(heading) if heading else None,
    )
    return [Links(points, size / 4), points]


def _heading(rule: Rule, graph: Graph) -> str | None:
    """The array that an arrow follows: one named in `HEADINGS`, or else an angle, or any vector."""
    own = {
        name: array for name, array in rule.arrays.items() if name != "position" and not array.table
    }
    vectors = [name for name, array in own.items() if len(array.shape) == 2]
    return next((name for name in [*HEADINGS, *angles(graph), *vectors] if name in own), None)


def usual_look(rule: Rule) -> tuple[dict[str, Any], tuple[str, ...]]:
    """Choose a look that shows something for a class that gives none, and list the colorings."""
    if "picture" in rule.roles:
        return {}, tuple(rule.roles["picture"][1].choices)
    params, graph = rule.defaults, traced(rule, rule.defaults)
    indices = [
        arg.data for n in graph.nodes if n.op == "entry" for arg in n.args if arg.op == "own"
    ]
    own = [name for name, array in rule.arrays.items() if not array.table]
    color_by = next(iter([*indices, *angles(graph), *own[1:]]), "position")
    look = {"color_by": color_by, "size": _usual_size(rule, params), "fade": 0.2}
    look |= {"palette": "prism"} if indices or angles(graph) else {}
    look |= {"pitch": 65, "spin": 5} if len(rule.space(params).sides) == 3 else {}
    return look, tuple(dict.fromkeys([color_by, *own]))


def _usual_size(rule: Rule, params: RuleParams) -> float:
    spacing = math.sqrt(math.prod(rule.space(params).sides[:2]) / max(params.count, 200))
    return float(f"{min(0.3 * spacing, 1e9):.2g}")


def angles(graph: Graph) -> list[str]:
    """The arrays that `step` takes the sine or cosine of, or finds by `arctan2`."""
    inside = [node.args[0] for node in graph.nodes if node.op in ("sin", "cos")]
    found = [term.data for term in _terms(inside) if term.op in ("own", "other")]
    found += [
        n for n, node in graph.outputs.items() if any(t.op == "arctan2" for t in _terms([node]))
    ]
    return list(dict.fromkeys(found))


def _terms(sums: list[Node]) -> list[Node]:
    terms = dict.fromkeys(sums)
    for node in sums:
        if node.op in ("add", "subtract", "negative", "remainder"):
            added = [
                arg for arg in node.args[: 1 if node.op == "remainder" else 2] if arg not in terms
            ]
            terms |= dict.fromkeys(added)
            sums += added
    return [term for term in terms if term.kind == "f" and term.width == 1]


def _frame(space: Space, look: Look, position: Values) -> Frame:
    sides, torus = space.sides, space.torus
    if space.centered:
        return framing(position, min(sides) / 2, look, is_3d=len(sides) == 3)
    center = np.array([*sides, 0][:3]) / 2
    if look.follow and len(position):
        center[: len(sides)] = _middle(_read(position), torus)
    x, y, z = center.tolist()
    if len(sides) == 2:
        return Frame((x, y, z), (sides[0] / 2, sides[1] / 2), y_down=True, torus=torus)
    reach = math.hypot(*sides) / 2
    return Frame((x, y, z), (reach, 0.85 * reach), is_3d=True, brush_z=z, torus=torus)


def _middle(points: np.ndarray, torus: tuple[float, ...] | None) -> np.ndarray:
    """The median, or on a torus the circular mean along each axis."""
    if torus is None:
        return np.median(points, axis=0)
    turns = np.exp(1j * math.tau * points / torus).mean(axis=0)
    return np.angle(turns) / math.tau % 1 * torus


def _range(rule: Rule, graph: Graph, name: str, world: Drawable) -> tuple[float, float]:
    """Find the range of the colors from a sample, read seldom as that waits for the GPU."""
    steps = world.steps if name in graph.outputs else 0
    key = world.particle_count.bit_length(), steps.bit_length(), steps // STEPS_PER_SAMPLE
    last = _samples.setdefault(world, {}).get(name)
    if last is None or last.key != key:
        low, high = _extent(_read(world.view(name)).astype(rule.arrays[name].dtype))
        if last and max(abs(low - last.low), abs(high - last.high)) < KEPT_CHANGE * (high - low):
            low, high = last.low, last.high
        last = _samples[world][name] = _Sample(key, low, high)
    return last.low, last.high


def _extent(values: np.ndarray) -> tuple[float, float]:
    is_whole = values.dtype.kind != "f" and values.shape[1] == 1
    sizes = (
        values[:, 0].astype(float)
        if values.shape[1] == 1
        else np.linalg.norm(values.astype(float), axis=1)
    )
    if not len(sizes := sizes[np.isfinite(sizes)]):
        return 0.0, 1.0
    if is_whole:  # each in the middle of its share, as a palette's ends may match
        return float(sizes.min()) - 0.5, float(sizes.max()) + 0.5
    low, high = np.quantile(sizes, [0.02, 0.98]).tolist()
    margin = 0 if high - low > 1e-3 * abs(high) else abs(high) / 2 or 1  # all alike: the middle
    return low - margin, high + margin


def _read(values: Values) -> np.ndarray:
    if isinstance(values, Column):
        return values.read()
    return values[:, None] if values.ndim == 1 else values
