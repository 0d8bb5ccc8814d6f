"""A run saved part-way, as a plain `.npz` with no pickle."""

import zipfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gpusim.arrays import State, axis_lengths, checked_arrays
from gpusim.errors import GpusimError
from gpusim.files.output import atomic_write
from gpusim.files.preset import Preset
from gpusim.files.preset_text import parse_toml, preset_text
from gpusim.release import RELEASE

FORMAT = 1
LARGEST_CONTENT = 2**32  # bytes, unpacked
START = "start."  # prefix of the preset's own starting arrays, which a restart needs


@dataclass(frozen=True)
class Progress:
    """How far a preset has run, and where."""

    state: State
    steps: int
    backend: str
    device: str


def write_snapshot(path: Path, preset: Preset, progress: Progress) -> None:
    entries: dict[str, Any] = {
        "format": FORMAT,
        "release": RELEASE,
        "backend": progress.backend,
        "device": progress.device,
        "steps": progress.steps,
        "preset": preset_text(replace(preset, state={})),
        **{START + name: values for name, values in preset.state.items()},
        **progress.state,
    }
    with atomic_write(path) as file:
        np.savez(file, **entries)


def read_snapshot(path: Path) -> tuple[Preset, Progress]:
    entries = _read_entries(path)
    if (version := _scalar(entries, "format", int)) > FORMAT:
        raise GpusimError(
            f"it has the newer format {version}, and gpusim {RELEASE} reads up to {FORMAT}; "
            "upgrade gpusim to open it"
        )
    document = parse_toml(_scalar(entries, "preset", str).encode(errors="replace"))
    start = {key.removeprefix(START): entries[key] for key in entries if key.startswith(START)}
    preset = Preset.from_document(path.stem, document | {"state": start})

    arrays = preset.model.arrays
    if missing := [name for name in arrays if name not in entries]:
        raise GpusimError(f"it lacks the array {missing[0]!r}")
    state = checked_arrays(arrays, {name: entries[name] for name in arrays})
    axis_lengths(arrays, state)
    steps, backend = _scalar(entries, "steps", int), _scalar(entries, "backend", str)
    if steps < 0:
        raise GpusimError(f"its step count is {steps}")
    return preset, Progress(state, steps, backend, _scalar(entries, "device", str))


def _read_entries(path: Path) -> State:
    entries = {}
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_CONTENT:
                raise GpusimError(f"it unpacks to more than {LARGEST_CONTENT >> 30} GiB")
            for name in archive.namelist():
                with archive.open(name) as member:
                    entries[name.removesuffix(".npy")] = np.lib.format.read_array(member)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError):
        raise GpusimError("it is truncated, damaged or not a snapshot") from None
    except (ValueError, MemoryError) as error:
        if "pickle" in str(error):
            raise GpusimError("it holds pickled objects, which gpusim never loads") from None
        raise GpusimError(f"it is damaged or not a snapshot: {error}") from None
    return entries


def _scalar(entries: State, name: str, kind: type) -> Any:
    if name not in entries or entries[name].shape or not isinstance(entries[name].item(), kind):
        raise GpusimError(f"it is not a gpusim snapshot: it has no valid {name!r} entry")
    return entries[name].item()
