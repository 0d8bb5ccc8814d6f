"""What `Z` and Shift `Z` go back and forth between."""

import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from gpusim.model.edits import Edit
from gpusim.model.errors import GpusimError
from gpusim.model.history import BUDGET, Entry
from gpusim.model.preset import Preset
from gpusim.run.run import Bookmark
from gpusim.run.simulation import Simulation

DEPTH = 100


class EarlierRun(NamedTuple):
    bookmark: Bookmark
    opened: Preset
    sim: "weakref.ref[Simulation]"  # reused if a caller still holds it
    built: list[Edit]  # see `Player.built`
    unsaved: Path | None = None  # where it was left


class EarlierLook(NamedTuple):
    values: dict[str, Any]
    entries: list[Entry]  # that changed them


# A change of the look is undone where the run is. Any other goes back to the step that it was at.
Earlier: TypeAlias = EarlierRun | EarlierLook


class UndoStack:
    def __init__(self) -> None:
        self._undo: list[Earlier] = []
        self._redo: list[Earlier] = []

    @property
    def last(self) -> Earlier | None:
        return self._undo[-1] if self._undo else None

    def push(self, earlier: Earlier, *, keep_redo: bool = False) -> None:
        self._undo.append(earlier)
        if not keep_redo:
            self._redo.clear()
        while len(self._undo) > DEPTH or (len(self._undo) > 1 and self._nbytes() > BUDGET):
            del self._undo[0]

    def undo(self, swap: Callable[[Earlier], Earlier]) -> None:
        """Undo the last item.

        `swap` goes back to it, and gives the one that would return from there.
        """
        _move("undo", self._undo, self._redo, swap)

    def redo(self, swap: Callable[[Earlier], Earlier]) -> None:
        _move("redo", self._redo, self._undo, swap)

    def clear(self) -> None:
        self._undo, self._redo = [], []

    def _nbytes(self) -> int:
        histories = [item.bookmark.history for item in self._undo if isinstance(item, EarlierRun)]
        states = {checkpoint.state for history in histories for checkpoint in history.checkpoints}
        return sum(state.nbytes for state in states)


def _move(
    name: str, source: list[Earlier], target: list[Earlier], swap: Callable[[Earlier], Earlier]
) -> None:
    if not source:
        raise GpusimError(f"There is nothing to {name}")
    target.append(swap(source[-1]))
    source.pop()
