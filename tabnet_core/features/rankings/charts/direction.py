"""Which way the strongest columns push, as means over many rows, so that no row is shown."""

import pandas as pd
import plotly.graph_objects as go

from tabnet_core.display.labels import plain, shorten
from tabnet_core.display.theme import GREY, NEGATIVE, POSITIVE, height_for, styled
from tabnet_core.features.rankings.charts.common import name_axis
from tabnet_core.features.rankings.charts.shap import FEWEST_ROWS_A_LEVEL, ShapView

_MOST_COLUMNS = 10
_LOW, _HIGH, _LEVEL = "Low values", "High values", "A common level"
_MARKERS = {
    _LOW: {"color": NEGATIVE, "symbol": "triangle-down"},
    _HIGH: {"color": POSITIVE, "symbol": "triangle-up"},
    _LEVEL: {"color": GREY, "symbol": "diamond"},
}


def direction_chart(view: ShapView) -> go.Figure:
    names = view.order[:_MOST_COLUMNS]
    points = pd.DataFrame(
        [(place, *end) for place, name in enumerate(names) for end in _ends(view, name)],
        columns=["place", "kind", "effect", "text", "side"],
    )
    figure = go.Figure()
    for _, pair in points.groupby("place"):
        line = {"color": GREY, "width": 1}
        figure.add_scatter(
            x=pair["effect"], y=pair["place"], mode="lines", line=line, showlegend=False
        )
    for kind, part in points.groupby("kind", sort=False):
        figure.add_scatter(
            x=part["effect"],
            y=part["place"],
            name=kind,
            mode="markers+text",
            marker={"size": 11, **_MARKERS[kind]},
            text=part["text"],
            textposition=list(part["side"]),
        )
    reach = 1.6 * max(points["effect"].abs().tolist(), default=0) or 1  # room for levels' names
    figure.update_traces(hovertemplate="%{x:+.3g}<extra></extra>", cliponaxis=False)
    figure.update_xaxes(title=f"Mean effect on the {plain(view.unit)}", range=[-reach, reach])
    figure.add_vline(0, line={"color": GREY, "width": 1})
    figure.update_yaxes(**name_axis(names))
    return styled(figure, height=height_for(len(names), per_row=28))


def _ends(view: ShapView, name: str) -> list[tuple[str, float, str, str]]:
    """A number's lowest and highest third, or a category's two most opposed levels."""
    values = view.values[name]
    if name not in view.categories:
        heights = view.heights(name)
        thirds = {_LOW: values[heights <= 1 / 3], _HIGH: values[heights >= 2 / 3]}
        return [(k, part.mean(), "", "top center") for k, part in thirds.items() if len(part) > 2]
    levels = values.groupby(view.texts(name))
    means = levels.mean()[levels.size() >= FEWEST_ROWS_A_LEVEL].sort_values()
    sides = {means.index[0]: "middle left", means.index[-1]: "middle right"} if len(means) else {}
    return [(_LEVEL, means[key], plain(shorten(key, 18)), side) for key, side in sides.items()]
