"""A rule on the GPU: a generated kernel, over the neighbor grid or over all pairs."""

from collections.abc import Hashable, Sequence
from functools import cache, cached_property, partial
from typing import Any, ClassVar

import numpy as np

from gpusim.gpu import grid
from gpusim.gpu.buffer import Buffer
from gpusim.gpu.kernel import Kernel
from gpusim.gpu.passes import Passes, World
from gpusim.gpu.profile import Profile
from gpusim.gpu.records import Layout
from gpusim.gpu.slices import Slices
from gpusim.gpu.source import shader_source
from gpusim.gpu.store import Store
from gpusim.model.arrays import State
from gpusim.model.errors import GpusimError
from gpusim.model.model import STEP_NUMBERS, Measures
from gpusim.model.work import Work
from gpusim.rules import measuring
from gpusim.rules.crowding import crowded_shares
from gpusim.rules.glsl import Unrolling, program_of
from gpusim.rules.graph import Graph
from gpusim.rules.layout import layout_of, records_read
from gpusim.rules.rule import Rule, RuleParams
from gpusim.rules.tracing import traced, traced_tally

STEP, TALLY = "rules/step", "rules/tally"
MAX_UNROLLED = 400  # operations in one turn of a loop; more only take longer to compile
ROWS_PER_UNROLLED = 128  # of all pairs: so many rows for each particle that a thread takes
# As in `rules/tally.comp`. A float32 is its 24 digits times 2^(exponent - 150).
BIN_UNITS = 2.0 ** (np.arange(0, 256, 4) - 150)
BINS = len(BIN_UNITS) + 1


class RulePasses(Passes[RuleParams]):
    """The passes of a rule. Each rule has a subclass, which `passes_for` makes."""

    may_stop = True
    rule: ClassVar[Rule]
    measure_names: ClassVar[list[str]]

    def __init__(self, store: Store, worlds: Sequence[World[RuleParams]]) -> None:
        super().__init__(store, worlds)
        self._step = _RuleKernel(self.rule, store, worlds, is_tally=False)

    @classmethod
    def batch_key(cls, profile: Profile, params: RuleParams, state: State) -> Hashable:
        """The threads that share a sum decide its order, and so its rounding."""
        rule, rows = cls.rule, len(state["position"])
        step = _generated(rule, params, Unrolling(), is_tally=False)
        tally = "tally" in rule.roles and _generated(rule, params, Unrolling(), is_tally=True).code
        if uses_grid := _uses_grid(rule, params):
            threads = step.ordered and grid.crowd_group_size(profile, step, rows)
        else:
            threads = _threads_per_particle(profile, step, rows)
        return step.code, tally, rule.space(params).boundary, uses_grid, threads

    @classmethod
    def layout(cls, params: RuleParams) -> Layout:
        return layout_of(cls.rule, shuffled=_uses_grid(cls.rule, params))

    @classmethod
    def periods(cls, params: RuleParams) -> dict[str, Any]:
        return cls.rule.periods(params)

    def can_take(self, params: RuleParams) -> bool:
        """New walls may leave particles outside, and new indices were never held to their table."""
        old, new = (self.rule.space(values) for values in (self.params, params))
        if new.boundary == "walls" and old.boundary == "open":
            return False
        return _indices(self.rule, params) <= _indices(self.rule, self.params)

    def step(self, steps_before: int, count: int) -> Work[None]:
        return self._step.move(steps_before)

    def measure(self, steps: int) -> Work[list[Measures]]:
        rule, store, names = self.rule, self.store, self.measure_names
        tally = traced_tally(rule, self.params)
        # Floats that are added in the order of atomics would differ from run to run.
        if not (tally.outputs and _uses_grid(rule, self.params)) or tally.adds_floats:
            on_cpu = partial(measuring.measure_on_cpu, rule, names)
            return (yield from self.measure_on_cpu(on_cpu, steps))
        totals = yield from self._tally.totals(steps % STEP_NUMBERS)
        lattices = [measuring.lattices(rule, params) for params, _ in self.worlds]
        shares: dict[str, list[float]] = {}
        for name in lattices[0]:
            shares[name] = yield from crowded_shares(store, [own[name] for own in lattices])
        read = cache(store.read)

        def of_world(index: int) -> Measures:
            state = measuring.TalliedState(
                lambda: measuring.in_full_precision(rule, read()[index]),
                len(store.world_rows[index]),
                totals[index],
            )
            own = {name: values[index] for name, values in shares.items()}
            params, tables = self.worlds[index].params, store.tables[index]
            return measuring.measures(rule, names, params, tables, state, own)

        return [of_world(n) if bad < 0 else {} for n, bad in enumerate(store.first_bad_steps())]

    @cached_property
    def _tally(self) -> "_RuleKernel":
        return _RuleKernel(self.rule, self.store, self.worlds, is_tally=True)


class _RuleKernel:
    """A rule's step or its tally, with the values of each world."""

    def __init__(
        self, rule: Rule, store: Store, worlds: Sequence[World[RuleParams]], *, is_tally: bool
    ) -> None:
        params, trace = worlds[0].params, traced_tally if is_tally else traced
        self._store, self._graph = store, trace(rule, params)
        uses_grid, space = _uses_grid(rule, params), rule.space(params)
        # One fetch brings the positions of two particles, if no more than those is read.
        paired = uses_grid and len(space.sides) == 2 and not self._graph.adds_floats
        paired &= set(self._graph.read_by("other")) <= {"position"}
        self._unrolling = _unrolling(self._graph, store, uses_grid=uses_grid, paired=paired)
        self._generated = _generated(rule, params, self._unrolling, is_tally=is_tally)
        self._defines = _defines(rule, params, self._unrolling)
        values, entries, entry_count = [], [np.zeros((1, 4))], 1
        for (own, seed), tables in zip(worlds, store.tables, strict=True):
            program = program_of(rule, own, self._unrolling, is_tally=is_tally)
            _refuse_lost_constants(trace(rule, own), own)
            values.append(program.uniforms | {"seed": divmod(seed, 2**32)})
            values[-1] |= {"world": rule.space(own).sides, "reach": rule.radius(own, tables) or 0.0}
            for uniform, name in program.parameters.items():
                values[-1][uniform] = getattr(own, name)
            for uniform, (name, how) in program.extremes.items():
                values[-1][uniform] = float(getattr(tables[name], how)())
            for uniform, names in program.bundles.items():
                first = tables[names[0]]
                values[-1][uniform] = entry_count, len(first), first[0].size
                entries.append(np.column_stack([tables[n].ravel() for n in (names * 4)[:4]]))
                entry_count += first.size
        self._values: dict[str, Any] = {
            "tables": Buffer.of(store.device, np.concatenate(entries), np.float32)
        }
        self._grid = None
        if uses_grid:
            carried = records_read(rule, self._graph, is_tally=is_tally)
            particles, wrap = store.buffers["particles"], space.boundary == "wrap"
            self._grid = grid.NeighborGrid(
                store, particles, values, wrap=wrap, carried=carried, paired=paired
            )
            written = store.buffers.keys() - {"particles", *carried}
            self._values |= {f"new_{name}": store.buffers[name] for name in written}
        else:
            for held, rows in zip(values, store.world_rows, strict=True):
                held.update(
                    first_particle=rows.start,
                    particle_count=len(rows),
                    query_count=len(rows),
                    tight=True,
                )
            self._values |= store.per_world(values)

    def move(self, steps_before: int) -> Work[None]:
        values = self._values | {"steps_before": steps_before}
        if self._grid is None:
            return self._over_all_pairs(values)
        return self._grid.move(STEP, values, self._generated, **self._defines)

    def totals(self, steps_before: int) -> Work[list[dict[str, float]]]:
        """Add up each term of the tally, in each world."""
        store, outputs = self._store, self._graph.outputs
        assert self._grid is not None
        bins = Buffer(store.device, np.uint32, store.world_count * len(outputs) * BINS, 2)
        values = self._values | {"steps_before": steps_before, "totals": bins}
        defines = self._defines | {"TERMS": len(outputs)}
        yield from self._grid.visit(TALLY, values, self._generated, **defines)
        found = bins.read().view(np.int64).reshape(store.world_count, len(outputs), BINS)
        floats = np.where(found[..., -1], np.nan, (found[..., :-1] * BIN_UNITS).sum(axis=-1))
        sums = np.where([node.kind == "f" for node in outputs.values()], floats, found[..., 0])
        return [dict(zip(outputs, row, strict=True)) for row in sums.tolist()]

    def _over_all_pairs(self, values: dict[str, Any]) -> Work[None]:
        """Rows keep their order. The old state moves to scratch, and the step writes the new."""
        store, generated, device = self._store, self._generated, self._store.device
        rows, values = store.most_rows, store.bindings | values
        for name, held in store.buffers.items():
            old = store.scratch(f"sorted {name}", held.dtype, store.capacity, held.width)
            held.swap(old)
            values |= {"sorted": old} if name == "particles" else {name: old, f"new_{name}": held}
        threads = _threads_per_particle(device.profile, generated, rows)
        group_size = threads if threads > 1 else device.profile.pair_group_size
        defines = self._defines | store.defines | {"CROWDED": threads > 1, "ANY_TIGHT": True}
        if device.profile.shared_tiles and generated.loops and threads == 1:
            defines["SHARED_TILE"] = group_size
        kernel = Kernel(device, STEP, generated.code, GROUP_SIZE=group_size, **defines)
        together = self._unrolling.particles

        def dispatch(first: int, size: int) -> None:
            kernel.run(-(-size // together) * threads, first_query=first, **values)

        cost = store.world_count * (grid.QUERY_COST + generated.loops * rows)
        unit = group_size * together
        most = grid.MAX_QUERIES // threads // unit * unit
        return store.cached(STEP, None, lambda: Slices(device)).run(
            rows, cost, dispatch, unit, most
        )


def passes_for(rule: Rule, measure_names: list[str]) -> type[RulePasses]:
    own = {"rule": rule, "measure_names": measure_names}
    return type(f"{rule.cls.__name__}Passes", (RulePasses,), own)


def kernel_text(rule: Rule, params: RuleParams) -> str:
    """The whole shader of a step, in the form that gives each particle one thread."""
    defines = _defines(rule, params, Unrolling()) | {"ANY_TIGHT": True}
    return shader_source(f"{STEP}.comp", defines, program_of(rule, params, Unrolling()).code)


def _generated(
    rule: Rule, params: RuleParams, unrolling: Unrolling, *, is_tally: bool
) -> grid.Generated:
    graph = (traced_tally if is_tally else traced)(rule, params)
    code = program_of(rule, params, unrolling, is_tally=is_tally).code
    return grid.Generated(code, graph.loops, graph.adds_floats)


def _unrolling(graph: Graph, store: Store, *, uses_grid: bool, paired: bool) -> Unrolling:
    """Choose what suits the device, the size of the loop, and the tables of all worlds."""
    profile, in_loop = store.device.profile, sum(node.per_neighbor for node in graph.nodes)
    copies = max(MAX_UNROLLED // max(in_loop, 1), 1)
    if not uses_grid:
        wanted = profile.bodies_per_thread[store.rows >= profile.full_load] if graph.loops else 1
        fitting = max(min(wanted, copies, store.most_rows // ROWS_PER_UNROLLED), 1)
        return Unrolling(particles=1 << fitting.bit_length() - 1)
    names = graph.read_by("entry")
    columns = max((tables[name].shape[-1] for tables in store.tables for name in names), default=0)
    flat = frozenset(n for n in names if not any(np.ptp(tables[n]) for tables in store.tables))
    is_held = columns <= profile.table_row_in_registers
    return Unrolling(
        candidates=grid.PAIR if paired else min(profile.candidates_at_once, copies),
        table_row=columns if is_held else 0,
        flat_tables=flat if is_held else frozenset(),
    )


def _threads_per_particle(profile: Profile, generated: grid.Generated, rows: int) -> int:
    """Count the threads that share one particle's loop over all pairs."""
    is_crowd = generated.loops and rows > grid.longest_range(profile, generated, ranges=1)
    return grid.crowd_group_size(profile, generated, rows) if is_crowd else 1


def _refuse_lost_constants(graph: Graph, params: RuleParams) -> None:
    limits = np.finfo(np.float32)
    for node in graph.nodes:
        for factor in node.args if node.op in ("multiply", "divide") else ():
            value = getattr(params, factor.data) if factor.op == "parameter" else factor.data
            size = abs(value) if factor.op in ("literal", "uniform", "parameter") else 0
            if 0 < size < float(limits.tiny) or float(limits.max) < size < np.inf:
                raise GpusimError(
                    f"{node.place}: {value:.3g} is past the range of the GPU's float32; "
                    'choose units that bring the values nearer to 1, or use backend="cpu"'
                )


def _indices(rule: Rule, params: RuleParams) -> set[tuple[str, int, str]]:
    """List each table, axis and unchanging array that picks an entry along that axis."""
    graphs = traced(rule, params), traced_tally(rule, params)
    steady = rule.arrays.keys() - graphs[0].outputs.keys()
    return {(n.data, axis, name) for g in graphs for n, axis, name in g.indices if name in steady}


def _uses_grid(rule: Rule, params: RuleParams) -> bool:
    return not rule.space(params).all_pairs and traced(rule, params).loops > 0


def _defines(rule: Rule, params: RuleParams, unrolling: Unrolling) -> dict[str, int]:
    return grid.carried_defines(layout_of(rule, shuffled=False)) | {
        "WRAP": rule.space(params).boundary == "wrap",
        "DIMENSIONS": len(rule.space(params).sides),
        "ALL_PAIRS": not _uses_grid(rule, params),
        "CANDIDATES_AT_ONCE": unrolling.candidates,
        "QUERIES_PER_THREAD": unrolling.particles,
    }
