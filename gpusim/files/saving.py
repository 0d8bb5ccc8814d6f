"""Saving a run in the format that the file's name asks for."""

from dataclasses import replace
from pathlib import Path

from gpusim.arrays import checked_arrays
from gpusim.errors import GpusimError, RunError
from gpusim.files.output import atomic_write, check_output
from gpusim.files.preset import Preset
from gpusim.files.preset_text import LARGEST_FILE, preset_text
from gpusim.files.snapshot import Progress, write_snapshot


def save_run(path: Path, preset: Preset, progress: Progress) -> None:
    model, suffix = preset.model, path.suffix.lower()
    writers = {suffix: own.write for suffix, own in model.formats.items() if own.write}
    check_output(path, [".npz", ".toml", *writers])
    try:
        checked_arrays(model.arrays, progress.state)
    except GpusimError as fault:
        raise RunError(f"{path}: not saved, because the run has blown up: {fault}") from None
    if suffix == ".npz":
        write_snapshot(path, preset, progress)
        return
    if suffix == ".toml":
        tables = {name: progress.state[name] for name, array in model.arrays.items() if array.table}
        data = preset_text(replace(preset, state=tables | preset.state)).encode()
    else:
        data = writers[suffix](preset.params, progress.state, preset.title)
    if len(data) > LARGEST_FILE:
        raise GpusimError(f"{path}: it would be too large to open again; save a .npz instead")
    with atomic_write(path) as file:
        file.write(data)
