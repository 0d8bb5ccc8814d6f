"""The model's measures as the run goes: their latest values, and a plot of one."""

import time

import numpy as np
from imgui_bundle import ImVec2, imgui, implot

from gpusim.viewer.gui import Theme, color, em, tooltip
from gpusim.viewer.player import Player

MOST_SAMPLES = 400  # beyond it, the history is thinned
LEAST_INTERVAL = 0.2  # seconds
TIME_SHARE = 0.1  # the most that measuring may take of the window's time
PLOT_HEIGHT = 7  # font sizes


class Plots:
    def __init__(self, player: Player) -> None:
        self._player, self._start = player, player.starts
        self.steps: list[int] = []
        self._samples: list[dict[str, float]] = []
        self._chosen = ""
        self._due = 0.0
        self._measured: object = None

    def sample(self) -> None:
        """Measure, if it is time to and the run has moved."""
        player, started = self._player, time.perf_counter()
        if player.starts != self._start:
            self._start, self.steps, self._samples, self._due = player.starts, [], [], 0
        moment = player.sim.steps, player.edits
        if started < self._due or moment == self._measured:
            return
        self._measured = moment
        self._samples.append(player.sim.measure())
        self.steps.append(player.sim.steps)
        self._due = started + max((time.perf_counter() - started) / TIME_SHARE, LEAST_INTERVAL)
        if len(self.steps) > MOST_SAMPLES:  # drop the sample that leaves the smallest gap
            crowded = 1 + int(np.subtract(self.steps[2:], self.steps[:-2]).argmin())
            del self.steps[crowded], self._samples[crowded]

    def draw(self, theme: Theme) -> None:
        measures = self._player.sim.preset.model.measures
        if self._chosen not in measures:
            self._chosen = next(iter(measures))
        samples = self._samples if self._start == self._player.starts else []
        if imgui.begin_table("measures", 1 if max(map(len, measures)) > 12 else 2):
            for name, meaning in measures.items():
                imgui.table_next_column()
                if imgui.selectable(name, name == self._chosen)[0]:
                    self._chosen = name
                tooltip(f"{meaning}.")
                _right_aligned(_number(samples[-1][name]) if samples else "")
            imgui.end_table()
        if implot.begin_plot("##plot", ImVec2(-1, em(PLOT_HEIGHT)), _PLOT_FLAGS):
            implot.setup_axes("", "", implot.AxisFlags_.auto_fit, implot.AxisFlags_.auto_fit)
            values = np.array([sample[self._chosen] for sample in samples], float)
            steps = np.array(self.steps[: len(samples)], float)
            line = implot.Spec(line_color=color(theme.accent), line_weight=em(0.12))
            implot.plot_line(self._chosen, steps, values, line)
            dot = implot.Spec(line_color=color(theme.accent), marker_size=em(0.18))
            implot.plot_scatter("##latest", steps[-1:], values[-1:], dot)
            implot.end_plot()


_PLOT_FLAGS = implot.Flags_.canvas_only | implot.Flags_.no_inputs


def _right_aligned(text: str) -> None:
    imgui.same_line()
    room = imgui.get_content_region_avail().x - imgui.calc_text_size(text).x
    imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + max(room, 0))
    imgui.text(text)


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:.3g}"
