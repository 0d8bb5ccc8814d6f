"""Where each field of a rule lies: beside the position, in vectors of four, or in a plane."""

from collections.abc import Collection, Iterable
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from gpusim.gpu.records import Layout, Planes, Record, RowRecord
from gpusim.model.arrays import IMAGE, ROW, Domain, low_part
from gpusim.rules.graph import Graph, Trace
from gpusim.rules.rule import CHILD, Rule
from gpusim.rules.space import Space
from gpusim.rules.tracing import traced

SORTED = "particles", "floats", "ints"  # the records that the neighbor grid reorders


class Field(NamedTuple):
    name: str
    width: int
    is_float: bool = True


Vector = list[Field]  # up to four components


class Place(NamedTuple):
    """Where a particle's field lies."""

    record: str
    vector: int
    components: str  # such as "yz"


@dataclass(frozen=True, eq=False)
class Packing:
    """The fields of a rule's step.

    What only a particle itself needs stays in row order, so that no sort has to move it: images,
    what a step gives for its end, and the low parts that fit into no vector that a sort moves.
    """

    records: dict[str, list[Vector]]
    cells: list[Field]
    shuffled: bool  # the particles lie in the order of the neighbor grid

    @cached_property
    def places(self) -> dict[str, Place]:
        places = {}
        for record, vectors in self.records.items():
            for index, vector in enumerate(vectors):
                first = 0
                for name, width, _ in vector:
                    places[name] = Place(record, index, "xyzw"[first : first + width])
                    first += width
        return places

    def planes(self, shape: tuple[int, int] = (0, 0)) -> Planes:
        fields = ((name, "f4" if is_float else "i4", width) for name, width, is_float in self.cells)
        return Planes(tuple(fields), *shape)

    def layout(self, space: Space) -> Layout:
        layout: dict[str, Record | Planes] = dict(self._particle_layout)
        return layout | ({"cells": self.planes(space.grid.shape)} if space.grid else {})

    def carried(self, stage: Graph, *, is_update: bool) -> list[str]:
        """List the records besides `particles` that a sort has to take along for a stage.

        An update writes them all anew, so it needs only those that it doesn't wholly replace.
        """
        needed = set(stage.read_by("own", "other"))
        if is_update or stage.adds_floats:
            needed |= self.places.keys() - stage.outputs.keys()
        used = {self.places[name].record for name in needed & self.places.keys()}
        return [record for record in SORTED[1:] if record in used]

    @cached_property
    def _particle_layout(self) -> dict[str, Record]:
        layout = {}
        for record, vectors in self.records.items():
            fields: dict[str, str] = {}
            element = "i4" if record.endswith("ints") else "f4"
            for index, vector in enumerate(vectors):
                fields |= {name: f"{n}{element}" if n > 1 else element for name, n, _ in vector}
                for free in range(_used(vector), 4):
                    is_row = self.shuffled and record == "particles" and free == 3
                    fields[ROW if is_row else f" unused {index} {free}"] = element
            layout[record] = (Record if record in SORTED else RowRecord)(**fields)
        return layout


def packing_of(rule: Rule, trace: Trace, fine: Collection[str], *, shuffled: bool) -> Packing:
    def with_lows(names: Iterable[str]) -> list[Field]:
        fields = [_field(rule, name) for name in names]
        lows = [field for field in fields if field.name.removeprefix(CHILD) in fine]
        return fields + [field._replace(name=low_part(field.name)) for field in lows]

    records = deepcopy(_sorted_records(rule)) if rule.has_particles else {}
    for_the_end = sorted(trace.changed - rule.arrays.keys())
    if CHILD + "position" in for_the_end and IMAGE in rule.arrays:
        for_the_end.append(CHILD + IMAGE)
    placed = {field.name for vectors in records.values() for vector in vectors for field in vector}
    for field in with_lows([*rule.arrays_of(Domain.PARTICLES), *for_the_end]):
        if field.name in placed:
            continue
        is_low = field.name in map(low_part, fine)
        if is_low and any(_used(v) + field.width <= 4 for v in records.get("floats", ())):
            _add(records["floats"], field)  # a sort moves that vector anyway
        else:
            _add(records.setdefault("row_floats" if field.is_float else "row_ints", []), field)
    return Packing(records, with_lows(rule.arrays_of(Domain.CELLS)), shuffled)


@lru_cache(maxsize=32)
def _sorted_records(rule: Rule) -> dict[str, list[Vector]]:
    """Pack the particles' arrays. What neighbors read comes first, for one fetch."""
    graphs = [g for g in traced(rule, rule.defaults).phases if g.domain is Domain.PARTICLES]
    read = {name for graph in graphs for name in graph.read_by("other")}
    indices = {name for graph in graphs for _, _, name in graph.indices}
    fields = [_field(rule, name) for name in rule.arrays_of(Domain.PARTICLES) if name != IMAGE]
    first = [fields.pop(0)]
    records: dict[str, list[Vector]] = {"particles": [first], "floats": [], "ints": []}
    for field in sorted(fields, key=lambda field: field.name not in read):
        array = rule.arrays[field.name]
        # A float holds any index of a table, and any truth value, exactly.
        is_index = field.name in indices and not array.unique
        may_join = field.is_float or ((is_index or array.dtype is np.bool_) and field.name in read)
        if may_join and _used(first) + field.width <= 3:  # the fourth is for the row
            first.append(field)
        else:
            _add(records["floats" if field.is_float else "ints"], field)
    return {name: vectors for name, vectors in records.items() if vectors}


def _field(rule: Rule, name: str) -> Field:
    array = rule.field(name)
    return Field(name, array.width, array.dtype is np.float64)


def _add(vectors: list[Vector], field: Field) -> None:
    if roomy := [vector for vector in vectors if _used(vector) + field.width <= 4]:
        roomy[0].append(field)
    else:
        vectors.append([field])


def _used(vector: Vector) -> int:
    return sum(field.width for field in vector)
