"""How a run is shown. Nothing in a look changes the run."""

from typing import Self

from pydantic import model_validator

from gpusim.errors import GpusimError
from gpusim.palettes import srgb_color, srgb_palette
from gpusim.params import Params, param

FRAME_RATE = 60  # frames a second, in which `fade` and `steps_per_frame` are counted


class Look(Params):
    palette: str = param("abyss", "A palette's name, or colors separated by commas")
    color_by: str = param("", "What picks a place on the palette; each model has its own choices")
    background: str = param("#04060d", "A color; on a light one, particles are ink and don't glow")
    size: float = param(1.0, "Diameter of a particle", 1e-9, 1e9, unit="units", slider=(0.1, 10))
    fade: float = param(1.0, "Share of a trail lost per frame: 0 keeps it, 1 leaves none", 0, 1)
    glow: float = param(0.5, "Strength of the halo around bright things", 0, 10, slider=(0, 3))
    exposure: float = param(1.0, "Brightness", 0, 1000, slider=(0.1, 4))
    links: float = param(0.0, "Opacity of the lines that connect a few bodies", 0, 1)
    supersample: int = param(1, "Samples per pixel, along each axis", 1, 4)
    steps_per_frame: float = param(1.0, "Steps in 1/60 s", 0.001, 10_000, slider=(0.05, 200))
    center: tuple[float, ...] | None = param(
        None, "The point that the camera looks at; unset, the middle of the world", -1e12, 1e12
    )
    zoom: float = param(1.0, "Magnification: 1 fits the world", 1e-4, 1e5, slider=(0.25, 20))
    yaw: float = param(0.0, "Turn about the z axis", -360, 360, unit="degrees", slider=(-180, 180))
    pitch: float = param(0.0, "Tilt: 0 looks down the z axis", -180, 180, unit="degrees")
    spin: float = param(0.0, "Drift of the yaw", -360, 360, unit="degrees/s", slider=(-20, 20))
    follow: bool = param(False, "Keep what grows or drifts in view")

    @model_validator(mode="after")
    def _check(self) -> Self:
        srgb_palette(self.palette)
        srgb_color(self.background)
        if self.center is not None and len(self.center) not in (2, 3):
            raise GpusimError(f"center = {list(self.center)}: it should have 2 or 3 coordinates")
        return self
