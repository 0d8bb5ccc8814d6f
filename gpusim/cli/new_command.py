"""`gpusim new`."""

import shlex
from typing import Annotated

import typer

from gpusim.cli import options
from gpusim.cli.printing import tell
from gpusim.files.output import atomic_write, exclusive_output, file_path
from gpusim.model.errors import GpusimError, unknown
from gpusim.model.text import standard_name
from gpusim.models import RULES, WITH_SHADERS, file_of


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
