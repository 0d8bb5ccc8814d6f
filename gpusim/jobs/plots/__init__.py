"""Figures. The modules in here import matplotlib, so `check_plot` comes before them."""

from pathlib import Path

from gpusim.files.output import check_output
from gpusim.model.installation import require_extra

PLOTS = (".png", ".svg", ".pdf")


def check_plot(path: Path, *, overwrite: bool) -> None:
    """Refuse, before any work is done, a figure that could not or may not be written."""
    require_extra("plot", "--plot")
    check_output(path, PLOTS, overwrite=overwrite)
