"""A strip of small logarithmic charts with captions under it, as pixels for a window or a video."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from gpusim.render.theme import Theme

SUPERSAMPLE = 2  # Pillow doesn't smooth lines
LINES_OF_TEXT = 10.5  # that the strip's height holds
MAX_DECADES, MAX_TICKS = 16, 4


class Chart(NamedTuple):
    title: str
    values: Mapping[int, float]  # by step; 0 lies on the lower edge, and infinity on the upper
    limit: tuple[float, str] | None = None  # a level to stay under, and its name


def strip(
    size: tuple[int, int],
    charts: Sequence[Chart],
    steps: range,
    captions: Sequence[str],
    theme: Theme,
) -> NDArray[np.uint8]:
    """Draw a strip of charts as (height, width, 3). The captions share the width evenly."""
    width, height = (side * SUPERSAMPLE for side in size)
    em = max(min(height / LINES_OF_TEXT, width / 70), 1)
    image = Image.new("RGB", (width, height), theme.card)
    draw = ImageDraw.Draw(image)
    for place, caption in enumerate(captions):
        middle = (place + 0.5) * width / len(captions), height - em
        draw.text(middle, caption[:80], theme.text, _font(1.15 * em), anchor="mm")
    for place, chart in enumerate(charts):
        left, right = (at * width / len(charts) for at in (place, place + 1))
        box = left + 4 * em, 2 * em, right - 1.2 * em, height - 3.3 * em
        if box[0] < box[2] and box[1] < box[3]:
            _draw_chart(draw, box, chart, steps, em, theme)
    return np.asarray(image.reduce(SUPERSAMPLE))


def _draw_chart(
    draw: ImageDraw.ImageDraw,
    box: tuple[float, float, float, float],
    chart: Chart,
    steps: range,
    em: float,
    theme: Theme,
) -> None:
    (left, top, right, bottom), font, small = box, _font(em), _font(0.85 * em)
    shown = sorted(item for item in chart.values.items() if item[0] in steps)
    at, values = np.array(shown, float).reshape(-1, 2).T
    low, high, stride = _decades([*values, *(chart.limit or ())[:1]])

    def y_of(value: NDArray[np.float64] | float) -> NDArray[np.float64]:
        decade = np.log10(np.clip(value, 10.0**low, 10.0**high))
        return bottom + (top - bottom) * (decade - low) / (high - low)

    draw.rectangle(box, theme.chart)
    for decade in range(low, high + 1, stride):
        y = float(y_of(10.0**decade))
        label = f"{10.0**decade:g}" if -3 <= decade <= 3 else f"1e{decade}"
        draw.line((left, y, right, y), theme.card, max(round(em / 12), 1))
        draw.text((left - 0.4 * em, y), label, theme.faint, small, anchor="rm")
    draw.text((left, bottom + 0.2 * em), f"step {steps[0]:,}", theme.faint, small)
    draw.text((right, bottom + 0.2 * em), f"{steps[-1]:,}", theme.faint, small, anchor="ra")
    draw.text((left, top - 0.5 * em), chart.title, theme.text, font, anchor="ls")
    tint, thickness = theme.accent, max(round(em / 7), 1)
    if chart.limit is not None:
        level, name = chart.limit
        y, tint = float(y_of(level)), theme.alarm if (values > level).any() else tint
        draw.line((left, y, right, y), theme.alarm, thickness)
        draw.text((right - 0.3 * em, y + 0.1 * em), name, theme.alarm, small, anchor="ra")
    if shown:
        x = left + (right - left) * (at - steps[0]) / max(len(steps) - 1, 1)
        points = np.column_stack([x, y_of(values)])
        draw.line(points.ravel().tolist(), tint, thickness)
        draw.circle(tuple(points[-1]), 0.25 * em, tint)
        draw.text((right, top - 0.5 * em), f"{values[-1]:.3g}", tint, font, anchor="rs")


def _decades(values: Sequence[float]) -> tuple[int, int, int]:
    """The powers of ten at an axis's two ends, and from one tick to the next."""
    logs = [math.log10(value) for value in values if 0 < value < math.inf] or [0.0]
    high = math.floor(max(logs)) + 1
    span = min(max(high - math.floor(min(logs)), 2), MAX_DECADES)
    stride = math.ceil(span / MAX_TICKS)
    return high - stride * math.ceil(span / stride), high, stride


@lru_cache(maxsize=8)
def _font(size: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(max(round(size), 1))
