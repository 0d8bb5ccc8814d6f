"""The arguments that commands share."""

import re
from typing import Annotated, Any

import typer

from gpusim.errors import GpusimError
from gpusim.simulation import Simulation

SOURCE_HELP = "A preset (pps/cells), a model (pps), or a .toml, .npz or pattern file."

Source = Annotated[str, typer.Argument(metavar="SOURCE", help=SOURCE_HELP, show_default=False)]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Set a parameter, or look.NAME. Repeatable."),
]
Seed = Annotated[int | None, typer.Option("--seed", help="Replace the source's seed.")]
BackendName = Annotated[str, typer.Option("--backend", help="gpu, cpu (the reference) or auto.")]
DeviceIndex = Annotated[int | None, typer.Option("--device", help="An index from gpusim doctor.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an existing output.")]

# Arguments of `Simulation` that are not parameters, and what to use for them here.
_NOT_PARAMETERS = {
    "seed": "--seed",
    "backend": "--backend",
    "device": "--device",
    "look": "--set look.NAME=VALUE",
    "state": "a preset's [state] table",
    "source": "the SOURCE argument",
    "self": "a name from gpusim show",
}


def parse_settings(settings: list[str] | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """The parameters and the look's keys among the `--set` options. The last of a name wins."""
    params, look = {}, {}
    for setting in settings or []:
        name, equals, value = setting.partition("=")
        name = name.strip().lower()
        if not equals or not name:
            raise GpusimError(f"--set {setting}: write it as NAME=VALUE")
        if name in _NOT_PARAMETERS:
            raise GpusimError(
                f"--set {setting}: {name} is no parameter; use {_NOT_PARAMETERS[name]}"
            )
        if name.startswith("look."):
            look[name.removeprefix("look.")] = value
        else:
            params[name] = value
    return params, look


def open_simulation(
    source: str, settings: list[str] | None, seed: int | None, backend: str, device: int | None
) -> Simulation:
    params, look = parse_settings(settings)
    return Simulation(source, seed=seed, backend=backend, device=device, look=look, **params)


def parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX\u00d7]\s*(\d{1,9})\s*", text)
    if match is None:
        raise GpusimError(f"--size {text}: write it as WIDTHxHEIGHT in pixels, as in 1920x1080")
    return int(match[1]), int(match[2])
