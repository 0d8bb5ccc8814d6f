"""How a run is shown. Nothing in a look changes the run."""

from functools import lru_cache
from typing import Literal, Self

from pydantic import model_validator

from gpusim.core.errors import GpusimError
from gpusim.core.palettes import TRANSPARENT, linear_light, srgb_color, srgb_palette
from gpusim.core.params import Params, param

LIGHT_BACKGROUND = 0.3  # mean linear brightness
FRAME_RATE = 60  # frames a second, in which `fade` and `steps_per_frame` are counted
MAX_STEPS_PER_FRAME = 10_000
CAMERA = ("center", "zoom", "yaw", "pitch", "spin", "follow")
# These do something only in a model that lists them in its `aids`.
AIDS = (
    "labels",
    "velocity_arrows",
    "force_arrows",
    "center_of_mass",
    "view_from",
    "grid",
    "readout",
)


class Look(Params):
    palette: str = param("abyss", "A palette's name, or colors separated by commas")
    color_by: str = param("", "What picks a place on the palette; each model has its own choices")
    background: str = param(
        "#04060d", "A color, or transparent; on a light one, particles are ink and don't glow"
    )
    size: float = param(1.0, "Diameter of a particle", 1e-9, 1e9, unit="units", slider=(0.1, 10))
    fade: float = param(1.0, "Share of a trail lost per frame: 0 keeps it, 1 leaves none", 0, 1)
    glow: float = param(
        0.5,
        "Strength of the halo around bright things",
        0,
        10,
        slider=(0, 3),
        only_if=lambda p: not p.is_light,
    )
    exposure: float = param(1.0, "Brightness", 0, 1000, slider=(0.1, 4))
    links: float = param(0.0, "Opacity of the lines that connect a few bodies", 0, 1)
    supersample: int = param(1, "Samples per pixel, along each axis", 1, 4)
    steps_per_frame: float = param(
        1.0, "Steps in 1/60 s", 0.001, MAX_STEPS_PER_FRAME, slider=(0.05, 200)
    )
    center: tuple[float, ...] | None = param(
        None, "The point that the camera looks at; unset, the middle of the world", -1e12, 1e12
    )
    zoom: float = param(1.0, "Magnification: 1 fits the world", 1e-4, 1e5, slider=(0.25, 20))
    min_aspect: float = param(
        0.0, "A picture with less width over height zooms out to show as much", 0, 10, slider=(0, 3)
    )
    yaw: float = param(0.0, "Turn about the z axis", -360, 360, unit="degrees", slider=(-180, 180))
    pitch: float = param(0.0, "Tilt: 0 looks down the z axis", -180, 180, unit="degrees")
    spin: float = param(0.0, "Drift of the yaw", -360, 360, unit="degrees/s", slider=(-20, 20))
    follow: bool = param(False, "Keep what grows or drifts in view")
    color_range: tuple[float, ...] | None = param(
        None, "The values at the two ends of the palette; unset, the model's own", -1e36, 1e36
    )
    marks: Literal["discs", "spheres", "arrows"] = param(
        "discs", "Flat light; lit balls that hide and shade each other; or darts along the heading"
    )
    depth_of_field: float = param(
        0.0, "Blur of what is nearer or farther than the center", 0, 10, slider=(0, 3)
    )
    membrane: float = param(0.0, "Opacity of a shaded surface around dense groups", 0, 1)
    membrane_radius: float = param(
        3.0,
        "How far a particle counts toward that density",
        0.5,
        50,
        unit="diameters",
        slider=(1, 10),
        only_if=lambda p: p.membrane > 0,
    )
    membrane_level: float = param(
        2.0,
        "The density at that surface, against an even spread",
        0,
        1000,
        slider=(0.5, 10),
        only_if=lambda p: p.membrane > 0,
    )
    shutter: float = param(0.0, "Motion blur: the share of a frame that its picture gathers", 0, 1)
    tile: bool = param(False, "Repeat a flat world whose edges wrap, to fill the picture")
    curve: float = param(0.0, "Opacity of the exact curve under a choreography", 0, 1)
    labels: bool = param(True, "Show the bodies' names in the window")
    velocity_arrows: float = param(
        0.0, "Length of the window's arrows of velocity; 0 is off", 0, 1e6, slider=(0, 5)
    )
    force_arrows: float = param(
        0.0, "Length of the window's arrows of force; 0 is off", 0, 1e6, slider=(0, 5)
    )
    center_of_mass: bool = param(False, "Mark the center of mass in the window")
    view_from: str = param(
        "", "A body's name or id, or center of mass, that is held at the origin", private=True
    )
    grid: float = param(0.5, "Strength of the lines between cells, which show from near", 0, 1)
    readout: bool = param(True, "Show the time, or the generation and population, in the window")

    @property
    def transparent(self) -> bool:
        return self.background.lower() == TRANSPARENT

    @property
    def background_color(self) -> tuple[float, float, float]:
        """In sRGB. A transparent picture is drawn as on black."""
        return (0, 0, 0) if self.transparent else srgb_color(self.background)

    @property
    def is_light(self) -> bool:
        """Whether the background is so bright that marks are ink rather than light."""
        return _is_light(self.background_color)

    @model_validator(mode="after")
    def _check(self) -> Self:
        srgb_palette(self.palette)
        _ = self.background_color
        if self.center is not None and len(self.center) not in (2, 3):
            raise GpusimError(f"center = {list(self.center)}: it should have 2 or 3 coordinates")
        if self.color_range is not None and len(self.color_range) != 2:
            raise GpusimError(f"color_range = {list(self.color_range)}: it should be two numbers")
        return self


@lru_cache(maxsize=16)  # every layer of every picture asks
def _is_light(color: tuple[float, float, float]) -> bool:
    return bool(linear_light(color).mean() > LIGHT_BACKGROUND)
