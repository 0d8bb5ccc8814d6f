"""How a run shows itself in a notebook: its picture beside its parameters."""

import base64
import io
from collections.abc import Callable
from html import escape

import numpy as np
from numpy.typing import NDArray

from gpusim.errors import GpusimError
from gpusim.files.preset import Preset
from gpusim.files.table import plain_text

PICTURE_SIZE = 640, 360
NO_MATH = "tex2jax_ignore mathjax_ignore"  # or Jupyter typesets what stands between dollar signs


def notebook_html(
    preset: Preset, steps: int, render: Callable[[tuple[int, int]], NDArray[np.uint8]]
) -> str:
    """Where no picture can be drawn, the reason stands in its place."""
    title = escape(preset.title or preset.name)
    try:
        picture = f'<img alt="{title}" src="data:image/png;base64,{_png(render(PICTURE_SIZE))}">'
    except GpusimError as reason:
        picture = f"<p><em>No picture: {escape(str(reason))}</em></p>"
    rows = "".join(
        f'<tr title="{escape(declared.help)}"><th>{name}</th>'
        f"<td>{escape(plain_text(getattr(preset.params, name)))}</td>"
        f'<td style="text-align: left">{escape(declared.unit)}</td></tr>'
        for name, declared in preset.params.declared().items()
    )
    return (
        f'<div class="{NO_MATH}">'
        f"<p><strong>{title}</strong> ({preset.model.name}, seed {preset.seed}, step {steps:,})"
        f"<br>{escape(preset.description)}</p>"
        '<div style="display: flex; flex-wrap: wrap; gap: 1em; align-items: flex-start">'
        f"{picture}<table>{rows}</table></div></div>"
    )


def _png(pixels: NDArray[np.uint8]) -> str:
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "png")
    return base64.b64encode(file.getvalue()).decode()
