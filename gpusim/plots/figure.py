"""What all figures share: their style, titles that stay text, and saving."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure, FigureBase

from gpusim.files.output import atomic_write

INK = "#1f5fbf"
ACCENT = "#d1495b"
DOTS_PER_INCH = 130
LONGEST_TITLE = 90  # characters
STYLE: dict[Any, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "legend.fontsize": "small",
    "legend.frameon": False,
    "svg.fonttype": "none",  # keeps text editable
    "text.usetex": False,
}


@contextmanager
def saved_figure(
    path: Path, inches: tuple[float, float], creator: str = "gpusim"
) -> Iterator[Figure]:
    """A figure to draw on, which is written when the block ends. It needs no display."""
    with rc_context(STYLE):
        figure = Figure(inches, DOTS_PER_INCH, layout="constrained")
        yield figure
        with atomic_write(path) as file:
            figure.savefig(file, format=path.suffix[1:].lower(), metadata={"Creator": creator})


def add_title(figure: FigureBase, title: str, details: str) -> None:
    """The title may be a user's, so dollar signs in it are never read as mathematics."""
    printable = "".join(letter if letter.isprintable() else " " for letter in title)
    heading = textwrap.shorten(printable, LONGEST_TITLE, placeholder="...")
    figure.suptitle(f"{heading}\n{details}", parse_math=False, wrap=False)
