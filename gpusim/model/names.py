"""The names of bodies. They are one parameter, `names`, which lists them in the order of `id`."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from gpusim.model.errors import GpusimError

MAX_NAMED = 1_000_000  # only ids below it have names
MAX_NAME_LENGTH = 200
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")  # a terminal would obey these


def names_of(params: Any) -> tuple[str, ...]:
    text = getattr(params, "names", "")
    return split_names(text) if isinstance(text, str) else ()


@lru_cache(maxsize=8)
def split_names(text: str) -> tuple[str, ...]:
    """Split names at commas. One that holds a comma stands in double quotes, as in a table."""
    try:
        (names,) = csv.reader([" ".join(text.splitlines())], skipinitialspace=True)
    except csv.Error as error:
        raise GpusimError(f"names: {error}") from None
    if len(names) > MAX_NAMED or any(len(name) > MAX_NAME_LENGTH for name in names):
        raise GpusimError(f"names holds at most {MAX_NAMED:,}, of up to {MAX_NAME_LENGTH} letters")
    return tuple(_CONTROL.sub(" ", name).strip() for name in names)


def joined_names(by_id: Mapping[int, str]) -> str:
    named = {body: " ".join(name.split()) for body, name in by_id.items() if name.strip()}
    if any(body >= MAX_NAMED for body in named):
        raise GpusimError(f"only a body with an id below {MAX_NAMED:,} can have a name")
    end = max((body + 1 for body in named), default=0)
    if not end:
        return ""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(named.get(body, "") for body in range(end))
    return line.getvalue()


def with_names(params: Any, ids: Iterable[int], names: Iterable[str]) -> dict[str, str]:
    """The change of parameters that gives the bodies with those ids those names."""
    new = dict(zip(map(int, ids), names, strict=True))
    return {"names": joined_names(dict(enumerate(names_of(params))) | new)}
