"""How the window opens its runs."""

from collections.abc import Mapping
from typing import Any

from gpusim.files.sources import Source
from gpusim.run.simulation import Simulation
from gpusim.run.sizing import fitted_to_device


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
        """With a picture's size to fit to, the world is as large as the device can play."""

        def open_run(more_look: Mapping[str, Any], /, **params: Any) -> Simulation:
            whole_look = {**more_look, **(look or {})}
            return LiveSimulation(
                source, backend=self._backend, look=whole_look, **arguments, **params
            )

        return open_run({}) if fit_to is None else fitted_to_device(open_run, fit_to, self._factors)
