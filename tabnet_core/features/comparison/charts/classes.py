"""How well each model tells classes apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.display.labels import axis_labels
from tabnet_core.display.theme import colour_of, faded, styled
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.comparison.charts.parts import add_model, guide, panels
from tabnet_core.features.comparison.scoreboard import LABELS
from tabnet_core.features.comparison.view import View
from tabnet_core.measures.metrics import positive_class
from tabnet_core.words import counted

MOST_CLASSES_SHOWN = 30
_MOST_POINTS = 400
_CALIBRATION_BINS, _ROWS_A_BIN = 10, 15


@dataclass(frozen=True, eq=False)
class Sought:
    """One class against the rest, on the test rows."""

    label: str
    member: np.ndarray
    chances: dict[str, np.ndarray]  # of the class, by model
    threshold: float

    @classmethod
    def of(cls, view: View, code: int | None = None, threshold: float = 0.5) -> Self:
        code = positive_class(view.problem) if code is None else code
        if not np.ptp((view.y == code).astype(int)):
            raise TabNetLensError(
                "These charts need test rows both of this class and of another. Choose another."
            )
        chances = {name: own[:, code] for name, own in view.outputs.items()}
        return cls(str(view.problem.classes[code]), view.y == code, chances, threshold)

    def rates(self, name: str) -> tuple[float, float, float]:
        """A model's false positive rate, recall and precision at the threshold."""
        flagged = self.chances[name] >= self.threshold
        precision = self.member[flagged].mean() if flagged.any() else np.nan
        return flagged[~self.member].mean(), flagged[self.member].mean(), precision

    def sentence(self) -> str:
        parts = []
        for name in self.chances:
            _, recall, precision = self.rates(name)
            found = f"finds {recall:.0%} of them with {precision:.0%} precision"
            parts.append(f"{LABELS[name]} {'flags none' if np.isnan(precision) else found}")
        return (
            f"This class has {counted(self.member.sum(), 'test row')}. "
            f"At a threshold of {self.threshold:g}, {', and '.join(parts)}."
        )


def roc_chart(sought: Sought) -> go.Figure:
    from sklearn.metrics import roc_curve

    figure = go.Figure([guide([0, 1], [0, 1])])
    for name, chance in sought.chances.items():
        false_alarms, recall, cuts = roc_curve(sought.member, chance)
        _add_curve(figure, name, false_alarms, recall, cuts, sought.rates(name)[:2])
    return _square(figure, "False positive rate", "Recall")


def precision_recall_chart(sought: Sought) -> go.Figure:
    from sklearn.metrics import precision_recall_curve

    figure = go.Figure([guide([0, 1], [sought.member.mean()] * 2)])
    for name, chance in sought.chances.items():
        precision, recall, cuts = precision_recall_curve(sought.member, chance)
        _add_curve(figure, name, recall, precision, np.append(cuts, 1), sought.rates(name)[1:])
    return _square(figure, "Recall", "Precision")


def calibration_chart(sought: Sought) -> go.Figure:
    """Bins of equal width, with markers that grow with their rows."""
    figure, rows = go.Figure([guide([0, 1], [0, 1])]), len(sought.member)
    count = int(np.clip(rows // _ROWS_A_BIN, 3, _CALIBRATION_BINS))
    for name, chance in sought.chances.items():
        table = pd.DataFrame({"said": chance, "seen": sought.member})
        bins = table.groupby(np.minimum(chance * count, count - 1).astype(int))
        look = {
            "marker": {"size": 4 + 10 * np.sqrt(bins.size() / rows), "line_width": 0},
            "customdata": bins.size(),
            "hovertemplate": "Said %{x:.0%}, saw %{y:.0%}. Rows: %{customdata:,}",
        }
        add_model(figure, name, bins["said"].mean(), bins["seen"].mean(), "lines+markers", **look)
    return _square(figure, "Predicted probability", "Observed share")


def confusion_chart(view: View, *, narrow: bool = False) -> go.Figure:
    predicted = {name: own.argmax(axis=1) for name, own in view.outputs.items()}
    return _confusion(view.y, predicted, view.problem.classes, 8 if narrow else 18)


def threshold_chart(sought: Sought) -> go.Figure:
    missed = {name: chance < sought.threshold for name, chance in sought.chances.items()}
    return _confusion(np.where(sought.member, 0, 1), missed, ["This class", "Other"])


def _confusion(
    actual: np.ndarray, predicted: Mapping[str, np.ndarray], classes: Sequence, width: int = 18
) -> go.Figure:
    """Counts, shaded by their share of the true class. Of many classes, the most common show."""
    totals = np.bincount(actual, minlength=len(classes))
    shown = np.sort(np.argsort(-totals, kind="stable")[:MOST_CLASSES_SHOWN])
    figure, labels = panels(), axis_labels([classes[k] for k in shown], width)
    for column, (name, said) in enumerate(predicted.items(), start=1):
        cells = np.bincount(actual * len(classes) + said, minlength=len(classes) ** 2)
        counts = cells.reshape(len(classes), -1)[np.ix_(shown, shown)]
        heatmap = go.Heatmap(
            z=np.sqrt(counts / totals[shown, None].clip(min=1)),  # the root keeps rare errors seen
            x=labels,
            y=labels,
            customdata=counts,
            hovertemplate="%{y} predicted as %{x}: %{customdata:,}<extra></extra>",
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


def _add_curve(
    figure: go.Figure, name: str, x: np.ndarray, y: np.ndarray, cuts: np.ndarray, here: tuple
) -> None:
    """A curve, thinned evenly along its length, with a dot at the chosen threshold."""
    length = np.append(0, np.hypot(np.diff(x), np.diff(y)).cumsum())
    kept = np.unique(length.searchsorted(np.linspace(0, length[-1], _MOST_POINTS)))
    hover, shown = "%{x:.3f}, %{y:.3f} at threshold %{customdata:.3f}", cuts[kept].clip(max=1)
    add_model(figure, name, x[kept], y[kept], "lines", customdata=shown, hovertemplate=hover)
    add_model(figure, name, [here[0]], [here[1]], "markers", marker_size=10, hoverinfo="skip")


def _square(figure: go.Figure, x_title: str, y_title: str) -> go.Figure:
    axis = {"range": [-0.03, 1.03], "dtick": 0.25, "zeroline": False}
    return styled(figure, xaxis={"title": x_title, **axis}, yaxis={"title": y_title, **axis})
