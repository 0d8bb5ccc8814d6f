"""A sweep over a list of points, each with its own parameters and perhaps its own state."""

import hashlib
import reprlib
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any, NamedTuple

from gpusim.files.given_state import read_state
from gpusim.jobs.sweeps.grid import MAX_RUNS, TOO_MANY
from gpusim.model.arrays import State
from gpusim.model.errors import GpusimError, about
from gpusim.model.params import known_keys
from gpusim.model.preset import Preset

POINT = "point"  # the column that numbers them


class Point(NamedTuple):
    keywords: dict[str, Any]  # of `Simulation`, besides those that all points share
    shown: dict[str, Any]  # its value of each parameter that any point sets
    digest: str  # of its starting arrays


def checked_points(
    vary: object, base: Preset, fixed: Mapping[str, Any], seeds: int, opened: Callable[..., Preset]
) -> list[Point]:
    """`opened(params=..., state=...)` gives the preset of a run, or refuses it."""
    if isinstance(vary, str) or not isinstance(vary, Iterable):
        raise GpusimError(
            f"vary should be a dict of lists or a list of dicts, not {reprlib.repr(vary)}"
        )
    listed = list(islice(vary, MAX_RUNS + 1))
    if not listed or len(listed) * seeds > MAX_RUNS:
        raise GpusimError(f"the points are past {TOO_MANY}" if listed else "there are no points")
    declared, found = base.params.declared(), []
    names: dict[str, None] = {}
    for number, point in enumerate(listed):
        with about(f"{POINT} {number}"):
            misplaced = {"seed": "outside the points: use seed= and seeds="}
            own = known_keys(point, {**declared, "state": None}, "parameter", misplaced)
            state = own.pop("state", None)
            for name in own.keys() & fixed.keys():
                raise GpusimError(f"{name} is both set and varied")
            names |= dict.fromkeys(own)
            params = {**fixed, **own}
            state = read_state(state, base, params)
            given = {} if state is None else {"state": state}
            preset = opened(params=params, **given)
        found.append((params | given, preset.params, state_hash(preset.state).hexdigest()[:16]))
    if POINT in names:
        raise GpusimError(f"the table has a column {POINT!r} of its own; rename that parameter")
    return [
        Point(keywords, {name: getattr(params, name) for name in names}, digest)
        for keywords, params, digest in found
    ]


def state_hash(state: State) -> "hashlib._Hash":
    """Sidecars hold it, so it must not change."""
    digest = hashlib.sha256()
    for name, values in sorted(state.items()):
        digest.update(f"{name}{values.shape}".encode())
        digest.update(values.tobytes())
    return digest
