"""A rule on the GPU: one generated kernel, over the neighbor grid or over all pairs."""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np

from gpusim.core.arrays import State
from gpusim.core.errors import GpusimError
from gpusim.core.work import Work
from gpusim.gpu import grid
from gpusim.gpu.buffer import Buffer
from gpusim.gpu.kernel import Kernel
from gpusim.gpu.passes import Passes, World
from gpusim.gpu.profile import Profile
from gpusim.gpu.records import Layout
from gpusim.gpu.slices import Slices
from gpusim.gpu.source import shader_source
from gpusim.gpu.store import Store
from gpusim.rules.glsl import Program, program_of
from gpusim.rules.graph import Graph
from gpusim.rules.layout import layout_of, records_read
from gpusim.rules.parameters import WorldParams, torus_of, world_of
from gpusim.rules.rule import Rule
from gpusim.rules.tracing import traced

KERNEL = "rules/step"


class RulePasses(Passes[WorldParams]):
    """Each rule has a subclass, which `passes_for` makes."""

    may_stop = True
    rule: ClassVar[Rule]
    measured: ClassVar[Callable[..., dict[str, float]]]

    def __init__(self, store: Store, worlds: Sequence[World[WorldParams]]) -> None:
        super().__init__(store, worlds)
        params, self._generated = self.params, _generated(self.rule, self.params)
        values, entries, entry_count = [], [np.zeros(1)], 1
        for (own, seed), tables in zip(worlds, store.tables, strict=True):
            program = _program(self.rule, own)
            _refuse_lost_constants(traced(self.rule, own))
            values.append(program.uniforms | {"seed": divmod(seed, 2**32), "world": world_of(own)})
            for name, uniform in program.tables.items():
                table = tables[name]
                values[-1][uniform] = entry_count, len(table), table[0].size
                entries.append(table.ravel())
                entry_count += table.size
        self._values: dict[str, Any] = {
            "tables": Buffer.of(self.device, np.concatenate(entries), np.float32)
        }
        self._grid = None
        if _uses_grid(self.rule, params):
            reaching = [
                own | {"reach": w.params.radius} for own, w in zip(values, worlds, strict=True)
            ]
            carried = records_read(self.rule, traced(self.rule, params))
            wrap, particles = params.boundary == "wrap", store.buffers["particles"]
            self._grid = grid.NeighborGrid(store, particles, reaching, wrap=wrap, carried=carried)
            written = store.buffers.keys() - {"particles", *carried}
            self._values |= {f"new_{name}": store.buffers[name] for name in written}
        else:
            for held, rows in zip(values, store.world_rows, strict=True):
                held.update(
                    first_particle=rows.start,
                    particle_count=len(rows),
                    query_count=len(rows),
                    tight=True,
                    reach=0.0,  # unused, but a driver need not drop it
                )
            self._values |= store.per_world(values)

    @classmethod
    def batch_key(cls, profile: Profile, params: WorldParams, state: State) -> Hashable:
        """The threads that share a sum decide its order, and so its rounding."""
        rule, rows = _generated(cls.rule, params), len(state["position"])
        if uses_grid := _uses_grid(cls.rule, params):
            threads = grid.crowd_group_size(profile, rule, rows)
        else:
            threads = _threads_per_particle(profile, rule, rows)
        return rule.code, params.boundary, uses_grid, threads

    @classmethod
    def layout(cls, params: WorldParams) -> Layout:
        return layout_of(cls.rule, shuffled=_uses_grid(cls.rule, params))

    @staticmethod
    def periods(params: WorldParams) -> dict[str, Any]:
        return {} if (torus := torus_of(params)) is None else {"position": torus}

    def step(self, steps_before: int, count: int) -> Work[None]:
        values = self._values | {"steps_before": steps_before}
        if self._grid is None:
            return self._over_all_pairs(values)
        vectors = grid.carried_defines(self.store.layout)
        return self._grid.move(KERNEL, values, self._generated, ALL_PAIRS=False, **vectors)

    def measure(self, steps: int) -> Work[list[dict[str, float]]]:
        return self.measure_on_cpu(type(self).measured, steps)

    def _over_all_pairs(self, values: dict[str, Any]) -> Work[None]:
        """Rows keep their order. The old state moves to scratch, and the step writes the new."""
        store, rule, profile = self.store, self._generated, self.device.profile
        rows, values = store.most_rows, store.bindings | values
        for name, held in store.buffers.items():
            old = store.scratch(f"sorted {name}", held.dtype, store.capacity, held.width)
            held.swap(old)
            values |= {"sorted": old} if name == "particles" else {name: old, f"new_{name}": held}
        defines = _defines(self.rule, self.params) | store.defines
        threads = _threads_per_particle(profile, rule, rows)
        group_size = threads if threads > 1 else profile.pair_group_size
        kernel = Kernel(
            self.device, KERNEL, rule.code, CROWDED=threads > 1, GROUP_SIZE=group_size, **defines
        )
        return store.cached(KERNEL, None, lambda: Slices(self.device)).run(
            rows,
            store.world_count * (grid.QUERY_COST + rule.loops * rows),
            lambda first, size: kernel.run(size * threads, first_query=first, **values),
            group_size,
            grid.MAX_QUERIES // threads,
        )


def passes_for(rule: Rule, measure: Callable[..., dict[str, float]]) -> type[RulePasses]:
    return type(f"{rule.cls.__name__}Passes", (RulePasses,), {"rule": rule, "measured": measure})


def kernel_text(rule: Rule, params: WorldParams) -> str:
    """The whole shader, in the form that gives each particle one thread."""
    code = _program(rule, params).code
    is_tight = min(world_of(params)) < 3 * (params.radius or np.inf)
    return shader_source(f"{KERNEL}.comp", _defines(rule, params) | {"ANY_TIGHT": is_tight}, code)


@lru_cache(maxsize=32)
def _program(rule: Rule, params: WorldParams) -> Program:
    return program_of(rule, traced(rule, params))


def _generated(rule: Rule, params: WorldParams) -> grid.Generated:
    graph = traced(rule, params)
    return grid.Generated(_program(rule, params).code, graph.loops, graph.adds_floats)


def _threads_per_particle(profile: Profile, rule: grid.Generated, rows: int) -> int:
    """Over all pairs."""
    is_crowd = rule.loops and rows > grid.longest_range(profile, rule, ranges=1)
    return grid.crowd_group_size(profile, rule, rows) if is_crowd else 1


def _refuse_lost_constants(graph: Graph) -> None:
    limits = np.finfo(np.float32)
    for node in graph.nodes:
        for factor in node.args if node.op in ("multiply", "divide") else ():
            size = abs(factor.data) if factor.op in ("literal", "uniform") else 0
            if 0 < size < float(limits.tiny) or float(limits.max) < size < np.inf:
                raise GpusimError(
                    f"{node.place}: {factor.data:.3g} is past the range of the GPU's float32; "
                    'choose units that bring the values nearer to 1, or use backend="cpu"'
                )


def _uses_grid(rule: Rule, params: WorldParams) -> bool:
    return params.radius is not None and traced(rule, params).loops > 0


def _defines(rule: Rule, params: WorldParams) -> dict[str, int]:
    return grid.carried_defines(layout_of(rule, shuffled=False)) | {
        "WRAP": params.boundary == "wrap",
        "DIMENSIONS": len(world_of(params)),
        "ALL_PAIRS": not _uses_grid(rule, params),
        "ANY_TIGHT": True,
    }
