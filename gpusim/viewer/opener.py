"""How the window opens its runs, and notices that a model's file was saved."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gpusim.files.sources import Source
from gpusim.run.simulation import Simulation
from gpusim.run.sizing import fitted_to_device

SETTLE_SECONDS = 0.05  # an editor may empty a file, or remove it, before it writes the new text


class LiveSimulation(Simulation):
    """A run whose reference works in a thread, so that the window stays alive."""

    _threaded = True


class Opener:
    def __init__(self, backend: str) -> None:
        self._backend = backend
        self._factors: dict[object, float] = {}

    def open(
        self,
        source: Source,
        fit_to: tuple[int, int] | None = None,
        /,
        look: Mapping[str, Any] | None = None,
        **arguments: Any,
    ) -> Simulation:
        """Open a run.

        With a picture's size to fit to, the world is as large as the device can play.
        """

        def open_run(more_look: Mapping[str, Any], /, **params: Any) -> Simulation:
            whole_look = {**more_look, **(look or {})}
            return LiveSimulation(
                source, backend=self._backend, look=whole_look, **arguments, **params
            )

        return open_run({}) if fit_to is None else fitted_to_device(open_run, fit_to, self._factors)


class FileWatcher:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._taken = self._stamp()

    def changed(self) -> bool:
        """Tell once for each save that the file has changed, when it has come to rest."""
        stamp = self._stamp()
        if stamp is None or stamp == self._taken or abs(time.time() - stamp[0]) < SETTLE_SECONDS:
            return False
        self._taken = stamp
        return True

    def _stamp(self) -> tuple[float, int, int] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_mtime, status.st_size, status.st_ino
