"""Turning what goes wrong in a user's code into one message that names their file and line."""

import difflib
import inspect
import linecache
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, NamedTuple

from gpusim.model.errors import GpusimError, ModelError

LIBRARIES = ("gpusim", "numpy", "contextlib")


class SourceLine(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def mistake(place: SourceLine, cause: object) -> ModelError:
    return ModelError(f"{place}: {cause}")


def frames_to_user() -> list[FrameType]:
    """The frames of the present call, from the innermost out to the user's own."""
    frames = [sys._getframe(1)]
    while _is_library_frame(frames[-1]) and frames[-1].f_back is not None:
        frames.append(frames[-1].f_back)
    return frames


def user_place() -> SourceLine:
    frame = frames_to_user()[-1]
    return SourceLine(frame.f_code.co_filename, frame.f_lineno)


def place_in(function: Callable[..., Any], key: object = None) -> SourceLine:
    """The last line of a function that holds `key` in quotes, or else its first line."""
    code = inspect.unwrap(function).__code__
    last = max(line for _, _, line in code.co_lines() if line)
    quoted = re.compile(rf"""(["']){re.escape(str(key))}\1|\b{re.escape(str(key))}=""")
    for line in range(last, code.co_firstlineno, -1):
        if quoted.search(linecache.getline(code.co_filename, line)):
            return SourceLine(code.co_filename, line)
    return SourceLine(code.co_filename, code.co_firstlineno)


def place_of_attribute(owner: SourceLine, name: str) -> SourceLine:
    """The line that sets a class's attribute, or else `owner`, the line of the class."""
    setting = re.compile(rf"\s*(\w+, *)*{re.escape(name)}\b[^=(]*=")
    lines = enumerate(linecache.getlines(owner.file)[owner.line :], owner.line + 1)
    return SourceLine(owner.file, next((n for n, line in lines if setting.match(line)), owner.line))


@contextmanager
def reporting(fallback: SourceLine) -> Iterator[None]:
    """Report any error of a block that runs the user's code.

    `fallback` is named if none had begun.
    """
    try:
        yield
    except (ModelError, MemoryError):
        raise
    except SyntaxError as error:
        place = SourceLine(error.filename or fallback.file, error.lineno or fallback.line)
        raise mistake(place, f"{type(error).__name__}: {error.msg}") from None
    except (Exception, SystemExit) as error:
        places = [
            SourceLine(frame.f_code.co_filename, line)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if not _is_library_frame(frame)
        ]
        in_first_file = [place for place in places if place.file == places[0].file]
        raise mistake(in_first_file[-1] if places else fallback, _cause(error)) from None


def _is_library_frame(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__", "").partition(".")[0] in LIBRARIES


def _cause(error: BaseException) -> str:
    # numpy replaces a refusal that it meets while it fills an array.
    for link in error, error.__cause__:
        if isinstance(link, GpusimError):
            return str(link)
    cause = f"{type(error).__name__}: {error}"
    if isinstance(error, TypeError) and "'Param'" in cause:
        return "a Param is a number only inside the methods; compute this there, from self.NAME"
    if isinstance(error, AttributeError) and error.name:
        nearest = difflib.get_close_matches(error.name, dir(error.obj), n=1)
        return f"{cause}; did you mean {nearest[0]!r}?" if nearest else cause
    return cause
