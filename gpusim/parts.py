"""What a rule needs beyond `Param` and `Table`: descriptions, and its own picture and tools."""

from gpusim.model.edits import Add, Erase, Push
from gpusim.model.interaction import Circle, Inspection, Label, Line
from gpusim.model.picture import Filter, Links, Points, Scale, Shade, Streak, by_class
from gpusim.model.point_masses import arrow_time, cycling, erase_nearest, motion_arrows
from gpusim.rules.arguments import require
from gpusim.rules.declaring import (
    Crowding,
    Fixed,
    Measure,
    PerCell,
    PerParticle,
    brush,
    check,
    coarse,
    inspector,
    picture,
    tally,
)
from gpusim.rules.values import toward

__all__ = [
    "Add", "Circle", "Crowding", "Erase", "Filter", "Fixed", "Inspection", "Label", "Line",
    "Links", "Measure", "PerCell", "PerParticle", "Points", "Push", "Scale", "Shade", "Streak",
    "arrow_time", "brush", "by_class", "check", "coarse", "cycling", "erase_nearest",
    "inspector", "motion_arrows", "picture", "require", "tally", "toward",
]  # fmt: skip
