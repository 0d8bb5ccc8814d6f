"""Life-like rules, in the spellings that pattern files use."""

import re
import reprlib
from typing import NamedTuple, Self

from gpusim.errors import GpusimError

CONWAY = "B3/S23"
_SPELLINGS = (
    r"b(?P<birth>[0-8]*)(/?s(?P<survival>[0-8]*))?",
    r"s(?P<survival>[0-8]*)(/?b(?P<birth>[0-8]*))?",
    r"(?P<survival>[0-8]*)/(?P<birth>[0-8]*)",
)


class Rule(NamedTuple):
    """The numbers of live neighbors with which a dead cell is born, and a live one survives."""

    birth: tuple[int, ...]
    survival: tuple[int, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        plain = "".join(text.lower().split())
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

    def __str__(self) -> str:
        return "B{}/S{}".format(*("".join(map(str, counts)) for counts in self))
