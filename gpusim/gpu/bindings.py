"""Binding a program's blocks, samplers, images and uniforms by name."""

import re
from collections.abc import Mapping
from typing import Any

import moderngl

from gpusim.gpu.device import Device
from gpusim.gpu.source import PREFIX

_SAMPLERS_2D = {0x8B5E, 0x8DCA, 0x8DD2}  # sampler2D, isampler2D, usampler2D
_SAMPLERS_BUFFER = {0x8DC2, 0x8DD0, 0x8DD8}  # samplerBuffer, isamplerBuffer, usamplerBuffer
_IMAGES_BUFFER = {0x9051, 0x905C, 0x9067}  # imageBuffer, iimageBuffer, uimageBuffer


class Bindings:
    """Asks only for what the compiler kept. A block named `CellStart` is bound as `cell_start`."""

    def __init__(self, device: Device, program: moderngl.Program | moderngl.ComputeShader) -> None:
        self._storage: list[str] = []
        self._uniform_blocks: list[str] = []
        self._samplers: list[str] = []
        self._images: list[str] = []
        self._uniforms: list[tuple[str, moderngl.Uniform]] = []
        self._last: dict[str, Any] = {}
        for name in program:
            member = program[name]
            if isinstance(member, moderngl.StorageBlock):
                member.binding = _append(self._storage, _snake_case(name))
            elif isinstance(member, moderngl.UniformBlock):
                member.binding = _append(self._uniform_blocks, _snake_case(name))
            elif not isinstance(member, moderngl.Uniform):
                continue
            elif member.gl_type in _SAMPLERS_2D:
                member.value = _append(self._samplers, name)
            elif member.gl_type in _SAMPLERS_BUFFER | _IMAGES_BUFFER:
                units = self._images if member.gl_type in _IMAGES_BUFFER else self._samplers
                device.raw.glProgramUniform1i(program.glo, member.location, _append(units, name))
            else:
                self._uniforms.append((name.removeprefix(PREFIX), member))
        self.output_count = len(self._storage) + len(self._images)

    def bind(self, values: Mapping[str, Any]) -> None:
        """Blocks take a `Buffer`, and a uniform block also `(buffer, first_row, rows)`.

        Samplers take a texture or a `Buffer`, images a `Buffer`, and uniforms a number or a tuple
        or, for an array, a list.
        """
        for slot, name in enumerate(self._storage):
            if name in values:  # a driver may list a block that an include declares and none uses
                values[name].gl.bind_to_storage_buffer(slot)
        for slot, name in enumerate(self._uniform_blocks):
            value = values[name]
            buffer, first_row, rows = value if isinstance(value, tuple) else (value, 0, value.rows)
            buffer.gl.bind_to_uniform_block(slot, first_row * buffer.stride, rows * buffer.stride)
        for unit, name in enumerate(self._samplers):
            values[name].use(unit)
        for unit, name in enumerate(self._images):
            values[name].use_as_image(unit)
        for name, uniform in self._uniforms:
            value = values[name]
            if self._last.get(name) != value:
                self._last[name] = value
                if isinstance(value, list):  # an array, whose unused end the compiler may drop
                    value = value[: uniform.array_length] if uniform.array_length > 1 else value[0]
                uniform.value = value


def _append(names: list[str], name: str) -> int:
    names.append(name)
    return len(names) - 1


def _snake_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()
