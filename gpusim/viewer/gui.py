"""Dear ImGui on the window: its frames, fonts, colors and scale."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import imgui_bundle
from imgui_bundle import ImVec2, ImVec4, imgui, implot

from gpusim.palettes import srgb_color
from gpusim.viewer.window import Window

FONTS = Path(imgui_bundle.__file__).parent / "assets" / "fonts" / "Roboto"
FONT_SIZE = 16  # pixels, in a window of 1024 x 768
MARGIN = 0.75  # font sizes, from the window's edge to a card


class Theme(NamedTuple):
    text: str
    faint: str
    card: str
    field: str
    accent: str
    second: str  # with the accent, a pair that color-blind eyes tell apart
    alarm: str


DARK = Theme("#e8edf5", "#8d9ab0", "#10151f", "#212a3a", "#4cc2ff", "#ffb03b", "#ff7a85")
LIGHT = Theme("#171c26", "#586377", "#f1f3f7", "#dbe0e9", "#0072b2", "#d55e00", "#b3202f")


class Gui:
    def __init__(self, window: Window) -> None:
        imgui.create_context()
        implot.create_context()
        io = imgui.get_io()
        io.set_ini_filename(None)
        for weight in ("Regular", "Bold"):
            io.fonts.add_font_from_file_ttf(str(FONTS / f"Roboto-{weight}.ttf"), FONT_SIZE)
        imgui.backends.glfw_init_for_opengl(window.address, True)
        imgui.backends.opengl3_init("#version 330")
        self._style: tuple[Theme, float] | None = None

    @contextmanager
    def frame(self, theme: Theme) -> Iterator[None]:
        """What the block builds is drawn over the framebuffer in use."""
        imgui.backends.opengl3_new_frame()
        imgui.backends.glfw_new_frame()
        style = theme, scale_for(*imgui.get_io().display_size)
        if style != self._style:
            self._style = style
            _set_sizes(style[1])
            _set_colors(theme)
        imgui.new_frame()
        yield
        imgui.render()
        imgui.backends.opengl3_render_draw_data(imgui.get_draw_data())


def scale_for(width: float, height: float) -> float:
    """Text grows a little more slowly than the window, and in steps: each size is a new font."""
    growth = max(min(width / 1024, height / 768), 0.75) ** 0.85
    return round(growth * FONT_SIZE) / FONT_SIZE


def em(sizes: float = 1) -> float:
    """A length in font sizes."""
    return sizes * FONT_SIZE * imgui.get_style().font_scale_main


def color(name: str, opacity: float = 1) -> ImVec4:
    return ImVec4(*srgb_color(name), opacity)


def packed(name: str, opacity: float = 1) -> int:
    """A color as draw lists take it."""
    return imgui.get_color_u32(color(name, opacity))


def heading(text: str, size: float = 1) -> None:
    imgui.push_font(imgui.get_io().fonts.fonts[1], FONT_SIZE * size)
    imgui.text(text)
    imgui.pop_font()


def paragraph(text: str, width: float = 0, tint: ImVec4 | None = None, size: float = 1) -> None:
    """Text that wraps after `width` font sizes, or at 0 at its window's edge."""
    imgui.push_font(None, FONT_SIZE * size)
    imgui.push_text_wrap_pos(width and imgui.get_cursor_pos_x() + em(width))
    imgui.text_colored(tint or imgui.get_style_color_vec4(imgui.Col_.text_disabled), text)
    imgui.pop_text_wrap_pos()
    imgui.pop_font()


def tooltip(text: str) -> None:
    """Explains the last widget when the pointer rests on it."""
    if not imgui.is_item_active() and imgui.begin_item_tooltip():
        paragraph(text, 20, imgui.get_style_color_vec4(imgui.Col_.text))
        imgui.end_tooltip()


@contextmanager
def card(
    name: str, corner: tuple[float, float], opacity: float = 1, covered: float = 0
) -> Iterator[None]:
    """A box that fits its content, and lets the pointer through.

    `corner` runs from (0, 0) at the top left to (1, 1), short of the width that is `covered`.
    """
    room, margin = imgui.get_io().display_size - ImVec2(covered, 0), em(MARGIN)
    x, y = (margin + at * (side - 2 * margin) for at, side in zip(corner, room, strict=True))
    imgui.set_next_window_pos(ImVec2(x, y), pivot=ImVec2(*corner))
    imgui.push_style_var(imgui.StyleVar_.alpha, max(opacity, 0.01))
    flags = imgui.WindowFlags_
    passive = flags.no_inputs | flags.no_focus_on_appearing
    imgui.begin(name, flags=flags.no_decoration | flags.always_auto_resize | passive)
    yield
    imgui.end()
    imgui.pop_style_var()


def _set_sizes(scale: float) -> None:
    def pair(x: float, y: float) -> ImVec2:
        return ImVec2(round(x * scale), round(y * scale))

    style = imgui.get_style()
    style.font_size_base, style.font_scale_main = FONT_SIZE, scale
    style.window_padding, style.frame_padding = pair(12, 9), pair(7, 3)
    style.item_spacing, style.item_inner_spacing = pair(6, 5), pair(4, 4)
    style.cell_padding, style.separator_text_padding = pair(7, 2), pair(0, 4)
    style.window_rounding = style.popup_rounding = 8 * scale
    style.frame_rounding = style.grab_rounding = style.tab_rounding = 4 * scale
    style.scrollbar_size = style.grab_min_size = 10 * scale
    style.separator_text_border_size = style.tab_bar_border_size = round(scale)
    plot = implot.get_style()
    plot.plot_padding, plot.label_padding = pair(0, 4), pair(4, 3)
    plot.plot_min_size, plot.fit_padding, plot.plot_border_size = pair(0, 0), ImVec2(0, 0.2), 0


def _set_colors(theme: Theme) -> None:
    roles = {
        "text": color(theme.text),
        "text_disabled": color(theme.faint),
        "window_bg": color(theme.card, 0.93),
        "popup_bg": color(theme.card),
        "border separator": color(theme.faint, 0.25),
        "frame_bg button scrollbar_grab": color(theme.field),
        "frame_bg_hovered button_hovered header_hovered tab_hovered": color(theme.accent, 0.25),
        "frame_bg_active button_active header_active text_selected_bg": color(theme.accent, 0.4),
        "header tab_selected tab_dimmed_selected checkbox_selected_bg": color(theme.accent, 0.3),
        "slider_grab slider_grab_active check_mark": color(theme.accent),
        "input_text_cursor": color(theme.text),
        "scrollbar_bg tab tab_dimmed": color(theme.card, 0),
    }
    for names, value in roles.items():
        for name in names.split():
            imgui.get_style().set_color_(imgui.Col_[name], value)
    plot_roles = {
        implot.Col_.frame_bg: color(theme.card, 0),
        implot.Col_.plot_bg: color(theme.field, 0.5),
        implot.Col_.axis_text: color(theme.faint),
        implot.Col_.axis_grid: color(theme.faint, 0.2),
        implot.Col_.axis_tick: color(theme.card, 0),
    }
    for role, value in plot_roles.items():
        implot.get_style().set_color_(role, value)
