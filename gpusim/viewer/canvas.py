"""The run's picture, which can be shown again while a step is under way."""

from gpusim.errors import GpusimError
from gpusim.gl.device import Device
from gpusim.picture import Picture
from gpusim.render.camera import Camera
from gpusim.render.renderer import Renderer
from gpusim.viewer.capture import Recording
from gpusim.viewer.player import Player


class Canvas:
    def __init__(self, device: Device, player: Player, size: tuple[int, int]) -> None:
        self._device, self._player = device, player
        self.renderer = Renderer(device, size)
        self.recording: Recording | None = None
        self.picture: Picture = player.sim.picture()  # the last one drawn: only its sizes hold
        self.shift = 0  # pixels by which the window shows it farther left, beside the panel
        self._start, self._dim = 0, 1.0
        self._drawn: object = None

    @property
    def camera(self) -> Camera:
        return self.renderer.camera(self.picture, self._player.sim.look)

    @property
    def behind(self) -> bool:
        """Whether the run has started anew since the last frame."""
        return self._start != self._player.starts

    def resize(self, size: tuple[int, int]) -> None:
        """A recording keeps the renderer that it began with, and so its size and its trails."""
        if size != self.renderer.size:
            self.renderer = Renderer(self._device, size)

    def advance(self, frames: int, steps: int | None = None) -> None:
        """Let frames pass. A recording gets each of them, however slow that makes the window."""
        playback, recording, renderers = self._player.playback, self.recording, [self.renderer]
        if recording is not None and recording.renderer is not self.renderer:
            renderers.append(recording.renderer)
        if self.behind:
            self._start = self._player.starts
            for renderer in renderers:
                renderer.clear()
        if recording is None or not frames:
            playback.advance(frames, renderers, steps)
            return
        for _ in range(frames):
            playback.advance(1, renderers, steps)
            try:
                recording.add_frame(playback.sim)
            except GpusimError:  # the disk is full, say: the video ends, and the run needn't
                self.recording = None
                recording.close()
                raise

    def draw(self, dim: float) -> None:
        """Bring the picture up to date, unless it is."""
        player, self._dim = self._player, dim
        contents = self.renderer, player.edits, player.playback.seconds
        if contents != self._drawn:
            self._drawn, self.picture = contents, player.sim.picture()
            self.renderer.expose(self.picture, player.sim.look)

    def show(self, size: tuple[int, int]) -> None:
        """Put the picture in the window, which is then the framebuffer in use."""
        context = self._device.context
        context.screen.viewport = (0, 0, *size)
        self.renderer.develop(context.screen, self._dim, self.shift)
