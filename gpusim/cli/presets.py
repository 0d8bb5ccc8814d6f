"""`gpusim list` and `gpusim show`."""

import sys

from gpusim.cli import options
from gpusim.files.preset_text import preset_text
from gpusim.files.sources import open_source, presets


def list_presets() -> None:
    """List the bundled presets."""
    names = presets()
    for name in names:
        preset, _ = open_source(name, params={})
        print(f"{name:<{max(map(len, names))}}  {preset.title}")


def show(
    source: options.Source,
    settings: options.Settings = None,
    seed: options.Seed = None,
    backend: options.BackendName = "auto",
    device: options.DeviceIndex = None,
) -> None:
    """Print a source's preset as complete, commented TOML."""
    params, look = options.parse_settings(settings)
    preset, _ = open_source(source, seed=seed, params=params, look=look)
    sys.stdout.buffer.write(preset_text(preset).encode())  # TOML is UTF-8 whatever the locale
