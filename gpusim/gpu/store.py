"""The arrays of any model in GPU memory, for one world or many, and saved copies of them."""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpusim.gpu.buffer import Buffer
from gpusim.gpu.counters import Counters
from gpusim.gpu.device import Device
from gpusim.gpu.kernel import Kernel
from gpusim.gpu.records import ROW, Bits, Layout
from gpusim.gpu.scan import Scan
from gpusim.gpu.worlds import WorldTable
from gpusim.model.arrays import Array, SavedState, State
from gpusim.model.picture import Column

T = TypeVar("T")


class Store:
    """Holds a buffer for each record of the layouts, in which the worlds' rows follow each other.

    The number of rows along each axis is a counter of that axis's name, and so is an array of
    one integer. Tables stay on the CPU, from where passes upload them in the form that they need.
    Many worlds have one axis, and layouts that differ in nothing but the size of a board.
    """

    def __init__(
        self,
        device: Device,
        arrays: Mapping[str, Array],
        layouts: Sequence[Layout],
        states: Sequence[State],
        counters: Sequence[str] = (),
    ) -> None:
        layout, self._layouts = layouts[0], layouts
        self.device, self.arrays, self.layout = device, arrays, layout
        self.axes = {name: str(arrays[held.names[0]].shape[0]) for name, held in layout.items()}
        self.axis = next(iter(self.axes.values()))  # that of the particles
        self.shuffled = any(ROW in record.names for record in layout.values())
        self.buffers: dict[str, Buffer] = {}
        sizes: dict[str, list[int]] = {}
        for name, record in layout.items():
            parts = [record.pack(state) for state in states]
            sizes[self.axes[name]] = [len(part) for part in parts]
            values = parts[0] if len(parts) == 1 else np.concatenate(parts)
            self.buffers[name] = Buffer.of(device, values, record.element)
        self.world_count, starts = len(states), accumulate(sizes[self.axis], initial=0)
        self._world_rows = [range(first, end) for first, end in pairwise(starts)]
        self._most_rows = max(sizes[self.axis])
        self.tables = [self.as_held(state) for state in states]
        self.counters = Counters(
            device,
            {self.axis: 0, "first_bad_step": -1, "candidates": 0}  # as in `lib/counters.glsl`
            | {axis: sum(rows) for axis, rows in sizes.items()}
            | {name: int(states[0][name][0]) for name in _scalars(arrays)}
            | dict.fromkeys(counters, 0),
        )
        self.version = 0  # rises when an edit adds, removes or moves particles
        self._cache: dict[str, tuple[object, Any]] = {}
        self._of_worlds: dict[str, Any] = {}  # the bindings that only many worlds have
        if self.world_count > 1:
            none_yet = Buffer.of(device, np.full(self.world_count, -1), np.int32)
            self._of_worlds = self.per_world([{}] * len(states)) | {"first_bad_steps": none_yet}

    @property
    def rows(self) -> int:
        """The number of particles, as last seen."""
        return self.counters[self.axis]

    @property
    def capacity(self) -> int:
        """The rows that there is room for. Scratch of this size seldom has to grow."""
        return min(buffer.rows for buffer in self._buffers_along(self.axis).values())

    @property
    def world_rows(self) -> list[range]:
        return self._world_rows if self.world_count > 1 else [range(self.rows)]

    @property
    def most_rows(self) -> int:
        """The particle count of the largest world.

        Each pass starts this many threads for each world.
        """
        return self._most_rows if self.world_count > 1 else self.rows

    @property
    def defines(self) -> dict[str, int]:
        return {"MANY_WORLDS": self.world_count > 1}

    @property
    def bindings(self) -> dict[str, Any]:
        counters = dict.fromkeys(("counters", "rows"), self.counters.buffer)
        return self.buffers | counters | self._of_worlds

    def per_world(self, values: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """The bindings of the `PER_WORLD` variables, given their values in each world."""
        if self.world_count == 1:
            return dict(values[0])
        with_rows = [
            {**own, "first_row": rows.start, "count": len(rows)}  # as in `lib/rows.glsl`
            for own, rows in zip(values, self._world_rows, strict=True)
        ]
        return {"worlds": WorldTable(self.device, with_rows)}

    def first_bad_steps(self) -> list[int]:
        """Give each world's first step that blew up, or -1.

        For many worlds, this waits for the GPU.
        """
        if self.world_count == 1:
            return [self.counters["first_bad_step"]]
        return self._of_worlds["first_bad_steps"].read().tolist()

    def as_held(self, state: State) -> State:
        """The tables among `state`, in the GPU's precision."""
        return {n: values.astype(np.float32) for n, values in state.items() if self.arrays[n].table}

    def cached(self, name: str, key: object, make: Callable[[], T]) -> T:
        """Something that outlasts the passes, which each edit makes anew, while `key` holds."""
        if name not in self._cache or self._cache[name][0] != key:
            self._cache[name] = key, make()
        return self._cache[name][1]

    def forget_cached(self) -> None:
        self._cache = {}

    def scratch(self, name: str, dtype: DTypeLike, rows: int, width: int = 1) -> Buffer:
        """A buffer of at least that many rows that keeps its contents, and is zero at first."""
        buffer = self.cached(name, dtype, lambda: Buffer(self.device, dtype, rows, width))
        buffer.reserve(rows)
        return buffer

    def read(self) -> list[State]:
        """Read each world's arrays, waiting for the GPU.

        Counters that passes change must have been read.
        """
        held = {n: self.buffers[n].read(self.counters[axis]) for n, axis in self.axes.items()}
        counters = {name: self.counters[name] for name in self.counters.names}
        if self.world_count == 1:
            return [unpacked(self.arrays, self.layout, held, self.tables[0], counters)]
        parts = ({n: held[n][rows.start : rows.stop] for n in held} for rows in self._world_rows)
        return [
            unpacked(self.arrays, layout, part, tables, counters)
            for layout, part, tables in zip(self._layouts, parts, self.tables, strict=True)
        ]

    def view(self, field: str, world: int = 0) -> Column:
        name = next(name for name, record in self.layout.items() if field in record.names)
        rows = range(self.counters[self.axes[name]])
        if self.world_count > 1:
            rows = self._world_rows[world]
        column = self.layout[name].column(field, self.buffers[name], len(rows))
        return column.from_row(rows.start) if rows.start else column

    @property
    def board(self) -> str:
        """The name of the first buffer that holds cells."""
        return next(name for name, held in self.layout.items() if isinstance(held, Bits))

    def board_shape(self, world: int = 0) -> tuple[int, int]:
        board = self._layouts[world][self.board]
        assert isinstance(board, Bits)
        return board.height, board.width

    def reserve(self, axis: str, rows: int, *, with_margin: bool = False) -> None:
        for buffer in self._buffers_along(axis).values():
            buffer.reserve(rows, with_margin=with_margin)

    def append(self, state: State) -> None:
        first, end = self.rows, self.rows + len(state["position"])
        self.reserve(self.axis, end, with_margin=True)
        for name, buffer in self._buffers_along(self.axis).items():
            buffer.write(self.layout[name].pack(state, first), first)
        self.counters[self.axis] = end
        self.version += 1

    def removal(self) -> Scan:
        """Give the scan whose items mark the rows for `remove`: 1 to drop one, and 0 to keep it."""
        return self.cached("removal", self.capacity, lambda: Scan(self.device, self.capacity))

    def remove(self) -> None:
        """Drop the marked rows. Unless they are `shuffled`, only the GPU then has the new count."""
        removal, rows = self.removal(), self.rows
        removal.run(rows)
        values = self.bindings | {"removed_before": removal.sums}
        if not self.shuffled:
            self._close_gaps(values)
        Kernel(self.device, "store/recount").run(1, **values)
        if self.shuffled:
            self._fill_gaps(rows, values)
        self.version += 1

    def _close_gaps(self, values: dict[str, Any]) -> None:
        buffers = self._buffers_along(self.axis)
        spares = [self.scratch(f"spare {n}", b.dtype, b.rows, b.width) for n, b in buffers.items()]
        for buffer, spare in zip(buffers.values(), spares, strict=True):
            compact = Kernel(self.device, "store/compact", WORDS=buffer.stride // 4)
            compact.run(self.rows, source=buffer, target=spare, **values)
            buffer.swap(spare)

    def _fill_gaps(self, old_rows: int, values: dict[str, Any]) -> None:
        """Particles from the end take the freed slots, so all others stay in cell order."""
        self.counters.read()
        listed = Buffer(self.device, np.int32, old_rows - self.rows)
        values |= self.view(ROW).bindings("row")
        Kernel(self.device, "store/renumber").run(old_rows, freed_slots=listed, **values)
        freed = listed.read()
        pairs = [np.setdiff1d(np.arange(self.rows, old_rows), freed), freed[freed < self.rows]]
        moves = Buffer.of(self.device, np.column_stack(pairs), np.int32)
        for buffer in self._buffers_along(self.axis).values():
            move = Kernel(self.device, "store/move", WORDS=buffer.stride // 4)
            move.run(moves.rows, moves=moves, records=buffer)

    def _buffers_along(self, axis: str) -> dict[str, Buffer]:
        return {name: held for name, held in self.buffers.items() if self.axes[name] == axis}


def unpacked(
    arrays: Mapping[str, Array],
    layout: Layout,
    rows: Mapping[str, NDArray[Any]],
    tables: State,
    counters: Mapping[str, int],
) -> State:
    """A world's arrays, from the rows of its buffers."""
    state: State = {name: table.copy() for name, table in tables.items()}
    state |= {name: np.array([counters[name]], np.int32) for name in _scalars(arrays)}
    slots: dict[object, Any] = {}  # by axis: where each row lies
    for name, record in layout.items():
        axis, values = arrays[record.names[0]].shape[0], rows[name]
        if ROW in record.names:
            slots[axis] = np.empty(len(values), np.intp)
            slots[axis][record.unpack(values)[ROW].astype(np.intp)] = np.arange(len(values))
        state |= record.unpack(values.take(slots[axis], axis=0) if axis in slots else values)
    return {
        name: np.ascontiguousarray(state[name], None if array.dtype is np.float64 else array.dtype)
        for name, array in arrays.items()
    }


def _scalars(arrays: Mapping[str, Array]) -> list[str]:
    return [name for name, array in arrays.items() if array.shape == (1,) and not array.table]


class _Copy:
    """A buffer's copy in a staging buffer, which a real GPU's driver keeps in host memory."""

    def __init__(self, buffer: Buffer, rows: int) -> None:
        self._dtype, self._width = buffer.dtype, buffer.width
        self.nbytes = max(rows, 1) * buffer.stride
        self._readback = buffer.device.new_readback()
        self._readback.request(buffer.gl, self.nbytes)

    def read(self, rows: int) -> NDArray[np.generic]:
        values = np.empty((rows, self._width), self._dtype)
        if rows:
            self._readback.read_into(values)
        return values


class SavedStore(SavedState):
    """One world's store at some step. Where steps may add rows, only the GPU knows their number."""

    def __init__(self, store: Store, *, rows_known: bool) -> None:
        self._device, self._arrays, self._layout = store.device, store.arrays, store.layout
        self._axes, self._tables, self._names = store.axes, store.tables[0], store.counters.names
        self._counters = _Copy(store.counters.buffer, len(self._names))
        self._copies = {
            name: _Copy(buffer, store.counters[store.axes[name]] if rows_known else buffer.rows)
            for name, buffer in store.buffers.items()
        }
        self.nbytes = sum(copy.nbytes for copy in self._copies.values())

    def read(self) -> State:
        with self._device:
            values = self._counters.read(len(self._names)).ravel().tolist()
            counters = dict(zip(self._names, values, strict=True))
            rows = {n: copy.read(counters[self._axes[n]]) for n, copy in self._copies.items()}
        return unpacked(self._arrays, self._layout, rows, self._tables, counters)
