"""A GLFW window with an OpenGL context, and the keys typed into it."""

import ctypes
from collections.abc import Callable
from typing import Any

import glfw
import moderngl

from gpusim.errors import GpusimError
from gpusim.gl.context import INSTALL_ADVICE, adopt_window
from gpusim.render.renderer import DEFAULT_SIZE

LEAST_SIDE = 64  # pixels
# Other keys go by the character that they type, so that + and - are right on every layout.
NAMED_KEYS = {
    glfw.KEY_LEFT: "Left",
    glfw.KEY_RIGHT: "Right",
    glfw.KEY_PAGE_UP: "PageUp",
    glfw.KEY_PAGE_DOWN: "PageDown",
    glfw.KEY_SPACE: "Space",
    glfw.KEY_TAB: "Tab",
    glfw.KEY_ESCAPE: "Esc",
    glfw.KEY_F1: "F1",
    glfw.KEY_F11: "F11",
}


class NoDisplayError(GpusimError):
    """There is nowhere to open a window."""


class Window:
    """Hidden until `show`. Its context becomes the device of every later simulation."""

    def __init__(self, size: tuple[int, int] | None, monitor: int | None) -> None:
        glfw.ERROR_REPORTING = "ignore"  # results tell of failures, and Wayland declines much
        if not glfw.init():
            raise NoDisplayError("there is no display to open a window on")
        self.handle = _create(size or DEFAULT_SIZE, scaled=size is None)
        glfw.set_window_size_limits(self.handle, *[LEAST_SIDE] * 2, *[glfw.DONT_CARE] * 2)
        if monitor is not None:
            self._center_on(monitor)
        glfw.make_context_current(self.handle)
        moderngl.init_context(_Loader())
        self.device = adopt_window(moderngl.get_context())
        glfw.swap_interval(1)

        self.on_key: Callable[[str, bool], None] = lambda key, repeated: None
        self._last_key, self._repeated = glfw.KEY_UNKNOWN, False
        self._windowed = (0, 0, *DEFAULT_SIZE)
        self._title = ""
        glfw.set_key_callback(self.handle, self._key)
        glfw.set_char_callback(self.handle, self._character)

    @property
    def address(self) -> int:
        return ctypes.cast(self.handle, ctypes.c_void_p).value or 0

    @property
    def pixels(self) -> tuple[int, int]:
        """The framebuffer's size: twice the window's on a dense display, and never tiny."""
        width, height = glfw.get_framebuffer_size(self.handle)
        return max(width, LEAST_SIDE), max(height, LEAST_SIDE)

    @property
    def minimized(self) -> bool:
        return bool(glfw.get_window_attrib(self.handle, glfw.ICONIFIED))

    @property
    def closing(self) -> bool:
        return bool(glfw.window_should_close(self.handle))

    @property
    def fullscreen(self) -> bool:
        return bool(glfw.get_window_monitor(self.handle))

    def toggle_fullscreen(self) -> None:
        """Fill the monitor that the window is on, or return to where it was."""
        if self.fullscreen:
            glfw.set_window_monitor(self.handle, None, *self._windowed, glfw.DONT_CARE)
        else:
            self._windowed = (*glfw.get_window_pos(self.handle), *glfw.get_window_size(self.handle))
            monitor = max(glfw.get_monitors(), key=self._holds_center)
            mode = glfw.get_video_mode(monitor)
            glfw.set_window_monitor(self.handle, monitor, 0, 0, *mode.size, mode.refresh_rate)
        glfw.swap_interval(1)

    def set_title(self, title: str) -> None:
        if title != self._title:
            self._title = title
            glfw.set_window_title(self.handle, title)

    def show(self) -> None:
        glfw.show_window(self.handle)

    def poll(self, patience: float = 0) -> None:
        """Take in events, waiting up to `patience` seconds for the first."""
        if patience > 0:
            glfw.wait_events_timeout(patience)
        else:
            glfw.poll_events()

    def swap(self) -> None:
        glfw.swap_buffers(self.handle)

    def quit(self) -> None:
        glfw.set_window_should_close(self.handle, True)

    def close(self) -> None:
        glfw.terminate()

    def _center_on(self, index: int) -> None:
        monitors = glfw.get_monitors()
        if index not in range(len(monitors)):
            names = (glfw.get_monitor_name(monitor).decode() for monitor in monitors)
            listed = "; ".join(f"{number}: {name}" for number, name in enumerate(names))
            raise GpusimError(f"there is no monitor {index}; this machine has {listed}")
        x, y, room_x, room_y = glfw.get_monitor_workarea(monitors[index])
        width, height = glfw.get_window_size(self.handle)
        glfw.set_window_pos(self.handle, x + (room_x - width) // 2, y + (room_y - height) // 2)

    def _holds_center(self, monitor: Any) -> bool:
        x, y, width, height = self._windowed
        (left, top), size = glfw.get_monitor_pos(monitor), glfw.get_video_mode(monitor).size
        return 0 <= x + width / 2 - left < size.width and 0 <= y + height / 2 - top < size.height

    def _key(self, _: Any, key: int, scancode: int, action: int, modifiers: int) -> None:
        if action != glfw.RELEASE:
            self._last_key, self._repeated = key, action == glfw.REPEAT
            if key in NAMED_KEYS:
                self.on_key(NAMED_KEYS[key], self._repeated)

    def _character(self, _: Any, code: int) -> None:
        if code > 127 and self._last_key > 0:
            code = self._last_key  # in another alphabet, the Latin letter on the same key
        self.on_key(chr(code).upper(), self._repeated)


class _Loader:
    """Gives moderngl its functions through GLFW, which knows GLX from EGL, WGL and Cocoa."""

    def load_opengl_function(self, name: str) -> int:
        return glfw.get_proc_address(name) or 0


def _create(size: tuple[int, int], *, scaled: bool) -> Any:
    hints = {
        glfw.OPENGL_PROFILE: glfw.OPENGL_CORE_PROFILE,
        glfw.OPENGL_FORWARD_COMPAT: True,
        glfw.VISIBLE: False,
        glfw.AUTO_ICONIFY: False,  # a projector goes on while its laptop does something else
        glfw.SCALE_TO_MONITOR: scaled,
        glfw.DEPTH_BITS: 0,
        glfw.STENCIL_BITS: 0,
        glfw.CONTEXT_VERSION_MINOR: 3,
    }
    for major in (4, 3):
        for hint, value in (hints | {glfw.CONTEXT_VERSION_MAJOR: major}).items():
            glfw.window_hint(hint, value)
        if handle := glfw.create_window(*size, "gpusim", None, None):
            return handle
    raise GpusimError(f"the display offers no OpenGL 3.3; {INSTALL_ADVICE}")
