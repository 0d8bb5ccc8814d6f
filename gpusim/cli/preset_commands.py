"""`gpusim list`, `gpusim show` and `gpusim new`."""

import shlex
import sys
from typing import Annotated

import typer

from gpusim.cli import options
from gpusim.cli.printing import tell
from gpusim.files.output import atomic_write, exclusive_output, file_path
from gpusim.files.preset_file import preset_text
from gpusim.files.sources import open_source, presets
from gpusim.model.errors import GpusimError, unknown
from gpusim.model.text import standard_name
from gpusim.models import RULES, WITH_SHADERS, file_of


def list_presets() -> None:
    """List the bundled presets."""
    names = presets()
    width = max(map(len, names))
    lines = (f"{name:<{width}}  {open_source(name, params={})[0].title}\n" for name in names)
    sys.stdout.write("".join(lines))  # in one piece, so that `gpusim list | head` is no failure


def show(
    source: options.Source,
    glsl: Annotated[
        bool, typer.Option("--glsl", help="Print the kernels of a model in one file.")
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
    elif preset.model.kernel_texts is not None:
        text = "\n".join(preset.model.kernel_texts(preset.params))
    else:
        raise GpusimError(
            f"{preset.model.name} has written shaders; --glsl is for a model in one file"
        )
    sys.stdout.buffer.write(text.encode())  # TOML is UTF-8 whatever the locale


def new(
    file: Annotated[str, typer.Argument(metavar="FILE.py", help="The file to write.")],
    model: Annotated[
        str, typer.Option("--from", metavar="MODEL", help=f"One of {', '.join(RULES)}.")
    ] = "vicsek",
    overwrite: options.Overwrite = False,
) -> None:
    """Write a model in one file to start from."""
    path, name = file_path(file), standard_name(model)
    if name in WITH_SHADERS:
        raise GpusimError(
            f"{name} has written shaders, and is no rule; choose from {', '.join(RULES)}"
        )
    if name not in RULES:
        raise unknown("model", model, RULES)
    with exclusive_output(path, [".py"], overwrite=overwrite), atomic_write(path) as target:
        target.write(file_of(name).read_bytes())
    tell(
        f"Wrote {path}. Run {shlex.join(['gpusim', 'play', str(path)])}, and save to see a change."
    )
