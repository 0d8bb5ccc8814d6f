"""The few OpenGL functions that moderngl doesn't wrap."""

import ctypes
from collections.abc import Callable
from typing import Any

import moderngl

TEXTURE0, TEXTURE_BUFFER, COPY_WRITE_BUFFER = 0x84C0, 0x8C2A, 0x8F37
R32UI, RED_INTEGER, UNSIGNED_INT = 0x8236, 0x8D94, 0x1405

_PROTOTYPE = getattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE)
_UINT = ctypes.c_uint
_ARGUMENTS: dict[str, list[Any]] = {
    "glActiveTexture": [_UINT],
    "glBindBuffer": [_UINT, _UINT],
    "glBindTexture": [_UINT, _UINT],
    "glGenTextures": [ctypes.c_int, ctypes.POINTER(_UINT)],
    "glClearBufferData": [_UINT, _UINT, _UINT, _UINT, ctypes.c_void_p],
    "glProgramUniform1i": [_UINT, ctypes.c_int, ctypes.c_int],
    "glTexBuffer": [_UINT, _UINT, _UINT],
}


class RawFunctions:
    """Each `gl...` function is an attribute, loaded on first use."""

    def __init__(self, context: moderngl.Context) -> None:
        self._load = context.mglo._context.load_opengl_function
        self._units_with_texture: set[int] = set()

    def bind_buffer_texture(
        self, unit: int, texel_format: int | None, buffer: moderngl.Buffer
    ) -> None:
        self.glActiveTexture(TEXTURE0 + unit)
        if unit not in self._units_with_texture:
            name = _UINT()
            self.glGenTextures(1, name)
            self.glBindTexture(TEXTURE_BUFFER, name)
            self._units_with_texture.add(unit)
        self.glTexBuffer(TEXTURE_BUFFER, texel_format, buffer.glo)

    def zero(self, buffer: moderngl.Buffer) -> None:
        """Unlike moderngl's `clear`, this doesn't wait for the GPU."""
        self.glBindBuffer(COPY_WRITE_BUFFER, buffer.glo)
        self.glClearBufferData(COPY_WRITE_BUFFER, R32UI, RED_INTEGER, UNSIGNED_INT, None)

    def __getattr__(self, name: str) -> Callable[..., None]:
        function: Callable[..., None] = _PROTOTYPE(None, *_ARGUMENTS[name])(self._load(name))
        setattr(self, name, function)
        return function
