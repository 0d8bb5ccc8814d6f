"""Refusals, and the wording that they share."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class GpusimError(Exception):
    """A refusal, with a message that names its cause."""


class RunError(GpusimError):
    """The input was accepted, but the work failed part-way."""


class NotFiniteError(RunError):
    """A step left infinities or NaN in the state."""

    def __init__(self, step: int) -> None:
        super().__init__(step)
        self.step = step

    def __str__(self) -> str:
        return f"the run stopped being finite at step {self.step}; try gentler parameters"


def unknown(kind: str, word: object, known: Iterable[str]) -> GpusimError:
    """The refusal of a name that is not among `known`, with the nearest one as a suggestion."""
    names = list(known)
    nearest = difflib.get_close_matches(str(word).lower(), names, n=1)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(names)}"
    return GpusimError(f"unknown {kind} {word!r}; {hint}")


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Make refusals and file-system failures inside the block name `subject`."""
    try:
        yield
    except RunError:
        raise
    except GpusimError as error:
        raise GpusimError(f"{subject}: {error}") from None
    except OSError as error:
        raise GpusimError(f"{subject}: {error.strerror or error}") from None
