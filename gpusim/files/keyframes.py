"""Reading a preset's `[[keys]]`."""

import reprlib
from collections.abc import Mapping
from typing import Any, Literal

from gpusim.model.errors import GpusimError, about
from gpusim.model.keyframes import MAX_KEYS, SECTIONS, Key, Keys
from gpusim.model.look import FRAME_RATE
from gpusim.model.params import Param, Params, known_keys
from gpusim.model.preset import Preset

LAST_STEP = 10**15


class Timing(Params):
    step: int | None = Param(None, 0, LAST_STEP, "The step at which the values hold")
    seconds: float | None = Param(None, 0, 1e9, "That time, at the preset's pace", slider=(0, 600))
    ease: Literal["smooth", "linear"] = Param(
        "smooth", meaning="How values glide to and from this key"
    )


_NAMES = dict.fromkeys([*Timing.declared(), *SECTIONS])


def keys_from(tables: Any, preset: Preset) -> Keys:
    if not isinstance(tables, list):
        raise GpusimError(
            f"each key begins with a line [[keys]], but keys = {reprlib.repr(tables)}"
        )
    if len(tables) > MAX_KEYS:
        raise GpusimError(f"{len(tables):,} keys are past the limit of {MAX_KEYS:,}")
    keys: list[Key] = []
    for number, table in enumerate(tables, 1):
        with about(f"key {number}"):
            key = _key_from(table, preset)
            if keys and key.step <= keys[-1].step:
                raise GpusimError(
                    f"its step, {key.step:,}, should come after {keys[-1].step:,}, that of the key "
                    "before; list keys in order, one for each step"
                )
        keys.append(key)
    return preset.checked_keys(Keys(tuple(keys)))


def _key_from(table: Mapping[str, Any], preset: Preset) -> Key:
    declared = {"params": preset.params.declared(), "look": preset.look.declared()}
    declared["state"] = preset.model.arrays
    misplaced = {name: f"in a key as {part}.{name}" for part in declared for name in declared[part]}
    given = known_keys(table, _NAMES, "key", misplaced)
    timing = Timing.parse({name: given[name] for name in Timing.declared() if name in given})
    if timing.seconds is not None and timing.step is None:
        step = round(timing.seconds * FRAME_RATE * preset.look.steps_per_frame)
    elif timing.step is not None and timing.seconds is None:
        step = timing.step
    else:
        raise GpusimError("give it either a step or seconds")
    kinds = dict(zip(SECTIONS, ("parameter", "key of the look", "table"), strict=True))
    values = {
        (part, name): value
        for part in SECTIONS
        for name, value in known_keys(given.get(part, {}), declared[part], kinds[part]).items()
    }
    return Key(step, values, timing.ease)
