"""The run on show, and every change that the user can make to it."""

import secrets
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from gpusim.arrays import State
from gpusim.errors import GpusimError
from gpusim.files.preset import Preset
from gpusim.playback import Playback
from gpusim.viewer.desk import Desk
from gpusim.viewer.live import LiveSimulation
from gpusim.viewer.mutation import mutation

PROJECTOR = {"palette": "projector", "background": "#ffffff"}
UNDO_DEPTH = 100


class Player:
    sim: LiveSimulation
    playback: Playback
    opened: Preset  # as it was before any change
    failure: str  # why the run can't go on
    tables: State

    def __init__(self, sim: LiveSimulation, backend: str, attend: Callable[[], bool]) -> None:
        self.desk = Desk()
        self.random = np.random.default_rng()
        self.paused = False
        self.starts = 0  # counts them, so that others can see that the run has begun anew
        self.edits = 0  # counts the changes that a still picture has to follow
        self._backend, self._attend = backend, attend
        self._history: deque[tuple[Preset, State]] = deque(maxlen=UNDO_DEPTH)
        self._adopt(sim)

    @property
    def projector(self) -> bool:
        return all(getattr(self.sim.look, key) == value for key, value in PROJECTOR.items())

    def open(self, source: str) -> None:
        """Show another preset. A room that needs the projector look needs it for that one too."""
        look = PROJECTOR if self.projector else None
        self._adopt(LiveSimulation(source, backend=self._backend, look=look))

    def restart(self, seed: Any = None) -> None:
        self.sim.reset(seed)
        self._begin()

    def reseed(self) -> None:
        self.restart(secrets.randbelow(1_000_000))
        self.desk.tell(f"Seed {self.sim.seed}")

    def toggle_pause(self) -> None:
        self.paused = not self.paused

    def set_look(self, **changes: Any) -> None:
        before = self.sim.look
        self.sim.set(look=changes)
        if self.sim.look.spin != before.spin:  # go on from where the camera has drifted to
            self.sim.set(look={"yaw": turned(before.yaw, before.spin * self.playback.seconds)})
            self.playback.seconds = 0
        self.edits += 1

    def toggle_projector(self) -> None:
        own = self.opened.look
        if own.background == PROJECTOR["background"]:
            own = type(own)()
        self.set_look(
            **{key: getattr(own, key) for key in PROJECTOR} if self.projector else PROJECTOR
        )

    def set_rule(self, *, undoable: bool = True, **changes: Any) -> None:
        """As `Simulation.set`, for parameters and tables. A run that has blown up restarts."""
        if self.failure:
            self.restart()
        preset, tables, arrays = self.sim.preset, self.tables, self.sim.preset.model.arrays
        reshaped = any(axis in changes for name in tables for axis in arrays[name].shape)
        if reshaped:  # tables of the old size have to give way
            self.sim.start_from({n: array for n, array in preset.state.items() if n not in tables})
        try:
            self.sim.set(**changes)
        except GpusimError:
            self.sim.start_from(preset.state)
            raise
        if undoable:
            self._history.append((preset, tables))
        if self.sim.preset.starts_unlike(preset):
            self._begin()
        else:
            self._reread()

    def set_entry(self, name: str, cell: tuple[int, int], value: Any, *, undoable: bool) -> None:
        """Change one number of a table."""
        table = self.tables[name].astype(np.float64)
        try:
            table.reshape(len(table), -1)[cell] = float(value)
        except ValueError:
            raise GpusimError(f"{name} = {value}: it should be a number such as 0.5") from None
        self.set_rule(undoable=undoable, state={name: table})

    def paint(self, arrays: State) -> None:
        self.sim.set(state=arrays)
        self.edits += 1

    def mutate(self) -> None:
        changes = mutation(self.sim.preset, self.tables, self.random)
        if not changes:
            raise GpusimError("This rule has no number to mutate")
        self.set_rule(**changes)
        told = changes.get("state") or [f"{name} = {value:g}" for name, value in changes.items()]
        self.desk.tell(f"Mutated {', '.join(told)}")

    def undo(self) -> None:
        if not self._history:
            raise GpusimError("There is nothing to undo")
        preset, tables = self._history.pop()
        changed = {name: v for name, v in preset.params if v != getattr(self.sim.params, name)}
        self.set_rule(undoable=False, state=tables, **changed)
        self.sim.start_from(preset.state)
        self.desk.tell("Undone")

    def _adopt(self, sim: LiveSimulation) -> None:
        sim.attend = self._attend
        self.sim, self.opened = sim, sim.preset
        self._history.clear()
        self._begin()

    def _begin(self) -> None:
        self.playback, self.failure = Playback(self.sim), ""
        self.starts += 1
        self._reread()

    def _reread(self) -> None:
        names = [name for name, array in self.sim.preset.model.arrays.items() if array.table]
        state = self.sim.state if names else {}
        self.tables = {name: state[name] for name in names}
        self.edits += 1


def turned(angle: float, by: float) -> float:
    """In degrees, from -180 to 180."""
    return (angle + by + 180) % 360 - 180
