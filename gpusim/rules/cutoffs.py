"""Finding a rule's tests of `near.distance` that can have no effect, since `radius` comes first."""

import math
from functools import lru_cache

import numpy as np

from gpusim.model.arrays import Domain, State
from gpusim.rules.evaluating import evaluated
from gpusim.rules.graph import CONSTANTS, INPUTS, Graph, Node, Trace, needed_for
from gpusim.rules.mistakes import mistake
from gpusim.rules.rule import Rule, RuleParams

# Distances at which a test is tried, in radii. One that holds even farther out only guards.
WITHIN = np.append(np.geomspace(1e-6, 1, 64), 1.001)
BEYOND = np.geomspace(1.001, 100, 1000)


def require_within_radius(rule: Rule, params: RuleParams, trace: Trace, tables: State) -> None:
    """Refuse a cut-off that lies beyond the radius, where the world reaches that far."""
    space = rule.space(params)
    radius = rule.radius(params, tables) if rule.has_particles else None
    diagonal = math.hypot(*space.sides)
    farthest = {"wrap": diagonal / 2, "walls": diagonal, "open": math.inf}[space.boundary]
    for graph in trace.graphs:
        name, reach, unit = "radius", radius, 1.0
        if graph.domain is Domain.CELLS:
            name = "cell_radius" if rule.has_particles else name
            reach, unit = _next_ring(space.cells.radius), space.cells.size
        if not reach or reach * unit >= farthest:
            continue
        for test, leaves in _tests(graph):
            if cutoff := _cutoff(test, leaves, reach, params, tables):
                given = space.cells.radius if graph.domain is Domain.CELLS else reach
                raise mistake(
                    test.place,
                    f"this cuts off near.distance at about {cutoff * unit:.3g}, but {name} = "
                    f"{given:g} leaves out all that lies so far; raise {name}, or make it a "
                    "property of the parameters",
                )


def _next_ring(radius: float) -> float:
    """The distance of the nearest cells that a radius leaves out."""
    steps = np.arange(math.floor(radius) + 2)
    distances = np.hypot(steps, steps[:, None])
    return float(distances[distances > radius].min())


def _cutoff(
    test: Node, leaves: list[Node], radius: float, params: RuleParams, tables: State
) -> float | None:
    """Find the distance at which a test first comes out otherwise, if that is past the radius."""
    distance, known = radius * np.append(WITHIN, BEYOND)[:, None], {}
    for leaf in leaves:
        if leaf.op == "entry":  # of any species, so the largest counts
            known[leaf] = np.full((1, 1), tables[leaf.data].max())
        else:
            known[leaf] = np.square(distance) if leaf.op == "dot" else distance
    first, second = evaluated(test.args, known, params, tables)
    is_less = (first < second).ravel()
    changes = np.flatnonzero(is_less != is_less[0])
    return float(distance[changes[0], 0]) if len(changes) and changes[0] >= len(WITHIN) else None


@lru_cache(maxsize=64)
def _tests(graph: Graph) -> list[tuple[Node, list[Node]]]:
    """List the tests that depend on nothing but a distance, each with the leaves that it needs."""
    found = []
    for node in graph.nodes:
        is_floor = any(arg.op == "literal" and not arg.data for arg in node.args)
        if node.width > 1 or "offset" not in node.inputs:
            continue
        if node.op in ("less", "less_equal") or (node.op in ("minimum", "maximum") and is_floor):
            needed = needed_for(node.args, lambda node: not _is_leaf(node))
            leaves = [each for each in needed if _is_leaf(each)]
            others = [each for each in needed if each not in leaves and each.op not in CONSTANTS]
            has_distance = any(leaf.op != "entry" for leaf in leaves)
            if has_distance and not any(each.op in INPUTS for each in others):
                found.append((node, leaves))
    return found


def _is_leaf(node: Node) -> bool:
    """Whether it is a squared distance, the least distance, or a table's entry."""
    if node.op == "min" and node.is_loop:
        return (
            node.args[0].op == "sqrt"
            and node.args[0].args[0].op == "dot"
            and _is_leaf(node.args[0].args[0])
        )
    return node.op == "entry" or (node.op == "dot" and {arg.op for arg in node.args} == {"offset"})
