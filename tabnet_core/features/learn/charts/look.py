"""What the lessons' pictures share: type that reads across a room, and panels placed by hand."""

import math
from typing import Any

import plotly.graph_objects as go

from tabnet_core.display.theme import styled

TEXT_SIZE = 15
PENGUIN_LABELS = {
    "bill_length_mm": "bill length",
    "bill_depth_mm": "bill depth",
    "flipper_length_mm": "flipper",
    "body_mass_g": "body mass",
}
Span = tuple[float, float]
Place = tuple[Span, Span]  # across and up


def number(value: float, digits: int = 2) -> str:
    """With a real minus sign, and never −0.00."""
    return f"{value:z.{digits}f}".replace("-", "−")


def share(value: float) -> str:
    """A mask entry. Only an exact zero reads 0, since that is what the lessons are about."""
    if value == 0:
        return "0"
    return f"{value:.2f}" if value >= 0.005 else "&lt;.01"


def column_ticks(count: int) -> dict[str, Any]:
    names = [f"x{position + 1}" for position in range(count)]
    return {"tickvals": list(range(count)), "ticktext": names, "tickangle": 0}


def spans(count: int, gap: float, within: Span = (0, 1)) -> list[Span]:
    """Equal panels along one side of a figure."""
    start, end = within
    size = (end - start - gap * (count - 1)) / count
    starts = [start + position * (size + gap) for position in range(count)]
    return [(left, min(left + size, end)) for left in starts]


def grid(count: int, across: int, gaps: Span, up: Span = (0, 1)) -> list[Place]:
    """Equal panels in reading order, as a phone needs them. `gaps` are sideways, then upright."""
    rows = spans(math.ceil(count / across), gaps[1], up)[::-1]
    return [(column, row) for row in rows for column in spans(across, gaps[0])][:count]


class Panels:
    """A figure of several plots. Plotly's `make_subplots` alone would use up a redraw's time."""

    def __init__(self) -> None:
        self._traces: list[dict[str, Any]] = []
        self._axes: dict[str, dict[str, Any]] = {}
        self._titles: list[dict[str, Any]] = []
        self._count = 0

    def open(self, place: Place, title: str = "", *, x: dict[str, Any], y: dict[str, Any]) -> None:
        """Start a panel with these axis settings; `add` then draws in it."""
        (across, up), self._count = place, self._count + 1
        for letter, other, domain, own in (("x", "y", across, x), ("y", "x", up, y)):
            self._axes[f"{letter}axis{self._count}"] = {
                "domain": domain,
                "anchor": f"{other}{self._count}",
                "fixedrange": True,
                "showgrid": False,
                "zeroline": False,
                "ticks": "",
                "ticklabelstandoff": 5,
                "tickfont": {"size": TEXT_SIZE - 1},
                "title_font_size": TEXT_SIZE - 1,
                "title_standoff": 6,
                **own,
            }
        if title:
            at = {"x": sum(across) / 2, "y": up[1], "xref": "paper", "yref": "paper"}
            anchors = {"xanchor": "center", "yanchor": "bottom", "yshift": 2, "showarrow": False}
            self._titles.append({"text": f"<b>{title}</b>", **at, **anchors})

    def add(self, kind: str, **trace: Any) -> None:
        """Without a `hovertemplate`, the trace ignores the pointer."""
        if "text" in trace:
            trace = {"cliponaxis": False, "textfont": {"size": TEXT_SIZE - 1}} | trace
        if "hovertemplate" not in trace:
            trace = {"hoverinfo": "skip"} | trace
        axes = {"xaxis": f"x{self._count}", "yaxis": f"y{self._count}"}
        self._traces.append({"type": kind, **axes, **trace})

    def figure(self, height: int, **layout: Any) -> go.Figure:
        # Streamlit's padding would set an outline off from its panel.
        look = {"font_size": TEXT_SIZE, "showlegend": False, "barmode": "overlay", "margin_pad": 0}
        figure = go.Figure(self._traces, {**self._axes, **look, "annotations": self._titles})
        return styled(figure, height=height, **layout)
