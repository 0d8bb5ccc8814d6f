"""A row of the panel for any declared parameter."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from imgui_bundle import imgui

from gpusim.params import Declaration, Params
from gpusim.viewer.gui import em, tooltip

# In font sizes.
LABEL_WIDTH = 7.6
ENTRY_WIDTH = 4.4

LOGARITHMIC_RATIO = 50  # between a slider's ends

# Takes a name, a value as it was typed or dragged, and whether this is a gesture's first change.
Change = Callable[[str, Any, bool], None]


class Controls:
    """Checks nothing: whatever is typed goes to the parameter's own checks, which say why not."""

    def __init__(self) -> None:
        self._dragged: Any = None  # the value under the active slider, once it has moved

    def rows(self, values: Params, names: Iterable[str], change: Change) -> None:
        for name in names:
            self.row(values, name, change)

    def row(self, values: Params, name: str, change: Change, choices: Sequence[str] = ()) -> None:
        declared, value = values.declared()[name], getattr(values, name)
        label(name, _explanation(declared))
        imgui.push_id(name)
        imgui.set_next_item_width(-1)
        if choices := choices or declared.choices:
            if (chosen := choice(value, choices)) is not None:
                change(name, chosen, True)
        elif declared.kind is bool:
            if imgui.checkbox("##switch", value)[0]:
                change(name, not value, True)
        else:
            if declared.kind in (int, float) and value is not None:
                value = self._slider(name, value, declared, change)
                imgui.same_line()
            if (typed := entry(_text(value))) is not None:
                change(name, typed.strip() or None, True)
        imgui.pop_id()

    def _slider(self, name: str, value: Any, declared: Declaration, change: Change) -> Any:
        """A parameter of the start changes on release, as each change restarts the run."""
        low, high = declared.slider or (declared.low or 0, declared.high or 1)
        flags = int(imgui.SliderFlags_.no_input | imgui.SliderFlags_.no_round_to_format)
        if low > 0 and high / low >= LOGARITHMIC_RATIO:
            flags |= imgui.SliderFlags_.logarithmic
        imgui.set_next_item_width(-em(ENTRY_WIDTH))
        imgui.push_style_color(imgui.Col_.text, 0)  # the entry beside it shows the number
        moved, place = imgui.slider_float("##slider", value, low, high, "%.9f", flags)
        imgui.pop_style_color()
        tooltip(_explanation(declared))
        if moved and (rounded := declared.kind(_rounded(place, declared))) != self._dragged:
            if not declared.restarts:
                change(name, rounded, self._dragged is None)
            self._dragged = rounded
        if imgui.is_item_deactivated():
            if declared.restarts and self._dragged is not None:
                change(name, self._dragged, True)
            self._dragged = None
        return self._dragged if imgui.is_item_active() and self._dragged is not None else value


def label(name: str, explanation: str) -> None:
    """Begins a row."""
    imgui.align_text_to_frame_padding()
    imgui.text(name)
    tooltip(explanation)
    imgui.same_line(max(em(LABEL_WIDTH), imgui.get_item_rect_size().x + em(0.4)))


def entry(text: str) -> str | None:
    """A field to the end of the row. Gives what was typed, on Enter or on leaving it."""
    imgui.set_next_item_width(-1)
    _, typed = imgui.input_text("##entry", text, imgui.InputTextFlags_.auto_select_all)
    return typed if imgui.is_item_deactivated_after_edit() and typed != text else None


def choice(current: str, choices: Sequence[str]) -> str | None:
    chosen = None
    if imgui.begin_combo("##choice", current, imgui.ComboFlags_.height_large):
        for option in choices:
            if imgui.selectable(option, option == current)[0]:
                chosen = option
        imgui.end_combo()
    return chosen


def _rounded(place: float, declared: Declaration) -> float:
    three_digits = float(f"{place:.3g}")
    return round(three_digits) if declared.kind is int else three_digits


def _text(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_text, value))
    return "" if value is None else f"{value:.5g}" if isinstance(value, float) else str(value)


def _explanation(declared: Declaration) -> str:
    unit = f" ({declared.unit})" if declared.unit else ""
    return f"{declared.help}{unit}." + " Changing it restarts the run." * declared.restarts
