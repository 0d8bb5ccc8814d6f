"""One OpenGL context, with the programs compiled for it."""

import threading
from collections.abc import Callable
from typing import Any, Self

import moderngl

from gpusim.errors import RunError
from gpusim.gl.raw import RawFunctions

SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render")


class Device:
    """All GL calls happen inside `with device:`, which nests and may be used from any thread.

    GL objects are freed when Python drops them, at the end of the outermost such block.
    """

    def __init__(self, context: moderngl.Context, *, headless: bool) -> None:
        context.gc_mode = "context_gc"
        self.context = context
        self.limits: dict[str, Any] = context.info
        self.name: str = self.limits["GL_RENDERER"]
        self.version: str = self.limits["GL_VERSION"]
        self.has_compute: bool = context.version_code >= 430
        self.software = any(word in self.name.lower() for word in SOFTWARE_RENDERERS)
        self.raw = RawFunctions(context)
        self.programs: dict[object, Any] = {}
        self.while_busy: Callable[[], object] = lambda: None  # the window polls its keys here
        self._headless = headless
        self._lock = threading.RLock()
        self._depth = 0

    def __enter__(self) -> Self:
        self._lock.acquire()
        self._depth += 1
        if self._depth == 1 and self._headless:
            self.context.__enter__()
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if self._depth == 1:
                self.context.gc()
                if failure is None:
                    self.check()
                else:
                    self.context.clear_errors()
        finally:
            self._depth -= 1
            if self._depth == 0 and self._headless:
                self.context.__exit__(None, None, None)
            self._lock.release()

    def check(self) -> None:
        """OpenGL never raises: it leaves an error to be asked for."""
        error = self.context.error
        if error == "GL_OUT_OF_MEMORY":
            raise RunError(f"{self.name} is out of memory; lower the count or the picture's size")
        if error != "GL_NO_ERROR":
            raise RunError(f"{self.name} reported {error}")

    def breathe(self) -> None:
        """End a submission between the slices of long work, before a driver's watchdog does."""
        self.context.finish()
        self.while_busy()
