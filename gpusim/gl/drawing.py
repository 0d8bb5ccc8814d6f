"""Drawing programs and their targets. These need only OpenGL 3.3."""

from collections.abc import Mapping
from typing import Any

import moderngl

from gpusim.gl.bindings import Bindings
from gpusim.gl.device import Device
from gpusim.gl.source import shader_source
from gpusim.picture import Column

_STAGES = {"vert": "vertex_shader", "geom": "geometry_shader", "frag": "fragment_shader"}


class Target:
    """A texture to draw into, four channels of `dtype`."""

    def __init__(self, device: Device, size: tuple[int, int], dtype: str = "f4") -> None:
        device.context.gc()
        self.size = size
        self.texture = device.context.texture(size, 4, dtype=dtype)
        device.check()
        self.texture.repeat_x = self.texture.repeat_y = False
        self.framebuffer = device.context.framebuffer([self.texture])
        self.framebuffer.clear()


class Drawing:
    """A program from files in `shaders/`, compiled once per device and set of `defines`."""

    def __init__(self, device: Device, *files: str, **defines: int) -> None:
        key = (files, *sorted(defines.items()))
        if key not in device.programs:
            stages = {_STAGES[name[-4:]]: shader_source(name, defines) for name in files}
            program = device.context.program(**stages)
            device.programs[key] = program, Bindings(device, program)
        self._program, self._bindings = device.programs[key]
        self._context = device.context

    def draw(
        self,
        mode: int,
        vertices: int,
        attributes: Mapping[str, Column],
        values: Mapping[str, Any],
        indices: moderngl.Buffer | None = None,
    ) -> None:
        """Draw into the framebuffer in use. Attributes of any number type arrive as floats."""
        self._bindings.bind(values)
        array = self._context.vertex_array(self._program, [], index_buffer=indices)
        for name, column in attributes.items():
            if (attribute := self._program.get(name, None)) is not None:
                layout = f"{column.width}{column.dtype.kind}{column.dtype.itemsize}"
                array.bind(
                    attribute.location, "f", column.buffer, layout, column.offset, column.stride
                )
        array.render(mode, vertices)


class ScreenPass(Drawing):
    """A fragment shader run on every pixel of a framebuffer."""

    def __init__(self, device: Device, fragment: str, **defines: int) -> None:
        super().__init__(device, "render/screen.vert", fragment, **defines)

    def run(self, framebuffer: moderngl.Framebuffer, /, **values: Any) -> None:
        framebuffer.use()
        self.draw(moderngl.TRIANGLES, 3, {}, values)
