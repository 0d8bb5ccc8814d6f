"""Life-like rules, in the spellings that pattern files use."""

import re
import reprlib
from typing import NamedTuple, Self

from gpusim.model.errors import GpusimError

CONWAY = "B3/S23"
COUNTS = set(range(9))  # of live neighbors
MAX_SPACES = 100  # in a rule
_SPELLINGS = (
    r"b(?P<birth>[0-8]*)(/?s(?P<survival>[0-8]*))?",
    r"s(?P<survival>[0-8]*)(/?b(?P<birth>[0-8]*))?",
    r"(?P<survival>[0-8]*)/(?P<birth>[0-8]*)",
)


def without_spaces(text: str) -> str:
    """Past `MAX_SPACES` they stay, so that a huge line is refused rather than split into words."""
    return "".join(text.split(maxsplit=MAX_SPACES))


class Rulestring(NamedTuple):
    """The numbers of live neighbors with which a dead cell is born, and a live one survives."""

    birth: tuple[int, ...]
    survival: tuple[int, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        plain = without_spaces(text).lower()
        if plain in ("life", "conway'slife"):
            plain = CONWAY.lower()
        for spelling in _SPELLINGS:
            if match := re.fullmatch(spelling, plain):
                return cls(
                    *(tuple(sorted(map(int, set(match[part] or "")))) for part in cls._fields)
                )
        raise GpusimError(
            f"the rule {reprlib.repr(text)} is not Life-like; give the numbers of neighbors, "
            f"from 0 to 8, for birth and survival, as in {CONWAY}"
        )

    @property
    def alternates(self) -> bool:
        """Whether an empty plane comes alive and dies in turn."""
        return 0 in self.birth and 8 not in self.survival

    def background(self, generation: int) -> bool:
        """Whether the plane far from any pattern is alive. With B0 and S8, it always is."""
        return generation % 2 == 1 if self.alternates else 0 in self.birth

    def against_background(self, generation: int) -> Self:
        """The rule that steps on from that generation for cells that are 1 where they differ from
        the background, as Golly's are. It never has B0.
        """
        birth, survival = set(self.birth), set(self.survival)
        if self.background(generation):  # each cell stands for its opposite, and so do neighbors
            birth, survival = {8 - n for n in survival}, {8 - n for n in birth}
        if self.background(generation + 1):
            birth, survival = COUNTS - birth, COUNTS - survival
        return type(self)(tuple(sorted(birth)), tuple(sorted(survival)))

    def __str__(self) -> str:
        return "B{}/S{}".format(*("".join(map(str, counts)) for counts in self))
