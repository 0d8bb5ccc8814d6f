"""NVIDIA's cards on Linux: those that this process may use, and those that OpenGL can't reach."""

import ctypes
import os
from functools import cache
from pathlib import Path

MAX_DEVICES = 32
EGL_EXTENSIONS, EGL_CUDA_DEVICE_NV = 0x3055, 0x323A
DRIVER_FILES = (Path("/dev/nvidiactl"), Path("/proc/driver/nvidia/version"))


def hidden_devices() -> set[int]:
    """The EGL indices of the cards that `CUDA_VISIBLE_DEVICES` keeps for others. EGL ignores it."""
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return set()
    wanted = [name.strip() for name in listed.split(",") if name.strip()]
    ordinals = cuda_ordinals()
    visible = {index for index, ordinal in ordinals.items() if ordinal is not None}
    if len(visible) > len(wanted):  # this driver numbers all cards, and not just the listed ones
        visible = {index for index in visible if str(ordinals[index]) in wanted}
    return ordinals.keys() - visible


@cache
def cuda_ordinals() -> dict[int, int | None]:
    """Map each NVIDIA card's EGL index to CUDA's number for it, or None if CUDA hides it."""
    try:
        load = ctypes.CDLL("libEGL.so.1").eglGetProcAddress
    except OSError:
        return {}
    load.restype, pointer, number = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int
    prototypes = {
        b"eglQueryDevicesEXT": ctypes.CFUNCTYPE(number, number, pointer, pointer),
        b"eglQueryDeviceStringEXT": ctypes.CFUNCTYPE(ctypes.c_char_p, pointer, number),
        b"eglQueryDeviceAttribEXT": ctypes.CFUNCTYPE(number, pointer, number, pointer),
    }
    if not all(map(load, prototypes)):
        return {}
    list_devices, text_of, attribute_of = (kind(load(name)) for name, kind in prototypes.items())
    handles, count, ordinal = (pointer * MAX_DEVICES)(), number(), ctypes.c_ssize_t()
    list_devices(MAX_DEVICES, handles, ctypes.byref(count))
    return {
        index: ordinal.value
        if attribute_of(own, EGL_CUDA_DEVICE_NV, ctypes.byref(ordinal))
        else None
        for index, own in enumerate(handles[: count.value])
        if b"EGL_NV_device_cuda" in (text_of(own, EGL_EXTENSIONS) or b"")
    }


def why_unused() -> str:
    """Why a machine that computes in software doesn't use its NVIDIA card. Empty if it has none."""
    if not any(path.exists() for path in DRIVER_FILES):
        return ""
    if hidden_devices():
        return "CUDA_VISIBLE_DEVICES hides it"
    return (
        "its OpenGL driver (libEGL_nvidia) did not load; install that, or in a container add "
        "graphics to NVIDIA_DRIVER_CAPABILITIES"
    )
