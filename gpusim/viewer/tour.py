"""The order and the timing of `gpusim demo`."""

from itertools import chain, zip_longest

from gpusim.models import MODELS

FADE = 1.0  # seconds, in and out
LINGER = 4.0  # seconds for which a finished run stays


def tour_stops() -> list[str]:
    """Every model's tour presets, the models taking turns."""
    lists = [[f"{model.name}/{stem}" for stem in model.tour] for model in MODELS.values()]
    return [name for name in chain(*zip_longest(*lists)) if name is not None]


class Tour:
    """The clock of one stop. Each lasts `seconds`, or until its run has ended."""

    def __init__(self, seconds: float) -> None:
        self._length, self._fade = seconds, min(FADE, seconds / 4)
        self.arrive()

    @property
    def over(self) -> bool:
        return self._left <= 0

    @property
    def dim(self) -> float:
        """From 0, where only the background shows, to 1. Squared, as light is linear."""
        return max(min(self._age / self._fade, self._left / self._fade, 1), 0) ** 2

    def arrive(self) -> None:
        self._age, self._left = 0.0, self._length

    def tick(self, seconds: float, *, held: bool, ended: bool) -> None:
        """A tour is `held` while someone works with the run, which then shows in full."""
        self._age += seconds
        if held:
            self._left = max(self._left, min(LINGER, self._length))
        else:
            self._left = min(self._left, LINGER if ended else self._length) - seconds
