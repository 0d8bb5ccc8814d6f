"""The window's loop: take requests, play the frames that are due, show the picture."""

import time
from collections.abc import Callable
from functools import partial

from gpusim.errors import GpusimError, NotFiniteError
from gpusim.files.sources import presets
from gpusim.look import FRAME_RATE
from gpusim.viewer import capture
from gpusim.viewer.canvas import Canvas
from gpusim.viewer.inspector import Lens
from gpusim.viewer.keys import BY_NAME
from gpusim.viewer.live import LiveSimulation
from gpusim.viewer.overlay import Overlay
from gpusim.viewer.pace import Pace
from gpusim.viewer.panel import Panel
from gpusim.viewer.player import Player
from gpusim.viewer.pointer import Pointer
from gpusim.viewer.tour import Tour, tour_stops
from gpusim.viewer.window import Window

PATIENCE = 0.1  # seconds of work after which the window attends to its user


class _Abandoned(Exception):
    """Unwinds the work on a run that is no longer wanted."""


class Viewer:
    """The parts of the window, which keys and widgets reach through it."""

    window: Window
    player: Player
    lens: Lens
    panel: Panel
    overlay: Overlay

    def __init__(
        self,
        window: Window,
        first: Callable[..., LiveSimulation],
        backend: str,
        tour: Tour | None = None,
    ) -> None:
        """`first(backend=...)` opens the first run, which only the player may hold on to."""
        sim = first(backend=backend)
        self.window, self.tour = window, tour
        self.presets = presets() if tour is None else tour_stops()
        self.player = Player(sim, backend if window.device.has_compute else "cpu", self._attend)
        self.canvas = Canvas(window.device, self.player, window.pixels)
        self.lens = Lens(self.player)
        self.pointer = Pointer(self.player, self.canvas, self.lens)
        self.panel = Panel(self)
        self.overlay = Overlay(self)
        self.pace = Pace()
        self._place = self._place_of(sim.preset.name)
        self._framed_at = self._attended_at = time.perf_counter()
        self._attending = False
        window.on_key = self._key
        window.device.while_busy = self._attend

    def run(self, *, fullscreen: bool = False) -> None:
        """Until the user quits. A video is closed properly, however that happens."""
        self.window.visible = True
        if fullscreen:
            self.window.toggle_fullscreen()
        try:
            while not self.window.is_closing:
                self.frame()
        finally:
            if self.canvas.recording is not None:
                self.canvas.recording.close()

    def frame(self) -> None:
        player, since = self.player, time.perf_counter() - self._framed_at
        self.window.poll(2 / FRAME_RATE - since if self._still else self.pace.rest(since))
        self._attended_at = now = time.perf_counter()
        seconds, self._framed_at = now - self._framed_at, now
        try:
            with player.desk.reporting(), self.window.device:
                player.desk.serve()
                self._guide(seconds)
                if not (player.failure or self.window.minimized):
                    self._play(seconds)
        except _Abandoned:
            return
        self._present()

    def press(self, name: str) -> None:
        key = BY_NAME[name]
        self.player.desk.ask(partial(key.action, self), anytime=key.anytime)

    def open(self, name: str) -> None:
        self._place = self._place_of(name)  # first, so that one too large can be stepped over
        if self.tour is not None:
            self.tour.arrive()
        self.player.open(name)

    def turn(self, by: int) -> None:
        self.open(self.presets[(self._place + by) % len(self.presets)])

    def step_once(self) -> None:
        self.player.paused = True
        self.canvas.advance(1, steps=1)

    def save(self, suffix: str) -> None:
        path = capture.new_path(self.player.sim, suffix)
        self.player.sim.save(path)
        self.player.desk.tell(f"Saved {path}")

    def save_picture(self) -> None:
        path = capture.save_picture(self.canvas.renderer, self.player.sim)
        self.player.desk.tell(f"Saved {path}")

    def toggle_video(self) -> None:
        recording, self.canvas.recording = self.canvas.recording, None
        if recording is None:
            self.canvas.recording = capture.Recording(self.canvas.renderer, self.player.sim)
            self.player.desk.tell(f"Recording {self.canvas.recording.path}; V stops")
        else:
            recording.close()
            self.player.desk.tell(f"Saved {recording.path}, {recording.frames:,} frames")

    @property
    def _still(self) -> bool:
        return self.player.paused or bool(self.player.failure) or self.window.minimized

    @property
    def _dim(self) -> float:
        return 1.0 if self.tour is None else self.tour.dim

    def _place_of(self, name: str) -> int:
        return self.presets.index(name) if name in self.presets else 0

    def _key(self, name: str, repeated: bool) -> None:
        if name not in BY_NAME or self.overlay.typing:
            return
        if not repeated or (BY_NAME[name].repeats and not self.player.desk.waiting):
            self.press(name)

    def _guide(self, seconds: float) -> None:
        if self.tour is not None:
            held = self.player.paused or self.panel.open or self.lens.active
            ended = bool(self.player.failure) or self.player.sim.finished
            self.tour.tick(seconds, held=held, ended=ended)
            if self.tour.over:
                self.turn(1)

    def _play(self, seconds: float) -> None:
        player, canvas, started = self.player, self.canvas, time.perf_counter()
        canvas.resize(self.window.pixels)
        # A start is shown before its first step, which may be slow.
        frames = 0 if player.paused or canvas.behind else self.pace.frames_due(seconds)
        try:
            canvas.advance(frames)
            if frames:
                self.pace.played(frames, time.perf_counter() - started)
            self.lens.update(canvas.camera, seconds)
            canvas.draw(self._dim)
            if self.panel.open and self.panel.plotting:
                self.panel.plots.sample()
        except NotFiniteError as error:
            player.failure = str(error)
        except GpusimError:
            player.paused = True  # or it would fail again on every frame
            raise

    def _present(self) -> None:
        player = self.player
        title = f"{player.sim.preset.name}{' (paused)' * player.paused} - gpusim"
        if title != self.window.title:
            self.window.title = title
        with player.desk.reporting(), self.window.device:
            self.overlay.draw()
        self.window.swap_buffers()

    def _attend(self) -> bool:
        """Keep the window alive inside slow work. True if the user waits for that work to end."""
        if self._attending or time.perf_counter() - self._attended_at < PATIENCE:
            return False
        self._attending, sim = True, self.player.sim
        try:
            self.window.poll()
            self.player.desk.serve(mid_step=True)
            if self.window.is_closing or self.player.sim is not sim:
                raise _Abandoned
            self._present()
        finally:
            self._attending, self._attended_at = False, time.perf_counter()
        return self.canvas.recording is None and (self.player.paused or self.player.desk.waiting)
