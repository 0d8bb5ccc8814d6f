"""From a picture and a look to pixels, for the window, the recorder and `Simulation.render`."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from gpusim.errors import GpusimError
from gpusim.gl.device import Device
from gpusim.gl.drawing import ScreenPass, Target
from gpusim.look import Look
from gpusim.palettes import linear_light, srgb_color
from gpusim.params import whole_number
from gpusim.picture import Frame, Picture
from gpusim.render.camera import Camera
from gpusim.render.glow import Glow
from gpusim.render.marks import Marks
from gpusim.render.trails import Trails

DEFAULT_SIZE = (1280, 720)
LONGEST_SIDE = 16_384  # samples: pixels times `supersample`
MOST_SAMPLES = 2**27
LIGHT_BACKGROUND = 0.3  # mean linear brightness from which marks are ink rather than light
FOLLOW_RATE = 0.05  # share of the way to a followed frame that the camera goes in 1/60 s


def checked_size(size: Any, supersample: int = 1) -> tuple[int, int]:
    if not isinstance(size, tuple | list) or len(size) != 2:
        raise GpusimError(f"a picture's size is (width, height), not {size!r}")
    width, height = (whole_number("a picture's side", side, least=1) for side in size)
    if (
        max(width, height) * supersample > LONGEST_SIDE
        or width * height * supersample**2 > MOST_SAMPLES
    ):
        raise GpusimError(
            f"a picture of {width} x {height} at supersample {supersample} is past the limit of "
            f"{LONGEST_SIDE:,} samples a side and {MOST_SAMPLES:,} in all"
        )
    return width, height


class Renderer:
    """Draws at one size. Use it inside `with device:`.

    A frame is `begin`, a `stamp` after each move, and `image`; or for a window, `expose` and
    `develop`.
    """

    def __init__(self, device: Device, size: tuple[int, int]) -> None:
        self.device, self.size = device, checked_size(size)
        self._marks = Marks(device)
        self._scene: Target | None = None
        self._trails: Trails | None = None
        self._frame: Frame | None = None
        self._view: dict[str, object] = {}
        self._seconds = 0.0
        self._exposure: Callable[..., None] | None = None

    def camera(self, picture: Picture, look: Look) -> Camera:
        """What the picture is seen through now, in the pixels of `size`."""
        return Camera(self._frame or picture.frame, look, self.size, self._seconds)

    def clear(self) -> None:
        """Forget the trails, and where the camera had drifted to."""
        self._trails, self._frame, self._seconds = None, None, 0.0

    def begin(self, picture: Picture, look: Look, frames: float, seconds: float) -> None:
        """Let `frames` of 1/60 s pass: the camera drifts to its place at `seconds`, trails fade."""
        self._seconds = seconds
        self._frame = _eased(self._frame, picture.frame, frames) if look.follow else None
        self._prepare(picture, look)
        if look.fade == 1:
            self._trails = None
        elif self._trails is None:
            self._trails = Trails(self.device, self._samples(look), self._marks)
            self._trails.stamp(picture)
        elif frames and look.fade:
            self._trails.fade((1 - look.fade) ** frames)

    def stamp(self, picture: Picture) -> None:
        if self._trails is not None:
            self._trails.stamp(picture)

    def expose(self, picture: Picture, look: Look) -> None:
        """Gather the picture's light, which `develop` can then show any number of times."""
        context, scene = self.device.context, self._prepare(picture, look)
        scene.framebuffer.use()
        scene.framebuffer.clear()
        context.enable_only(moderngl.BLEND | moderngl.PROGRAM_POINT_SIZE)
        context.blend_equation = moderngl.FUNC_ADD
        context.blend_func = moderngl.ONE, moderngl.ONE
        self._marks.set_gain(1.0)
        for layer in picture.layers:
            self._marks.draw(layer)

        trails = self._trails is not None
        trails_glow = self._trails is not None and self._trails.glowing
        light = {"scene": scene.texture} | (self._trails.bindings if self._trails else {})
        background = linear_light(srgb_color(look.background))
        ink = bool(background.mean() > LIGHT_BACKGROUND)
        glows = look.glow > 0 and not ink
        switches = {"TRAILS": trails, "GLOW": glows, "INK": ink, "SUPERSAMPLE": look.supersample}
        self._exposure = partial(
            ScreenPass(self.device, "render/develop.frag", **switches).run,
            pixels=self.size,
            background=tuple(background.tolist()),
            exposure=look.exposure,
            glow=look.glow,
            halo=self._glow.run(light, trails=trails_glow) if glows else None,
            **light,
        )

    def develop(self, into: moderngl.Framebuffer, dim: float = 1, shift: int = 0) -> None:
        """Show the last exposure, `shift` pixels farther left. At `dim` 0 only background shows."""
        self.device.context.disable(moderngl.BLEND)
        if self._exposure is None:
            into.use()
            into.clear(alpha=1)
        else:
            self._exposure(into, dim=dim, shift=shift)

    def image(self, picture: Picture, look: Look) -> NDArray[np.uint8]:
        """Expose, develop and read back, as (height, width, 3) with the top row first."""
        return self.image_later(picture, look)()

    def image_later(self, picture: Picture, look: Look) -> Callable[[], NDArray[np.uint8]]:
        """Start `image` without waiting for the GPU. The function that it gives waits."""
        from PIL import Image

        self.expose(picture, look)
        self.develop(self._output.framebuffer)
        rgba = self.device.context.buffer(reserve=4 * self.size[0] * self.size[1], dynamic=True)
        self._output.framebuffer.read_into(rgba, components=4)

        def fetch() -> NDArray[np.uint8]:
            with self.device:
                return np.array(
                    Image.frombytes("RGB", self.size, rgba.read(), "raw", "RGBX", 0, -1)
                )

        return fetch

    @cached_property
    def _output(self) -> Target:
        return Target(self.device, self.size, "f1")

    @cached_property
    def _glow(self) -> Glow:
        return Glow(self.device, self.size)

    def _samples(self, look: Look) -> tuple[int, int]:
        width, height = checked_size(self.size, look.supersample)
        return width * look.supersample, height * look.supersample

    def _prepare(self, picture: Picture, look: Look) -> Target:
        samples = self._samples(look)
        if self._scene is None or self._scene.size != samples:
            self._scene, self._trails = Target(self.device, samples), None
        camera = Camera(self._frame or picture.frame, look, samples, self._seconds)
        view = camera.uniforms
        if view != self._view and self._trails is not None:
            self._trails.clear()  # they lie in pixels, so they would be smeared
        self._view = view
        self._marks.prepare(camera, look)
        self.device.context.enable_only(moderngl.PROGRAM_POINT_SIZE)
        return self._scene


def _eased(current: Frame | None, goal: Frame, frames: float) -> Frame:
    if current is None:
        return goal
    now, wanted = (np.array([*frame.center, *frame.half_size]) for frame in (current, goal))
    if np.abs(wanted - now).max() < 1e-3 * min(goal.half_size):
        return current  # come to rest, so that trails can form
    x, y, z, width, height = (wanted + (now - wanted) * (1 - FOLLOW_RATE) ** frames).tolist()
    return replace(goal, center=(x, y, z), half_size=(width, height))
