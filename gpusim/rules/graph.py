"""The record of a traced step: a graph of a few kinds of operation."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gpusim.rules.mistakes import SourceLine

REDUCTIONS = ("sum", "min", "max", "bounded_sum")


@dataclass(eq=False)
class Node:
    """One operation.

    `data` is an array's or a table's name, a constant, or a component's number.
    """

    op: str
    args: tuple[Node, ...]
    kind: str
    width: int
    data: Any
    place: SourceLine
    index: int  # later than that of any argument
    name: str = ""  # of the user's variable or parameter that holds it
    per_neighbor: bool = field(init=False)
    loops: int = field(init=False)  # over the neighbors, that have to end before it is known

    def __post_init__(self) -> None:
        reduces = self.op in REDUCTIONS
        self.per_neighbor = not reduces and (
            self.op in ("other", "offset", "pair_random")
            or any(arg.per_neighbor for arg in self.args)
        )
        self.loops = max((arg.loops for arg in self.args), default=0) + reduces


@dataclass(frozen=True, eq=False)
class Graph:
    outputs: Mapping[str, Node]  # the arrays that a step changes, or the terms of a tally

    @cached_property
    def nodes(self) -> list[Node]:
        return needed_for(self.outputs.values())

    @cached_property
    def loops(self) -> int:
        return max((node.loops for node in self.outputs.values()), default=0)

    @cached_property
    def adds_floats(self) -> bool:
        """Whether a sum may depend on the order of the neighbors."""
        exact: set[Node] = set()  # only ever -1, 0 or 1
        for node in self.nodes:
            inputs = node.args[1:] if node.op == "where" else node.args
            if (
                node.kind == "b"
                or node.op == "sign"
                or (node.op == "literal" and node.data in (-1, 0, 1))
                or (node.op in ("where", "convert", "multiply", "negative") and exact >= {*inputs})
            ):
                exact.add(node)
        return any(n.op == "sum" and n.kind == "f" and n.args[0] not in exact for n in self.nodes)

    @cached_property
    def indices(self) -> list[tuple[Node, int, str]]:
        """Each array that picks a table's entry by itself: the entry, the axis and its name."""
        return [
            (node, axis, index.data)
            for node in self.nodes
            if node.op == "entry"
            for axis, index in enumerate(node.args)
            if index.op in ("own", "other")
        ]

    def read_by(self, op: str) -> list[str]:
        """The names of the arrays that `own`, `other` or `entry` reads."""
        return [node.data for node in self.nodes if node.op == op]


def needed_for(results: Iterable[Node], *, in_loop: bool = False) -> list[Node]:
    """List the nodes that results need, in an order to compute.

    `in_loop` keeps to each neighbor's.
    """
    found: set[Node] = set()
    waiting = list(results)
    while waiting:
        node = waiting.pop()
        if node not in found and (node.per_neighbor or not in_loop):
            found.add(node)
            waiting += node.args
    return sorted(found, key=lambda node: node.index)
