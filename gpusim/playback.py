"""Time as pictures see it: frames of 1/60 s become steps, trail stamps and camera drift."""

from collections.abc import Sequence

from gpusim.look import FRAME_RATE
from gpusim.picture import Picture, Points
from gpusim.render.renderer import Renderer
from gpusim.simulation import Simulation

FEW_BODIES = 256
STAMPS_PER_FRAME = 3  # for the streaks of few bodies, which may round a planet within a frame


class Playback:
    """Advances a simulation for the window and the recorder alike."""

    def __init__(self, sim: Simulation) -> None:
        self.sim = sim
        self.seconds = 0.0
        self._owed = 0.0  # the fraction of a step that earlier frames left over

    def advance(
        self, frames: float, renderers: Sequence[Renderer], steps: int | None = None
    ) -> None:
        """Let `frames` pass, taking the look's number of steps unless `steps` is given.

        Call it inside `with device:`, before drawing. While paused, call it with 0.
        """
        if steps is None:
            self._owed += frames * self.sim.look.steps_per_frame
            steps = int(self._owed + 1e-9)
            self._owed -= steps
        self.seconds += frames / FRAME_RATE
        picture = self.sim.picture()
        for renderer in renderers:
            renderer.begin(picture, self.sim.look, frames, self.seconds)

        finely = self.sim.look.fade < 1 and _has_few_streaks(picture)
        stamps = min(steps, max(round(STAMPS_PER_FRAME * frames), 1) if finely else 1)
        for stamp in range(stamps):
            self.sim.step(steps * (stamp + 1) // stamps - steps * stamp // stamps)
            picture = self.sim.picture()
            for renderer in renderers:
                renderer.stamp(picture)


def _has_few_streaks(picture: Picture) -> bool:
    return any(
        isinstance(layer, Points) and layer.streak is not None and len(layer.position) <= FEW_BODIES
        for layer in picture.layers
    )
