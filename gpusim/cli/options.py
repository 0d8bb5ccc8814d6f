"""The arguments that commands share."""

import re
from typing import Annotated, Any

import typer

from gpusim.model.errors import GpusimError, about
from gpusim.model.numbers import typed_number
from gpusim.run.simulation import Simulation


def whole_option(flag: str, help: str, *, least: int | None = None, metavar: str = "N") -> Any:
    def parse(given: object) -> int:
        with about(f"{flag} {given}"):
            value = int(typed_number(str(given), whole=True))
            if least is not None and value < least:
                raise GpusimError(f"it should be at least {least}")
        return value

    return typer.Option(flag, parser=parse, metavar=metavar, help=help)


def real_option(flag: str, help: str, *, metavar: str = "N") -> Any:
    def parse(given: object) -> float:
        with about(f"{flag} {given}"):
            return typed_number(str(given))

    return typer.Option(flag, parser=parse, metavar=metavar, help=help)


SOURCE_HELP = "A preset (pps/cells), a model (pps), or a .py, .toml, .npz, pattern or picture file."

SOURCE_ARGUMENT = typer.Argument(metavar="SOURCE", help=SOURCE_HELP, show_default=False)
Source = Annotated[str, SOURCE_ARGUMENT]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Set a parameter, or look.NAME. Repeatable."),
]
Seed = Annotated[int | None, whole_option("--seed", "Replace the source's seed.")]
BackendName = Annotated[str, typer.Option("--backend", help="gpu, cpu (the reference) or auto.")]
DeviceIndex = Annotated[int | None, whole_option("--device", "An index from gpusim doctor.")]
ModelFile = Annotated[
    str | None,
    typer.Option("--model", metavar="FILE.py", help="The model of your own that the source needs."),
]
StateFile = Annotated[
    str | None,
    typer.Option("--state", metavar="FILE", help="Start from a table of particles, or a picture."),
]
Embed = Annotated[
    bool, typer.Option("--embed", help="Put your own arrays, names and text into pictures' tags.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an existing output.")]

# Arguments of `Simulation` that are not parameters, and what to use for them here.
_NOT_PARAMETERS = {
    "seed": "--seed",
    "backend": "--backend",
    "device": "--device",
    "look": "--set look.NAME=VALUE",
    "state": "--state",
    "model": "--model",
    "source": "the SOURCE argument",
    "self": "a name from gpusim show",
}
Twin = Annotated[
    str | None,
    typer.Option(
        "--twin",
        metavar="nudge|cpu|NAME=VALUE",
        help="Show a second run beside it, which differs in that way.",
    ),
]


def parse_settings(settings: list[str] | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """The parameters and the look's keys among the `--set` options. The last of a name wins."""
    params: dict[str, Any] = {}
    look = {}
    for setting in settings or []:
        name, equals, value = setting.partition("=")
        name = name.strip()
        if not equals or not name:
            raise GpusimError(f"--set {setting}: write it as NAME=VALUE")
        if name.lower() in _NOT_PARAMETERS:
            raise GpusimError(
                f"--set {setting}: {name} is no parameter; use {_NOT_PARAMETERS[name.lower()]}"
            )
        if name.lower().startswith("look."):
            look[name.lower().removeprefix("look.")] = value
        else:
            if len(name) > 1:  # a model may well have both a G and a g
                params = {key: old for key, old in params.items() if key.lower() != name.lower()}
            params[name] = value
    return params, look


def open_simulation(
    source: str,
    settings: list[str] | None,
    seed: int | None,
    backend: str,
    device: int | None,
    model: str | None,
    state: str | None,
) -> Simulation:
    params, look = parse_settings(settings)
    return Simulation(
        source,
        seed=seed,
        backend=backend,
        device=device,
        look=look,
        model=model,
        state=state,
        **params,
    )


def parse_size(text: str) -> tuple[int, int]:
    with about(f"--size {text}"):
        match = re.fullmatch(r"\s*(\d[^xX\u00d7]*)[xX\u00d7]\s*(\d[^xX\u00d7]*)", text)
        if match is None:
            raise GpusimError("write it as WIDTHxHEIGHT in pixels, as in 1920x1080")
        width, height = (int(typed_number(side, whole=True)) for side in match.groups())
        return width, height
