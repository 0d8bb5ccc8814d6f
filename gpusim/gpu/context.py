"""Finding and choosing devices. Each gets one context, which the whole process shares."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from functools import cache, partial

import moderngl

from gpusim.gpu import nvidia
from gpusim.gpu.device import FORKED, Device
from gpusim.model.errors import GpusimError, warn

INSTALL_ADVICE = "install your GPU's driver"
if sys.platform == "linux":
    INSTALL_ADVICE += " (on Debian or Ubuntu also: apt install libegl1 libgl1 libgl1-mesa-dri)"

_opening = threading.Lock()
_window_device: Device | None = None
_driver_loaded_by: list[int] = []  # a process, whose threads a forked child would wait for


class NoOpenGLError(GpusimError):
    """This machine offers no OpenGL 3.3."""


def adopt_window(context: moderngl.Context, make_current: Callable[[bool], None]) -> Device:
    """Make a window's context the device of every later simulation, so it draws their buffers."""
    global _window_device
    _window_device, Device.use_window = Device(context, headless=False), make_current
    return _window_device


def release_window() -> None:
    global _window_device
    if _window_device is not None:
        _window_device.closed, _window_device, Device.use_window = True, None, None


def devices() -> Iterator[tuple[int, Device]]:
    """The headless devices that open, with their indices."""
    if _driver_loaded_by not in ([], [os.getpid()]):
        raise GpusimError(FORKED)
    _driver_loaded_by[:] = [os.getpid()]
    hidden = nvidia.hidden_devices()
    for index in range(nvidia.MAX_DEVICES if sys.platform == "linux" else 1):
        if index in hidden:
            continue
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
        if number == index or (index is None and _rank(device) == (True, True)):
            return device
        seen[number] = device
    if not seen:
        raise NoOpenGLError(f"no OpenGL 3.3 driver was found; {INSTALL_ADVICE}")
    if index is not None:
        listed = "; ".join(f"{number}: {device.name}" for number, device in seen.items())
        if sys.platform == "win32":
            listed += ". Windows gives a program one GPU; `gpusim doctor` says how to choose it"
        raise GpusimError(f"there is no device {index!r}; this machine has {listed}")
    best = max(seen.values(), key=_rank)
    if best.profile.kind == "software" and (cause := nvidia.why_unused()):
        warn(f"using the slow {best.name}, though this machine has an NVIDIA card: {cause}")
    return best


def devices_like(device: Device) -> list[int]:
    """The indices of the devices of that make and driver. A window has only its own."""
    if _window_device is not None:
        return []
    kind = device.name, device.version
    return [index for index, other in devices() if (other.name, other.version) == kind]


def _rank(device: Device) -> tuple[bool, bool]:
    return device.has_compute, device.profile.kind == "hardware"


@cache
def _open(index: int) -> Device | str:
    """The device, or the driver's reason for refusing it."""
    for version in (430, 330):
        try:
            context = _create_context(index, version)
        except Exception as error:  # glcontext raises nothing more particular
            reason = str(error)
        else:
            with context:
                return Device(context, headless=True)
    return reason


def _create_context(index: int, version: int) -> moderngl.Context:
    create = partial(moderngl.create_context, require=version, standalone=True)
    if sys.platform == "win32":
        from gpusim.gpu.wgl import context_for_any_thread

        return context_for_any_thread(create)
    if sys.platform == "linux":
        return create(backend="egl", device_index=index, libgl="libGL.so.1", libegl="libEGL.so.1")
    return create()
