"""`gpusim doctor`."""

import os
import platform
import sys
from importlib.util import find_spec

import typer

from gpusim.compare import compare
from gpusim.errors import GpusimError
from gpusim.files.sources import DEFAULT_SOURCE
from gpusim.gl.buffer import largest_buffer
from gpusim.gl.context import INSTALL_ADVICE, devices, open_device
from gpusim.gl.device import Device
from gpusim.release import RELEASE
from gpusim.simulation import Simulation

EXTRAS = {"plot": ("matplotlib", "--plot"), "cluster": ("distributed", "sweep --scheduler")}


def doctor() -> None:
    """List this machine's devices and limits, and what to fix."""
    print(f"gpusim {RELEASE}, Python {platform.python_version()}, {platform.platform()}")
    found = list(devices())
    healthy = [_describe(index, device) for index, device in found]
    if not found:
        print(f"No OpenGL 3.3: only run and sweep work, on the CPU. To fix it, {INSTALL_ADVICE}.")
    elif open_device().software:
        print(f"Only a software driver is in use, which is slow. For speed, {INSTALL_ADVICE}.")
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        print("No display: play and demo need one; every other command works without.")
    for extra, (module, use) in EXTRAS.items():
        if find_spec(module) is None:
            print(f'For {use}, run pip install ".[{extra}]" in a clone of gpusim.')
    if not all(healthy):
        raise typer.Exit(1)


def _describe(index: int, device: Device) -> bool:
    """Print a device's lines, and tell whether it computes right."""
    print(f"Device {index}: {device.name}{' (the default)' * (device is open_device())}")
    print(f"  OpenGL {device.version}, {'software' if device.software else 'hardware'}")
    print(f"  pictures of up to {device.limits['GL_MAX_TEXTURE_SIZE']:,} pixels a side")
    if not device.has_compute:
        print("  no compute shaders, which need OpenGL 4.3: it draws, and the CPU computes")
        return True
    print(f"  arrays of up to {largest_buffer(device) >> 20:,} MiB")
    try:
        with Simulation(DEFAULT_SOURCE, backend="gpu", device=index) as sim:
            passed = compare(sim, steps=3).passed
    except GpusimError as error:
        print(f"  a short run failed: {error}")
        return False
    print(f"  a short run {'agrees with' if passed else 'DIFFERS from'} the reference")
    return passed
