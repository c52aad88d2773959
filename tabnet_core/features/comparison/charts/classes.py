"""How well each model tells one class from the rest.

`member` marks the test rows of the class, and `chances` holds each model's probability for it.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.display.labels import axis_labels
from tabnet_core.display.theme import colour_of, faded, styled
from tabnet_core.features.comparison.charts.parts import guide, model_line, rival_panels
from tabnet_core.features.comparison.scoreboard import LABELS, RIVALS

Chances = Mapping[str, np.ndarray]

MOST_CLASSES_SHOWN = 30
_MOST_POINTS = 400
_CALIBRATION_BINS = 10
_ROWS_A_BIN = 15


def roc_chart(member: np.ndarray, chances: Chances, threshold: float) -> go.Figure:
    from sklearn.metrics import roc_curve

    figure = go.Figure([guide([0, 1], [0, 1])])
    for name, chance in chances.items():
        flagged = chance >= threshold
        here = flagged[~member].mean(), flagged[member].mean()
        false_alarms, recall, cuts = roc_curve(member, chance)
        _add_curve(figure, name, false_alarms, recall, cuts, here)
    return _square(figure, "False positive rate", "Recall")


def precision_recall_chart(member: np.ndarray, chances: Chances, threshold: float) -> go.Figure:
    from sklearn.metrics import precision_recall_curve

    figure = go.Figure([guide([0, 1], [member.mean()] * 2)])
    for name, chance in chances.items():
        precision, recall, cuts = precision_recall_curve(member, chance)
        here = _recall_and_precision(member, chance >= threshold)
        _add_curve(figure, name, recall, precision, np.append(cuts, 1), here)
    return _square(figure, "Recall", "Precision")


def calibration_chart(member: np.ndarray, chances: Chances) -> go.Figure:
    """Bins of equal width, with markers that grow with their rows."""
    figure = go.Figure([guide([0, 1], [0, 1])])
    count = int(np.clip(len(member) // _ROWS_A_BIN, 3, _CALIBRATION_BINS))
    for name, chance in chances.items():
        rows = pd.DataFrame({"said": chance, "seen": member})
        bins = rows.groupby(np.minimum(chance * count, count - 1).astype(int))
        means, sizes = bins.mean(), bins.size()
        figure.add_trace(
            model_line(
                name,
                means["said"],
                means["seen"],
                mode="lines+markers",
                marker={"size": 4 + 10 * np.sqrt(sizes / len(member)), "line_width": 0},
                customdata=sizes,
                hovertemplate="Said %{x:.0%}, saw %{y:.0%} of %{customdata:,} rows",
            )
        )
    return _square(figure, "Predicted probability", "Observed share")


def threshold_sentence(member: np.ndarray, chances: Chances, threshold: float) -> str:
    parts = []
    for name, chance in chances.items():
        recall, precision = _recall_and_precision(member, chance >= threshold)
        found = f"finds {recall:.0%} of them with {precision:.0%} precision"
        parts.append(f"{LABELS[name]} {'flags none' if np.isnan(precision) else found}")
    return (
        f"{member.sum():,} test rows have this class. "
        f"At a threshold of {threshold:g}, {', and '.join(parts)}."
    )


def confusion_chart(
    actual: np.ndarray, predicted: Mapping[str, np.ndarray], classes: Sequence[object]
) -> go.Figure:
    """Counts, shaded by their share of the true class. Of many classes, the most common show."""
    totals = np.bincount(actual, minlength=len(classes))
    shown = np.sort(np.argsort(-totals, kind="stable")[:MOST_CLASSES_SHOWN])
    labels = axis_labels([classes[k] for k in shown], width=18)
    figure = rival_panels(shared_yaxes=True)
    for column, name in enumerate(RIVALS, start=1):
        cells = np.bincount(actual * len(classes) + predicted[name], minlength=len(classes) ** 2)
        counts = cells.reshape(len(classes), -1)[np.ix_(shown, shown)]
        heatmap = go.Heatmap(
            z=np.sqrt(counts / totals[shown, None].clip(min=1)),  # the root keeps rare errors seen
            x=labels,
            y=labels,
            customdata=counts,
            hovertemplate="%{customdata:,} rows of %{y} predicted as %{x}<extra></extra>",
            colorscale=[[0, faded(colour_of(name), 0.04)], [1, faded(colour_of(name), 0.45)]],
            zmin=0, zmax=1, showscale=False, xgap=1, ygap=1,
        )  # fmt: skip
        figure.add_traces([heatmap, _cell_texts(counts, labels)], rows=1, cols=column)
    axis, ends = {"type": "category", "dtick": 1, "showgrid": False}, [-0.5, len(shown) - 0.5]
    figure.update_xaxes(title="Predicted", range=ends, **axis)
    figure.update_yaxes(range=ends[::-1], **axis)
    return styled(figure, height=min(200 + 32 * len(shown), 560), yaxis_title="Actual")


def _cell_texts(counts: np.ndarray, labels: list[str]) -> go.Scatter:
    """Unlike a heatmap's own text, this takes the theme's colour and so reads in the dark too."""
    few = len(labels) <= 10
    rows, columns = np.nonzero(counts + few)
    return go.Scatter(
        x=[labels[column] for column in columns],
        y=[labels[row] for row in rows],
        text=[f"{count:,}" for count in counts[rows, columns]],
        mode="text",
        textfont={"size": 16 if few else 9, "weight": 600},
        hoverinfo="skip",
        showlegend=False,
    )


def _recall_and_precision(member: np.ndarray, flagged: np.ndarray) -> tuple[float, float]:
    return flagged[member].mean(), member[flagged].mean() if flagged.any() else np.nan


def _add_curve(
    figure: go.Figure,
    name: str,
    x: np.ndarray,
    y: np.ndarray,
    cuts: np.ndarray,
    here: tuple[float, float],
) -> None:
    """A curve, thinned evenly along its length, with a dot at the chosen threshold."""
    length = np.append(0, np.hypot(np.diff(x), np.diff(y)).cumsum())
    kept = np.unique(length.searchsorted(np.linspace(0, length[-1], _MOST_POINTS)))
    hover = "%{x:.3f}, %{y:.3f} at threshold %{customdata:.3f}"
    figure.add_trace(
        model_line(name, x[kept], y[kept], customdata=cuts[kept].clip(max=1), hovertemplate=hover)
    )
    figure.add_trace(
        model_line(
            name, *zip(here), mode="markers", marker_size=10, showlegend=False, hoverinfo="skip"
        )
    )


def _square(figure: go.Figure, x_title: str, y_title: str) -> go.Figure:
    figure.update_xaxes(title=x_title, range=[-0.03, 1.03], dtick=0.25, zeroline=False)
    figure.update_yaxes(title=y_title, range=[-0.03, 1.03], dtick=0.25, zeroline=False)
    return styled(figure, height=330)
