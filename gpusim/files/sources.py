"""Opening a source: a bundled preset, a model's name, or a file."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from gpusim.errors import GpusimError, about, unknown
from gpusim.files.preset import Preset
from gpusim.files.preset_text import LARGEST_FILE, parse_toml
from gpusim.files.snapshot import Progress, read_snapshot
from gpusim.models import MODELS
from gpusim.params import known_keys

PRESETS = Path(__file__).parent.parent / "presets"
DEFAULT_SOURCE = next(iter(MODELS))

Source = str | os.PathLike[str]


def presets() -> list[str]:
    """The bundled presets' names: models in hotkey order, each with its default first."""
    names = []
    for model in MODELS.values():
        stems = sorted(path.stem for path in (PRESETS / model.name).glob("*.toml"))
        stems.sort(key=lambda stem: stem != model.default_preset)
        names += [f"{model.name}/{stem}" for stem in stems]
    return names


def open_source(
    source: Source,
    *,
    seed: int | None = None,
    params: Mapping[str, Any],
    look: Mapping[str, Any] | None = None,
    state: Mapping[str, Any] | None = None,
) -> tuple[Preset, Progress | None]:
    """The source's preset under the overrides, and a snapshot's progress."""
    if not isinstance(source, str | os.PathLike):
        raise GpusimError(f"a source is a preset's name or a path, not {type(source).__name__}")
    stored, progress = _read(os.fspath(source), params)
    preset = stored.changed(seed=seed, params=params, look=look, state=state)
    if progress is not None:
        fixed = preset.starts_unlike(stored)
        fixed += ["seed"] * (preset.seed != stored.seed) + ["state"] * bool(state)
        if fixed:
            raise GpusimError(f"{source}: a snapshot's start is past, so {fixed[0]} can't be set")
        with about(source):
            progress = replace(progress, state=preset.model.admit(preset.params, progress.state))
    return preset, progress


def _read(source: str, params: Mapping[str, Any]) -> tuple[Preset, Progress | None]:
    name = source.strip().lower().replace("_", "-")
    if name in MODELS:
        name = f"{name}/{MODELS[name].default_preset}"
    bundled = presets()
    if name in bundled:
        return Preset.from_document(name, parse_toml(_bytes(PRESETS / f"{name}.toml"))), None

    path = Path(source)
    suffix = path.suffix.lower()
    if not suffix:
        same_stem = [known for known in bundled if known.endswith(f"/{name}")]
        if same_stem:
            raise GpusimError(f"unknown preset {source!r}; did you mean {same_stem[0]!r}?")
        raise unknown("preset", source, [*MODELS, *bundled])
    with about(source):
        if suffix == ".npz":
            return read_snapshot(path)
        if suffix == ".toml":
            return Preset.from_document(path.stem, parse_toml(_bytes(path))), None
        for model in MODELS.values():
            if suffix in model.formats:
                given = known_keys(params, model.params.declared(), "parameter")
                document = model.formats[suffix].read(_bytes(path), given)
                return Preset.from_document(path.stem, document | {"model": model.name}), None
        own = [suffix for model in MODELS.values() for suffix in model.formats]
        raise unknown("file type", suffix, [".toml", ".npz", *own])


def _bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read(LARGEST_FILE + 1)
    if len(data) > LARGEST_FILE:
        raise GpusimError(f"it is larger than the limit of {LARGEST_FILE >> 20} MiB")
    return data
