"""`gpusim list` and `gpusim show`."""

import sys
from typing import Annotated

import typer

from gpusim.cli import options
from gpusim.files.preset_file import preset_text
from gpusim.files.sources import open_source, presets
from gpusim.model.errors import GpusimError


def list_presets() -> None:
    """List the bundled presets."""
    names = presets()
    width = max(map(len, names))
    lines = (f"{name:<{width}}  {open_source(name, params={})[0].title}\n" for name in names)
    sys.stdout.write("".join(lines))  # in one piece, so that `gpusim list | head` is no failure


def show(
    source: options.Source,
    glsl: Annotated[
        bool, typer.Option("--glsl", help="Print the kernel of a model in one file.")
    ] = False,
    state: options.StateFile = None,
    model: options.ModelFile = None,
    settings: options.Settings = None,
    seed: options.Seed = None,
    backend: options.BackendName = "auto",
    device: options.DeviceIndex = None,
) -> None:
    """Print a source's preset as complete, commented TOML."""
    params, look = options.parse_settings(settings)
    preset, _ = open_source(source, seed=seed, params=params, look=look, model=model, state=state)
    if not glsl:
        text = preset_text(preset)
    elif preset.model.kernel_text is not None:
        text = preset.model.kernel_text(preset.params)
    else:
        raise GpusimError(
            f"{preset.model.name} has written shaders; --glsl is for a model in one file"
        )
    sys.stdout.buffer.write(text.encode())  # TOML is UTF-8 whatever the locale
