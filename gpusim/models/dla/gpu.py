"""Aggregation on the GPU. Its cell lists and nearness grids follow from the discs alone."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpusim.cpu.random import LEVELS
from gpusim.gpu.buffer import Buffer
from gpusim.gpu.kernel import Kernel
from gpusim.gpu.passes import Passes, World
from gpusim.gpu.records import Layout, Record
from gpusim.gpu.store import Store
from gpusim.model.arrays import ROW, State
from gpusim.model.errors import RunError
from gpusim.model.work import Work
from gpusim.models.dla import clearance, measures
from gpusim.models.dla.measures import Summary
from gpusim.models.dla.params import (
    CLAIM_REACH,
    LAUNCH_GAP,
    MAX_DISCS,
    MAX_WALKERS,
    ROOM,
    DlaParams,
)

LAYOUT = {
    "discs": Record(position="2f4", **{ROW: "f4"}, unused="f4"),
    "lineage": Record(parent="i4", arrival="i4", tree="i4", generation="i4"),
    "flights": Record(walker="2f4", heading="f4", launch="i4", within_step="6f4"),
}
CLAIM_SIDE = 128  # squares, after which the table of claims repeats
ENTRIES = 9  # in the cells' lists, for each disc
INSERTED_AT_ONCE = 2**18
NO_WALKER = 2**31 - 1
STEPS_AHEAD = 32  # at most, in one dispatch

# The steps that one group takes in one dispatch stay within llvmpipe's limit on a thread's loops.
# On a GPU that is a small part of the 2 s after which Windows would reset it.
MAX_ITERATIONS, ITERATIONS_TO_MOVE, ITERATIONS_TO_INSERT = 2**16 - 1, 32, 1024


class DlaPasses(Passes[DlaParams]):
    """Steps after the end of growth do nothing, so the counters may tell of that end late."""

    counters = ("first_new", "extent_bits", "last_arrival", "first_beyond", "cut_short", "inserted")
    may_stop = changes_rows = True

    def __init__(self, store: Store, worlds: Sequence[World[DlaParams]]) -> None:
        super().__init__(store, worlds)
        params, profile, counters = self.params, self.device.profile, store.counters
        store.reserve("discs", params.max_discs)
        store.reserve("walkers", params.walkers_allowed(store.capacity))
        self._values = store.bindings | _tables(store, params) | _uniforms(params, self.seed)
        self._single = profile.single_group_size
        self._kernels: dict[str, Kernel] = {}

        if new := store.rows - counters["inserted"]:
            counters["first_new"] = counters["inserted"]
            for skipped in range(0, new, INSERTED_AT_ONCE):
                self._run("insert", min(new - skipped, INSERTED_AT_ONCE), skipped=skipped)
                self.device.fences.submit()
            counters["inserted"] = store.rows
            counters.read()
        counters["first_beyond"] = NO_WALKER
        if params.straight or self._full:
            counters["walkers"] = 0

    @staticmethod
    def layout(params: DlaParams, count: int) -> Layout:
        return LAYOUT

    def accepts(self, new: State) -> bool:
        return self.store.rows + len(new["position"]) <= MAX_DISCS

    def has_room(self, position: NDArray[np.float64]) -> NDArray[np.bool_]:
        places = Buffer.of(self.device, position, np.float32)
        overlaps = Buffer(self.device, np.int32, len(position))
        self._run("overlap", len(position), places=places, overlaps=overlaps, room=ROOM)
        return overlaps.read() == 0

    def last_step(self) -> int | None:
        if self.store.counters["cut_short"]:
            raise RunError(f"{self.device.name} gave up on a long flight; use the CPU backend")
        return self.store.counters["last_arrival"] if self._full else None

    def steps_at_once(self) -> int:
        return max(self._steps_for_one_group(), 1)

    def step(self, steps_before: int, count: int) -> Work[None]:
        if self.params.straight:
            for done in range(0, self.params.rate, self._single):
                launches = min(self.params.rate - done, self._single)
                self._run("drop", launches, now=steps_before)
                self._run("insert", launches)
        elif self._steps_for_one_group():
            self._run("persistent", 1, now=steps_before, steps=count)
        else:
            walkers = self._most_walkers(0)
            self._run("move", walkers, now=steps_before)
            self._run("give_way", walkers)
            self._run("settle", self._single, now=steps_before)
            self._run("insert", walkers)
        yield from ()

    def measure(self, steps: int) -> Work[list[dict[str, float]]]:
        return self.measure_on_cpu(measures.measure, steps)

    def summary(self, steps: int) -> Summary:
        """Sum up the cluster for a picture, from counters that are up to date.

        This reads three integers.
        """
        store = self.store
        return store.cached("summary", (steps, store.version), lambda: self._summarized(steps))

    def _summarized(self, steps: int) -> Summary:
        store, found = self.store, Buffer(self.device, np.int32, 3)
        in_flight = store.counters["last_arrival"] > steps
        places = store.scratch("in flight", np.float32, store.capacity if in_flight else 0, 2)
        self._run("summary", store.rows, now=steps, flights=places, summary=found)
        extent_bits, last_row, deepest = found.read().tolist()
        flights = places.column(rows=store.rows) if in_flight else None
        return Summary(_as_float(extent_bits), last_row, deepest, store.view(ROW), flights)

    @property
    def _full(self) -> bool:
        extent = _as_float(self.store.counters["extent_bits"])
        return self.store.rows >= self.params.max_discs or extent > self._values["limit"]

    def _steps_for_one_group(self) -> int:
        """Count the steps that fit in one dispatch, which is 0 if there are too many walkers."""
        params, profile = self.params, self.device.profile
        walkers = self._most_walkers(STEPS_AHEAD)
        if params.straight or not 0 < walkers <= profile.max_persistent_threads:
            return 0
        images = 3 if params.line else 1
        iterations = params.moves_per_step * ITERATIONS_TO_MOVE + images * ITERATIONS_TO_INSERT
        rounds = math.ceil(walkers / profile.persistent_group_size)
        return min(MAX_ITERATIONS // (iterations * rounds), STEPS_AHEAD)

    def _most_walkers(self, steps_on: int) -> int:
        """A bound on their number, that many steps from now."""
        params, seen = self.params, self.store.counters["walkers"]
        steps = self.store.counters.age + steps_on
        most = seen + steps * params.rate
        for _ in range(3):  # fewer walkers make fewer discs, which in turn allow fewer walkers
            discs = min(self.store.rows + steps * most, self.store.capacity)
            most = max(seen, min(most, params.walkers_allowed(discs)))
        return most

    def _run(self, name: str, threads: int, **values: Any) -> None:
        if name not in self._kernels:
            profile = self.device.profile
            sizes = {"summary": 256, "persistent": profile.persistent_group_size}
            sizes |= dict.fromkeys(("drop", "settle"), self._single)
            self._kernels[name] = Kernel(
                self.device,
                f"dla/{name}",
                GROUP_SIZE=sizes.get(name, profile.small_group_size),
                TEAM_SIZE=profile.small_group_size,
                MAX_PERSISTENT_WALKERS=max(profile.max_persistent_threads, 1),
                LINE=self.params.line,
                BROWNIAN=self.params.brownian,
                LEVELS=clearance.LEVELS,
                SEARCH_RADIUS=clearance.SEARCH_RADIUS,
                LAUNCH_GAP=LAUNCH_GAP,
                CLAIM_SIDE=CLAIM_SIDE,
                CLAIM_REACH=CLAIM_REACH,
                MAX_WALKERS=MAX_WALKERS,
            )
        self._kernels[name].run(threads, **(self._values | values))


def _tables(store: Store, params: DlaParams) -> dict[str, Any]:
    border, walkers = 2 * clearance.SEARCH_RADIUS + 1, store.buffers["flights"].rows
    cells = [
        ((params.half_width >> 2 * level) + 2 * border) ** 2 for level in range(clearance.LEVELS)
    ]
    return {
        "places": store.scratch("places", np.float32, walkers * (1 + params.moves_per_step), 2),
        "walker_room": walkers,
        "lists": store.scratch("lists", np.int32, cells[0] + CLAIM_SIDE**2 + 4 * walkers),
        "next_entries": store.scratch("next_entries", np.int32, ENTRIES * store.capacity),
        "nearness": store.scratch("nearness", np.int32, sum(cells)),
    }


def _uniforms(params: DlaParams, seed: int) -> dict[str, Any]:
    return dict(params) | {
        "half_width": params.half_width,
        "limit": float(np.float32(params.limit)),
        "moves": params.moves_per_step,
        "wiggle": math.radians(params.wiggle),
        # Rounded up to a value that a random number can take, which a float holds exactly.
        "stickiness": math.ceil(params.stickiness * LEVELS) / LEVELS,
        "crowding_in_1024ths": params.crowding_in_1024ths,
        "seed": divmod(seed, 2**32),
        "skipped": 0,
        "two": 2,  # a loop bound that the compiler can't fold; see dla/world.glsl
    }


def _as_float(bits: int) -> float:
    return float(np.int32(bits).view(np.float32))
