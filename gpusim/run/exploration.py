"""A population of small worlds, each a mutation of one of them, from which a user breeds."""

import math
import warnings
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from gpusim.model.arrays import State
from gpusim.model.errors import GpusimError
from gpusim.model.look import CAMERA, Look
from gpusim.model.model import Model, endless
from gpusim.model.picture import Frame
from gpusim.model.preset import Preset
from gpusim.model.work import Work
from gpusim.run.batch import Batch, Start, batch_key
from gpusim.run.simulation import Simulation
from gpusim.run.sizing import scaled_params

GRIDS = 4, 16, 36, 64, 100  # the numbers of worlds to choose from
WORLDS = 16  # at first
MIN_PARTICLES = 1000  # particles in a world that was scaled down
ATTEMPTS = 20  # to find a mutation that is valid, and that no other world has
MAX_GENERATIONS = 1000  # to go back through

FRAMES_PER_CHECK = 90  # for dead and frozen worlds
PERIOD = 12  # steps; checks lie a multiple of it apart, so what only blinks counts as frozen
IN_VIEW = 0.1  # share of the particles; with fewer, a world is dead
STILL = 1e-3  # of the view, for the way that all but the fastest twentieth have come since a check
STILL_CELLS = 0.02  # share of the live cells that have changed since then


class Generation(NamedTuple):
    presets: list[Preset]  # at full size
    parent: int


class Exploration:
    """Mutations of a run, all with its seed, so only rules differ.

    Use it inside `backend.active()`.
    """

    def __init__(
        self, sim: Simulation, random: np.random.Generator, count: int = WORLDS, strength: float = 1
    ) -> None:
        self._backend, self._random, self.strength = sim.run.backend, random, strength
        self._first = first = _present_preset(sim)
        self._scaling = cache(partial(_scaling, first))  # by the number of worlds
        self._generations: list[Generation] = []
        self.look, self._steps = first.look, 0
        self.number = 0  # of the generation
        self.world_ids: list[object] = []  # by tile; renewed when its world starts again
        self._breed(first, _middle(count), count)

    @property
    def presets(self) -> list[Preset]:
        return self._generations[-1].presets

    @property
    def parent(self) -> int:
        return self._generations[-1].parent

    def breed(self, index: int) -> None:
        """Keep that world, and replace the others with mutations of it."""
        self._breed(self.presets[index], index, len(self.presets))

    def breed_again(self, grids_on: int = 0) -> None:
        """Other mutations of the same parent in place of this generation, perhaps more or fewer."""
        count = GRIDS[min(max(GRIDS.index(len(self.presets)) + grids_on, 0), len(GRIDS) - 1)]
        place = self.parent if count == len(self.presets) else _middle(count)
        self._breed(self.presets[self.parent], place, count)
        del self._generations[-2]
        self.number -= 1

    def go_back(self) -> None:
        if len(self._generations) == 1:
            raise GpusimError("This is the first generation")
        self._generations.pop()
        self.number -= 1
        self.restart()

    def restart(self) -> None:
        self._begin([self._start(preset, len(self.presets)) for preset in self.presets])

    def set_look(self, look: Look) -> None:
        """Take over a look, all but the camera.

        A scaled world lies elsewhere, so it is seen whole.
        """
        own = self._first.look
        camera = {name: getattr(own, name) for name in CAMERA}
        if "width" in self._scaling(len(self.batch)):
            camera |= {"center": None, "zoom": min(own.zoom, 1)}
        self.look = look.model_copy(update=camera)

    def full_size_parent(self) -> Preset:
        preset = self.presets[self.parent]
        if preset is self._first:
            return preset
        title = preset.title.removesuffix(", mutated")
        return replace(preset, title=title and f"{title}, mutated", description="")

    def step(self, count: int, spared: Collection[int] = ()) -> Work[None]:
        """Worlds that die, freeze or blow up give way to new mutations, unless they are spared."""
        interval = PERIOD * math.ceil(FRAMES_PER_CHECK * self.look.steps_per_frame / PERIOD)
        while count:
            steps = min(count, interval - self._steps % interval)
            yield from self.batch.step(steps)
            count, self._steps = count - steps, self._steps + steps
            over = {index for index, blow_up in enumerate(self.batch.blow_ups()) if blow_up}
            if not over and self._steps % interval:
                continue
            states = self.batch.states()
            if not self._steps % interval:
                over |= self._dead_or_frozen(states) - {self.parent, *spared}
            if over:
                self._replace(over, states)

    def _breed(self, parent: Preset, place: int, count: int) -> None:
        presets, starts = [parent] * count, [self._start(parent, count)] * count
        for index in range(count):
            if index != place:
                presets[index], starts[index] = self._mutant(parent, presets)
        self._begin(starts)
        self._generations = [*self._generations[1 - MAX_GENERATIONS :], Generation(presets, place)]
        self.number += 1

    def _begin(self, starts: list[Start]) -> None:
        self.batch, self._steps = Batch(self._backend, starts), 0
        self._checked: list[State | None] = [None] * len(starts)
        self.world_ids = [object() for _ in starts]
        self.set_look(self.look)

    def _start(self, preset: Preset, count: int) -> Start:
        small = preset.with_overrides(params=self._scaling(count))
        with warnings.catch_warnings(action="ignore"):  # of a world that nobody has chosen yet
            return Start(small, small.first_state())

    def _mutant(self, parent: Preset, others: list[Preset]) -> tuple[Preset, Start]:
        tables = {n: values for n, values in parent.state.items() if parent.model.arrays[n].table}
        for attempt in range(ATTEMPTS, 0, -1):
            params, state = parent.mutation(tables, self._random, self.strength)
            with suppress(GpusimError):
                mutant = parent.with_overrides(params=params, state=state)
                if state or attempt == 1 or all(mutant.params != one.params for one in others):
                    return mutant, self._start(mutant, len(others))
        return parent, self._start(parent, len(others))

    def _dead_or_frozen(self, states: list[State | None]) -> set[int]:
        """A cluster that has finished growing is neither: it is the result."""
        earlier, self._checked = self._checked, list(states)
        return {
            index
            for index, (before, now) in enumerate(zip(earlier, states, strict=True))
            if now is not None
            and self._first.model.finished is endless
            and (
                is_dead(self._first.model, now, frame := self.batch.picture(index, self.look).frame)
                or (before is not None and is_frozen(self._first.model, before, now, frame))
            )
        }

    def _replace(self, over: set[int], states: list[State | None]) -> None:
        starts = []
        for index, state in enumerate(states):
            preset, steps = self.batch.preset(index), self.batch.world(index).steps
            if index not in over and state is not None:
                starts.append(Start(preset, state, steps))
                continue
            if index == self.parent:
                start = self._start(self.presets[index], len(states))
            else:
                self.presets[index], start = self._mutant(self.presets[self.parent], self.presets)
            shares = batch_key(self._backend, start) is not None  # and so takes the others' clock
            starts.append(start._replace(steps=self._steps * shares))
            self._checked[index] = None
            self.world_ids[index] = object()
        self.batch = Batch(self._backend, starts)


def is_dead(model: Model[Any], state: State, frame: Frame) -> bool:
    """Whether all cells are alike, or nearly all particles have merged or left the view."""
    if not model.particle_arrays:
        return not any(np.ptp(1.0 * state[name]) for name in model.cell_arrays)
    offsets = np.abs(state["position"][:, :2] - frame.center[:2])
    in_view = (offsets <= 2 * max(frame.half_size)).all(axis=1)
    return bool(in_view.sum() < max(IN_VIEW * len(in_view), 2))


def is_frozen(model: Model[Any], before: State, now: State, frame: Frame) -> bool:
    if not model.particle_arrays:
        return all(
            (~np.isclose(now[n], before[n])).sum() <= STILL_CELLS * np.count_nonzero(now[n])
            for n in model.cell_arrays
        )
    if before["position"].shape != now["position"].shape:
        return False
    moved = np.abs(now["position"] - before["position"]).max(axis=1)
    return bool(np.quantile(moved, 0.95) < STILL * max(frame.half_size))


def _present_preset(sim: Simulation) -> Preset:
    """Give the run's preset with its tables and hand-made start, and no keyframes on the rule."""
    preset = sim.run.preset.with_overrides(state=sim.run.tables | sim.run.preset.state)
    on_the_rule = {name for name in preset.keys.at_start if name[0] != "look"}
    preset = replace(preset, keys=preset.keys.without(on_the_rule))
    if preset.model.particle_arrays:
        is_empty = getattr(preset.params, "count", 1) == 0
    else:
        is_empty = is_dead(preset.model, preset.first_state(), sim.run.picture().frame)
    if not is_empty:
        return preset
    if is_dead(preset.model, state := sim.state, sim.run.picture().frame):
        raise GpusimError("This world is too empty to explore; put more into it first")
    return preset.with_overrides(state=state)


def _middle(count: int) -> int:
    across = math.isqrt(count)
    return (across - 1) // 2 * (across + 1)


def _scaling(preset: Preset, count: int) -> dict[str, object]:
    """The parameters of a world with its share of the particles, at the same density."""
    particles = preset.model.scalable_count(preset.params)
    grows = preset.model.finished is not endless
    factor = 1 / count if grows else max(1 / count, MIN_PARTICLES / max(particles, 1))
    while factor < 1:
        with suppress(GpusimError):  # its start is fixed, or a length falls below its limit
            changes = scaled_params(preset, factor)
            preset.with_overrides(params=changes).first_state()
            return changes
        factor *= 2
    return {}
