"""The GPU backend of every model: a store, the model's passes, and counters that come back late."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gpusim.gpu import edits
from gpusim.gpu.device import Device
from gpusim.gpu.passes import Passes, World
from gpusim.gpu.records import ROW, Bits, fitted
from gpusim.gpu.store import SavedStore, Store
from gpusim.model.arrays import State
from gpusim.model.edits import Add, Erase, Paint, Push, Remove, StateEdit
from gpusim.model.errors import GpusimError, RunError, StepError
from gpusim.model.model import STEP_NUMBERS, Clock, Drawable, Model, Stepper
from gpusim.model.picture import Column
from gpusim.model.work import Work

STEPS_PER_REQUEST = 32  # for the counters


class GpuStepper(Stepper):
    """Steps one world, or many with one `Passes.batch_key`.

    Many can't be edited, and a blow-up among them raises nothing: `blow_ups` tells of it.
    """

    def __init__(
        self,
        device: Device,
        model: Model[Any],
        worlds: Sequence[World[Any]],
        states: Sequence[State],
        steps: int,
    ) -> None:
        self._model, self._worlds, self._kind = model, list(worlds), model.gpu
        self._steps = self._edited_at = steps
        self._load(device, states)

    def _load(self, device: Device, states: Sequence[State]) -> None:
        pairs = list(zip(self._worlds, states, strict=True))
        held = [self._rounded(world.params, state) for world, state in pairs]
        layouts = [fitted(self._kind.layout(world.params), state) for world, state in pairs]
        store = Store(device, self._model.arrays, layouts, held, self._kind.counters)
        self.passes: Passes[Any] = self._kind(store, self._worlds)
        self._store = store
        self._room_until: float = self._steps  # the step up to which the store is large enough

    @property
    def steps(self) -> int:
        return self._steps

    @property
    def finished(self) -> bool:
        """According to the counters as last read."""
        return (last := self.passes.last_step()) is not None and self._steps >= last

    @property
    def particle_count(self) -> int:
        self._count_rows()
        return self._store.rows

    @property
    def board_shape(self) -> tuple[int, int]:
        return self._store.board_shape()

    def step(self, count: int) -> Work[None]:
        yield from self.resume()
        goal = self._steps + count
        while self._steps < goal and not self.finished:
            if self._steps >= self._room_until:
                self._make_room()
            counters = self._store.counters
            batch = int(min(min(goal, self._room_until) - self._steps, self.passes.steps_at_once()))
            self._unfinished = self._send_steps(batch)
            yield from self.resume()
            if counters.steps_since_request >= STEPS_PER_REQUEST:
                counters.request()
                counters.poll()
                self._end_if_counters_say()
            self._store.device.submit_if_due()
            yield

    def _make_room(self) -> None:
        while not (room := self.passes.steps_with_room(self._steps)):
            ((params, seed),) = self._worlds
            try:
                state = self._model.with_room(params, self.read(), Clock(seed, self._steps))
            except StepError as limit:
                self.failure = limit
                raise
            self._load(self._store.device, [state])
        self._room_until = self._steps + room

    def poll(self) -> None:
        counters = self._store.counters
        if self.passes.may_stop and counters.age and counters.poll():
            counters.request()
            counters.poll()
        self._end_if_counters_say()

    def check(self) -> None:
        if self.passes.may_stop and self._store.counters.age:
            self._store.counters.read()
        self._end_if_counters_say()

    def blow_ups(self) -> list[StepError | None]:
        if len(self._worlds) == 1:
            return super().blow_ups()
        if not self.passes.may_stop:
            return [None] * len(self._worlds)
        return [
            self._blow_up(bad, world.params) if bad >= 0 else None
            for bad, world in zip(self._store.first_bad_steps(), self._worlds, strict=True)
        ]

    def read(self) -> State:
        return self.read_worlds()[0]

    def read_worlds(self) -> list[State]:
        self._count_rows()
        self._store.counters.require_intact()
        return self._store.read()

    def world(self, index: int) -> Drawable:
        return self if len(self._worlds) == 1 else _OneOfMany(self, self._store, index)

    def checkpoint(self) -> SavedStore:
        return SavedStore(self._store, rows_known=not self.passes.changes_rows)

    def tables(self) -> State:
        return {name: table.copy() for name, table in self._store.tables[0].items()}

    def view(self, name: str) -> Column:
        self._count_rows()
        return self._store.view(name)

    def view_rows(self) -> Column | None:
        return self.view(ROW) if self._store.shuffled else None

    def largest(self, name: str) -> int:
        self._count_rows()
        return edits.largest(self._store, name)

    def measure(self) -> Work[dict[str, float]]:
        return (yield from self.measure_worlds())[0]

    def measure_worlds(self) -> Work[list[dict[str, float]]]:
        self._count_rows()
        self._store.counters.require_intact()
        return (yield from self.passes.measure(self._steps))

    def set_rule(self, params: Any, tables: State) -> bool:
        if self._model.on_cpu(params, self.particle_count) or not self.passes.can_take(params):
            return False
        store, (world,) = self._store, self._worlds
        if (layout := self._kind.layout(params)) != store.layout:
            if any(
                isinstance(record, Bits) or record.names != store.layout[name].names
                for name, record in layout.items()
            ):
                return False
            store = edits.converted(store, layout)
        torus = self._kind.periods(params).get("position")
        if torus not in (None, self._kind.periods(world.params).get("position")):
            edits.wrap(store, torus)
        old_tables, store.tables = store.tables, [store.tables[0] | store.as_held(tables)]
        try:
            self._rebuild(store, World(params, world.seed))
        except GpusimError:
            store.tables = old_tables
            raise
        return True

    def apply(self, edit: StateEdit) -> bool:
        self._count_rows()
        store = self._store
        match edit:
            case Add():
                return self._add(edit)
            case Remove() | Erase() if any(a.refers_to_rows for a in store.arrays.values()):
                return False
            case Remove():
                edits.remove(store, edit)
            case Erase():
                edits.erase(store, edit)
            case Push():
                edits.push(store, edit)
            case Paint():
                if not edits.paint(store, edit, self.passes.params):
                    return False
            case _:
                return False
        self._rebuild(store, self._worlds[0])
        return True

    def _add(self, edit: Add) -> bool:
        store, (world,) = self._store, self._worlds
        for name, array in store.arrays.items():
            if array.refers_to_rows and array.least < 0 and (edit.arrays[name] >= 0).any():
                return False  # they refer to particles that are not on the CPU
        new = self._model.valid_particles(world.params, dict(edit.arrays), self.tables())
        if new is None or not self.passes.accepts(new):
            return False
        has_room = self.passes.has_room(new["position"])
        if not has_room.all():
            if not edit.where_room:
                return False
            rest = {name: np.asarray(values)[has_room] for name, values in edit.arrays.items()}
            return not has_room.any() or self._add(Add(rest))
        rows = store.rows
        for name, array in store.arrays.items():
            if array.unique and new[name].min() <= self.largest(name):
                return False
            if array.refers_to_rows:
                new[name] = np.where(new[name] < 0, new[name], new[name] + rows)
        store.append(self._rounded(world.params, new))
        try:
            self._rebuild(store, world)
        except GpusimError:  # their scratch is too large for this device
            store.counters[store.axis], store.version = rows, store.version + 1
            self._rebuild(store, world)
            raise
        return True

    def _rebuild(self, store: Store, world: World[Any]) -> None:
        self.passes = self._kind(store, [world])
        self._store, self._worlds = store, [world]
        self._edited_at = self._room_until = self._steps

    def _send_steps(self, count: int) -> Work[None]:
        """Steps count as taken from their first dispatch, since nothing can undo that."""
        self.failure = RunError(
            f"step {self._steps + 1} was cut off part-way; reset the run, or open a snapshot"
        )
        self._steps += count
        for _ in self.passes.step((self._steps - count) % STEP_NUMBERS, count):
            cut_off, self.failure = self.failure, None
            yield
            self.failure = cut_off
        self._store.counters.age += count
        self.failure = None

    def _count_rows(self) -> None:
        if self.passes.changes_rows:
            self.check()

    def _end_if_counters_say(self) -> None:
        """End the run at the step that the counters name, even if later ones were sent."""
        if (bad := self._store.counters["first_bad_step"]) >= 0 and self.failure is None:
            self.failure = blow_up = self._blow_up(bad, self._worlds[0].params)
            self._steps = blow_up.step - 1
        self.raise_failure()
        if (last := self.passes.last_step()) is not None:
            self._steps = min(self._steps, max(last, self._edited_at))

    def _blow_up(self, bad_step: int, params: Any) -> StepError:
        step = self._steps - (self._steps - bad_step) % STEP_NUMBERS
        return self._model.bad_step(params, step)

    def _rounded(self, params: Any, state: State) -> State:
        """Rounding may carry a value up to the end of its range, which is its beginning."""
        periods: Mapping[str, Any] = self._kind.periods(params)
        rounded = {name: state[name].astype(np.float32) for name in periods}
        for name, values in rounded.items():
            values[values == np.array(periods[name], np.float32)] = 0
        return state | rounded


class _OneOfMany(Drawable):
    def __init__(self, stepper: GpuStepper, store: Store, index: int) -> None:
        self._stepper, self._store, self._index = stepper, store, index

    @property
    def steps(self) -> int:
        return self._stepper.steps

    @property
    def particle_count(self) -> int:
        return len(self._store.world_rows[self._index])

    @property
    def board_shape(self) -> tuple[int, int]:
        return self._store.board_shape(self._index)

    def read(self) -> State:
        return self._store.read()[self._index]

    def view(self, name: str) -> Column:
        return self._store.view(name, self._index)

    def view_rows(self) -> Column | None:
        return self.view(ROW) if self._store.shuffled else None
