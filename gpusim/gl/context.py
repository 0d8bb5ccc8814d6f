"""Finding and choosing devices. Each gets one context, which the whole process shares."""

import sys
import threading
from collections.abc import Iterator
from functools import cache
from typing import Any

import moderngl

from gpusim.errors import GpusimError
from gpusim.gl.device import Device

MOST_DEVICES = 32
INSTALL_ADVICE = (
    "install your GPU's driver (on Debian or Ubuntu also: apt install libegl1 libgl1 "
    "libgl1-mesa-dri)"
)

_opening = threading.Lock()
_window_device: Device | None = None


class NoOpenGLError(GpusimError):
    """This machine offers no OpenGL 3.3."""


def adopt_window(context: moderngl.Context) -> Device:
    """Make a window's context the device of every later simulation, so it draws their buffers."""
    global _window_device
    _window_device = Device(context, headless=False)
    return _window_device


def devices() -> Iterator[tuple[int, Device]]:
    """The headless devices that open, with their indices."""
    for index in range(MOST_DEVICES if sys.platform == "linux" else 1):
        with _opening:
            found = _open(index)
        if isinstance(found, Device):
            yield index, found
        elif "device index" in found or "not loaded" in found:  # past the last one, or no EGL
            return


def open_device(index: int | None = None) -> Device:
    """The device of that index; by default the first GPU with compute shaders, else the best."""
    if _window_device is not None:
        return _window_device
    seen = {}
    for number, device in devices():
        if number == index or (index is None and device.has_compute and not device.software):
            return device
        seen[number] = device
    if not seen:
        raise NoOpenGLError(f"no OpenGL 3.3 driver was found; {INSTALL_ADVICE}")
    if index is not None:
        listed = "; ".join(f"{number}: {device.name}" for number, device in seen.items())
        raise GpusimError(f"there is no device {index!r}; this machine has {listed}")
    return max(seen.values(), key=lambda device: (device.has_compute, not device.software))


@cache
def _open(index: int) -> Device | str:
    """The device, or the driver's reason for refusing it."""
    settings: dict[str, Any] = {}
    if sys.platform == "linux":
        settings = {"libgl": "libGL.so.1", "libegl": "libEGL.so.1"}
        settings |= {"backend": "egl", "device_index": index}
    for version in (430, 330):
        try:
            context = moderngl.create_context(require=version, standalone=True, **settings)
        except Exception as error:  # glcontext raises nothing more particular
            reason = str(error)
        else:
            with context:
                return Device(context, headless=True)
    return reason
