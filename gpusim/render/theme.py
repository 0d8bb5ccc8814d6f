"""The colors of controls and charts, beside a dark picture or a light one."""

from typing import NamedTuple

from gpusim.model.look import Look


class Theme(NamedTuple):
    text: str
    faint: str
    card: str
    field: str
    chart: str  # behind a twin's curves
    accent: str
    second: str  # with the accent, a pair that color-blind eyes tell apart
    alarm: str


DARK = Theme("#e8edf5", "#8d9ab0", "#10151f", "#212a3a", "#19202d", "#4cc2ff", "#ffb03b", "#ff7a85")
LIGHT = Theme(
    "#171c26", "#586377", "#f1f3f7", "#dbe0e9", "#e4e8ef", "#0072b2", "#d55e00", "#b3202f"
)


def theme_for(look: Look) -> Theme:
    return LIGHT if look.is_light else DARK
