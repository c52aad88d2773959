"""The last lesson: the table, two networks' attention, and two scores that need no model."""

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.theme import GREY, ORANGE, colour_of
from tabnet_core.features.learn.charts.attention import OUTLINE, feature_axis, percents, tints
from tabnet_core.features.learn.charts.look import Panels, Place, grid, number, spans
from tabnet_core.features.learn.rivals import TRUE_COLUMNS, Rivals

_SHOWN_ROWS = 50


def rivals_sentence(rivals: Rivals, choice: int) -> str:
    tabnet, san, information, relieff = (
        values[..., :TRUE_COLUMNS].sum(axis=-1)
        for values in (rivals.tabnet, rivals.san, rivals.mutual_information, rivals.relieff)
    )
    return (
        f"x1 and x2 get {tabnet[choice].mean():.0%} of TabNet's attention and "
        f"{san[choice].mean():.0%} of SAN's. Mutual information scores them "
        f"{number(information[choice])} in all, and ReliefF {number(relieff[choice])}."
    )


def rivals_figure(rivals: Rivals, choice: int, narrow: bool = False) -> go.Figure:
    panels, features = Panels(), rivals.points.shape[1]
    beside = [(across, (0.0, 1.0)) for across in [(0, 0.3), *spans(4, 0.018, (0.36, 1))]]
    places = iter([((0, 1), (0.68, 1)), *grid(4, 2, (0.04, 0.1), (0, 0.56))] if narrow else beside)
    _draw_table(panels, next(places), rivals.points, rivals.classes[choice])
    networks = {"tabnet": ("TabNet", rivals.tabnet), "san": ("SAN", rivals.san)}
    filters = {
        "mutual_information": ("Mutual information", rivals.mutual_information),
        "relieff": ("ReliefF", rivals.relieff),
    }
    for key, (name, attention) in networks.items():
        shown = attention[choice, :_SHOWN_ROWS]
        zeros = f"{_SHOWN_ROWS} rows<br>{(shown == 0).mean():.0%} exactly 0"
        x = {"showticklabels": False, "title_text": zeros}
        y = feature_axis(features, named=key == "tabnet")
        panels.open(next(places), name, x=x | OUTLINE, y=y | OUTLINE)
        look = {"colorscale": tints(colour_of(key)), "zmin": 0, "zmax": 100, "ygap": 2}
        hover = "%{z}% of this row's attention<extra></extra>"
        panels.add("heatmap", z=percents(shown), showscale=False, hovertemplate=hover, **look)
    for key, (name, scores) in filters.items():
        # One scale for all the tables, so that a score can be seen to fall.
        x = {"range": [min(scores.min(), 0), 1.6 * scores.max()], "showticklabels": False}
        y = feature_axis(features, named=narrow and key == "mutual_information")
        panels.open(next(places), name, x=x | {"zeroline": True}, y=y)
        _draw_scores(panels, scores[choice], colour_of(key))
    return panels.figure(800 if narrow else 370)


def _draw_table(panels: Panels, place: Place, points: np.ndarray, classes: np.ndarray) -> None:
    axis = {"range": [-1.05, 1.05], "dtick": 1, "zeroline": True}
    x, y = ({**axis, "title_text": name} for name in ("x1", "x2"))
    panels.open(place, "The two classes", x=x, y=y)
    for label, (colour, symbol) in enumerate([(GREY, "x"), (ORANGE, "circle")]):
        x1, x2 = points[classes == label, :TRUE_COLUMNS].T
        marker = {"color": colour, "symbol": symbol, "size": 8, "opacity": 0.85}
        panels.add("scatter", x=x1, y=x2, mode="markers", marker=marker)


def _draw_scores(panels: Panels, scores: np.ndarray, colour: str) -> None:
    hover = "%{x:.4f}<extra></extra>"
    panels.add("bar", x=scores, orientation="h", marker={"color": colour}, hovertemplate=hover)
    # Apart from the bars, whose own labels would go to the left of a score just under zero.
    words = {"text": [f" {number(score)}" for score in scores], "textposition": "middle right"}
    panels.add("scatter", x=np.maximum(scores, 0), mode="text", **words)
