"""Telling what came with gpusim from what may have come from the user's own files."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from gpusim.files.preset_file import parse_toml, preset_from_document
from gpusim.model.bundled import PRESETS
from gpusim.model.edits import Add, Assign, Set
from gpusim.model.history import Entry, History
from gpusim.model.keyframes import Name
from gpusim.model.look import Look
from gpusim.model.model import Model
from gpusim.model.preset import Preset


def public_part(preset: Preset) -> Preset:
    """A preset of a bundled model, without the user's own texts, arrays and keyed ones."""
    model, bundled = preset.model, _bundled(preset.model)
    texts = {
        section: {n: "" for n, v in getattr(preset, section) if _is_own(model, (section, n), v)}
        for section in ("params", "look")
    }
    keyed = {n for key in preset.keys for n, v in key.values.items() if _is_own(model, n, v)}
    return replace(
        preset,
        title=preset.title * any(preset.title == each.title for each in bundled),
        description=preset.description * any(preset.description == b.description for b in bundled),
        params=preset.params.model_copy(update=texts["params"]),
        look=preset.look.model_copy(update=texts["look"]),
        state={n: v for n, v in preset.state.items() if not _is_own(model, ("state", n), v)},
        keys=preset.keys.without(keyed),
    )


def is_public(history: History) -> bool:
    """Whether a run follows from its seed, numbers, brush strokes and gpusim's own presets."""
    preset = history.start.preset
    if preset.model.digest or not history.seeded:
        return False
    values: list[tuple[Name, Any]] = [item for key in preset.keys for item in key.values.items()]
    values += _values(Set(dict(preset.params), dict(preset.look), preset.state))
    for entry in history.entries:
        if _gives_particles(entry):
            return False
        values += _values(entry.edit) if isinstance(entry.edit, Set) else []
    return not any(_is_own(preset.model, name, value) for name, value in values)


def _gives_particles(entry: Entry) -> bool:
    return isinstance(entry.edit, Add | Assign) and entry.kind != "brush"


def _values(edit: Set) -> list[tuple[Name, Any]]:
    sections = {"params": edit.params, "look": edit.look, "state": edit.state}
    return [((part, n), v) for part, held in sections.items() for n, v in (held or {}).items()]


def _is_own(model: Model[Any], name: Name, value: Any) -> bool:
    """Whether a value is an array or free text that is neither blank nor in a bundled preset."""
    section, key = name
    if section == "state":
        arrays = (preset.state[key] for preset in _bundled(model) if key in preset.state)
        return bool(value.any()) and not any(np.array_equal(value, array) for array in arrays)
    if not (value and (model.params if section == "params" else Look).declared()[key].private):
        return False
    return all(value != preset.value(name) for preset in _bundled(model))


@cache
def _bundled(model: Model[Any]) -> list[Preset]:
    paths = (PRESETS / model.name).glob("*.toml")
    return [preset_from_document(path.stem, parse_toml(path.read_bytes())) for path in paths]
