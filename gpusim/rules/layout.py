"""Where each array of a rule lies: beside the position if it fits, else in vectors of four."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gpusim.gpu.records import ROW, Layout, Record
from gpusim.rules.graph import Graph
from gpusim.rules.rule import Rule, width_of
from gpusim.rules.tracing import traced


class Field(NamedTuple):
    name: str
    width: int


Vector = list[Field]  # up to four components


@lru_cache(maxsize=32)
def vectors_of(rule: Rule) -> dict[str, list[Vector]]:
    """Pack the arrays into each record's vectors.

    What neighbors read comes first, for one fetch.
    """
    graph = traced(rule, rule.defaults)
    read, indices = graph.read_by("other"), {name for _, _, name in graph.indices}
    fields = [
        Field(name, width_of(array)) for name, array in rule.arrays.items() if not array.table
    ]
    first = [fields.pop(0)]
    records: dict[str, list[Vector]] = {"particles": [first], "floats": [], "ints": []}
    for field in sorted(fields, key=lambda field: field.name not in read):
        is_float = rule.arrays[field.name].dtype is np.float64
        vectors = records["floats" if is_float else "ints"]
        # A float holds any index of a table, and any truth value, exactly.
        is_small = field.name in indices or rule.arrays[field.name].dtype is np.bool_
        may_join = is_float or (is_small and field.name in read)
        if may_join and _used(first) + field.width <= 3:  # the fourth is for the row
            first.append(field)
        elif roomy := [vector for vector in vectors if _used(vector) + field.width <= 4]:
            roomy[0].append(field)
        else:
            vectors.append([field])
    return {name: vectors for name, vectors in records.items() if vectors}


def layout_of(rule: Rule, *, shuffled: bool) -> Layout:
    layout = {}
    for record, vectors in vectors_of(rule).items():
        fields: dict[str, str] = {}
        element = "i4" if record == "ints" else "f4"
        for index, vector in enumerate(vectors):
            fields |= {
                name: f"{width}{element}" if width > 1 else element for name, width in vector
            }
            for free in range(_used(vector), 4):
                is_row = shuffled and record == "particles" and free == 3
                fields[ROW if is_row else f" unused {index} {free}"] = element
        layout[record] = Record(**fields)
    return layout


def records_read(rule: Rule, graph: Graph, *, is_tally: bool) -> list[str]:
    """Besides `particles`, the records with an array that is read, or that a step only moves."""
    moved = () if is_tally else rule.arrays.keys() - graph.outputs
    read = {*graph.read_by("own"), *graph.read_by("other"), *moved}
    return [
        record
        for record, vectors in vectors_of(rule).items()
        if record != "particles" and any(name in read for vector in vectors for name, _ in vector)
    ]


def _used(vector: Vector) -> int:
    return sum(field.width for field in vector)
