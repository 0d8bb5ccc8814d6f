"""Compute shaders, and the one place that dispatches them."""

from typing import Any

from gpusim.gl.bindings import Bindings
from gpusim.gl.device import Device
from gpusim.gl.source import shader_source

GROUP_SIZE = 256
MOST_GROUPS = 65_535  # along one axis; a larger dispatch silently does nothing
MOST_STORAGE_BLOCKS = 8  # all that OpenGL 4.3 promises


class Kernel:
    """`shaders/<name>.comp`, compiled once per device and set of `defines`.

    `SOFTWARE` is always defined, as 0 or 1, and `GROUP_SIZE` may be overridden.
    """

    def __init__(self, device: Device, name: str, **defines: int | float | str) -> None:
        defines = {"GROUP_SIZE": GROUP_SIZE, "SOFTWARE": device.software} | defines
        key = (name, *sorted(defines.items()))
        if key not in device.programs:
            program = device.context.compute_shader(shader_source(f"{name}.comp", defines))
            bindings = Bindings(device, program)
            assert bindings.storage_block_count <= MOST_STORAGE_BLOCKS, name
            device.programs[key] = program, bindings
        self._program, self._bindings = device.programs[key]
        self._barrier = device.context.memory_barrier
        self.group_size = int(defines["GROUP_SIZE"])

    def run(self, thread_count: int, /, **values: Any) -> None:
        """Run that many threads (see `lib/thread.glsl`). Later passes see all that they write."""
        if thread_count == 0:
            return
        values["thread_count"] = thread_count
        self._bindings.bind(values)
        groups = -(-thread_count // self.group_size)
        rows = -(-groups // MOST_GROUPS)
        self._program.run(-(-groups // rows), rows)
        self._barrier()
