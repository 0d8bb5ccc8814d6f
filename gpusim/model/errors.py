"""Refusals and warnings, and the wording that they share."""

import difflib
import inspect
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class GpusimError(Exception):
    """A refusal, with a message that names its cause."""


class RunError(GpusimError):
    """The input was accepted, but the work failed part-way."""


class ModelError(GpusimError):
    """A mistake in a user's model. Its message begins with the file and the line."""


class StepError(RunError):
    """A step blew up, lost its accuracy or passed a limit, so the run can't go on."""

    def __init__(
        self, step: int, advice: str = "try gentler parameters", what: str = "stopped being finite"
    ) -> None:
        super().__init__(step, advice, what)
        self.step, self._advice, self._what = step, advice, what

    def __str__(self) -> str:
        return f"the run {self._what} at step {self.step}; {self._advice}"


def too_many_births(step: int, limit: int) -> StepError:
    advice = "make births rarer, or let them depend on food or on crowding"
    return StepError(step, advice, f"would pass the limit of {limit:,} particles")


def out_of_ids(step: int) -> StepError:
    return StepError(step, "go on from its state without the ids", "has used all 2^31 ids")


def warn(message: str) -> None:
    """A Python warning at the user's own line. The command line prints it as one line."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").split(".")[0] in ("gpusim", "contextlib"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def unknown(kind: str, word: object, known: Iterable[str]) -> GpusimError:
    """The refusal of a name that is not among `known`, with the nearest one as a suggestion."""
    names = [name for name in known if not name.startswith(" ")]  # those are hidden
    spelled = {name.lower(): name for name in names}
    nearest = difflib.get_close_matches(str(word).lower(), spelled, n=1)
    hint = (
        f"did you mean {spelled[nearest[0]]!r}?" if nearest else f"choose from {', '.join(names)}"
    )
    return GpusimError(f"unknown {kind} {word!r}; {hint}")


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Make refusals and file-system failures inside the block name `subject`."""
    try:
        yield
    except (RunError, ModelError):
        raise
    except GpusimError as error:
        raise GpusimError(f"{subject}: {error}") from None
    except OSError as error:
        raise GpusimError(f"{subject}: {error.strerror or error}") from None
