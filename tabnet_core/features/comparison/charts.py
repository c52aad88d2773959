"""The charts of the TabNet vs XGBoost page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from tabnet_core.data.intervals import Interval
from tabnet_core.data.metrics import Metric
from tabnet_core.display.labels import axis_labels, duration, plain, shorten
from tabnet_core.display.theme import GREY, colour_of, faded, height_for, styled
from tabnet_core.features.comparison.compute.effort import Trial
from tabnet_core.features.comparison.compute.scoreboard import (
    RIVALS,
    Outputs,
    Scoreboard,
    amount,
    label_of,
)
from tabnet_core.measures.baseline import in_sentence

MOST_CLASSES_SHOWN, MOST_ROWS_SHOWN = 30, 2000

_MOST_POINTS = 400
_GUIDE = {"color": GREY, "width": 1, "dash": "dot"}


def _label(name: str) -> str:
    return plain(shorten(label_of(name)))


def _add_model(figure: go.Figure, name: str, x: Any, y: Any, mode: str, **more: Any) -> None:
    """A trace in the model's colour. Its first one stands for it in the legend."""
    is_first = all(trace.legendgroup != name for trace in figure.data)
    look = {"name": _label(name), "legendgroup": name, "line_color": colour_of(name)}
    figure.add_scatter(x=x, y=y, mode=mode, **look | {"showlegend": is_first} | more)


def _guide(x: Sequence[float], y: Sequence[float]) -> go.Scatter:
    """A dotted line to read the others against."""
    return go.Scatter(x=x, y=y, mode="lines", line=_GUIDE, showlegend=False, hoverinfo="skip")


def _whisker(interval: Interval, colour: str) -> dict[str, Any]:
    above, below = interval.high - interval.estimate, interval.estimate - interval.low
    return {"array": [above], "arrayminus": [below], "color": colour, "thickness": 2, "width": 0}


def _panels(titles: Sequence[str] = ("TabNet", "XGBoost"), **options: Any) -> go.Figure:
    """Charts side by side on one vertical axis, with titles in the size of ordinary text."""
    options |= {"shared_yaxes": True, "horizontal_spacing": 0.05}
    figure = make_subplots(cols=len(titles), subplot_titles=titles, **options)
    return figure.update_annotations(font_size=14, yshift=4)


def _metric_title(metric: Metric) -> str:
    return f"{metric.label} ({'higher' if metric.higher_is_better else 'lower'} is better)"


def short_time(seconds: float) -> str:
    return "under 0.1 ms" if seconds < 1e-4 else duration(seconds)


def overview_chart(board: Scoreboard, metric: Metric, narrow: bool = False) -> go.Figure:
    """Score with its 95% interval, training time and prediction time, one row a model."""
    names = board.trained
    times = {"Training time": [board.costs[name].fit_seconds for name in names]}
    if not narrow:
        times["Time to predict 1,000 rows"] = [board.costs[n].predict_seconds for n in names]
    titles = [metric.label if narrow else _metric_title(metric), *times]
    figure = _panels(titles, column_widths=[4, 3, 3][: len(titles)])
    for name in names:
        score = board.scores[metric.key][name]
        look = {"marker_size": 10, "error_x": _whisker(score, colour_of(name)), "cliponaxis": False}
        look |= {"text": [metric.format(score.estimate)], "textposition": "top center"}
        place = [score.estimate], [_label(name)]
        _add_model(figure, name, *place, "markers+text", hovertemplate=amount(score), **look)
    for column, seconds in enumerate(times.values(), start=2):
        bars = go.Bar(
            x=seconds,
            y=[_label(name) for name in names],
            orientation="h",
            width=0.55,
            marker_color=[faded(colour_of(n), 1 if n in RIVALS else 0.5) for n in names],
            text=[short_time(value) for value in seconds],
            textposition="outside",
            hoverinfo="skip",
        )
        figure.add_trace(bars, row=1, col=column)
        reach = (2.2 if narrow else 1.3) * max(seconds)
        figure.update_xaxes(visible=False, range=[0, reach], col=column)
    _label_scores(figure, board, metric)
    figure.update_yaxes(range=[len(names) - 0.5, -0.75], showgrid=False, type="category")
    return styled(figure, height=height_for(len(names), per_row=40, around=90), showlegend=False)


def _label_scores(figure: go.Figure, board: Scoreboard, metric: Metric) -> None:
    """The baseline is drawn only where it is near: far off, it would squeeze the others."""
    key, scores = metric.key, board.scores[metric.key]
    baseline = scores["baseline"].estimate
    title = f"Guessing: {metric.format(baseline)}"
    is_near = any(board.gain(key, name, "baseline").side <= 0 for name in board.trained)
    if is_near and not np.isnan(baseline):
        figure.add_vline(baseline, line=_GUIDE | {"width": 2}, row=1, col=1)
        title += " (dotted)"
    # Around a single value Plotly's ticks span ±1, which would show an AUC of 2.
    ends = {end for name in board.trained for end in (scores[name].low, scores[name].high)}
    ticks = list(ends) if len(ends) == 1 and not is_near else None
    words = {"text": title, "font_size": 12, "standoff": 6}
    figure.update_xaxes(showgrid=True, zeroline=False, title=words, tickvals=ticks, col=1)


def gap_chart(boards: Mapping[str, Scoreboard], metric: Metric) -> go.Figure:
    """The paired difference on each basis, in the colour of the model that is clearly ahead."""
    figure, gains = go.Figure(), {label: board.gain(metric.key) for label, board in boards.items()}
    for label, gain in gains.items():
        name = {1: "tabnet", -1: "xgboost"}.get(gain.side, "")
        look = {"error_x": _whisker(gain, colour_of(name)), "marker_size": 10}
        hover = f"{amount(gain)}<extra></extra>"
        _add_model(figure, name, [gain.estimate], [label], "markers", hovertemplate=hover, **look)
    figure.add_vline(0, line=_GUIDE | {"dash": "solid"})
    above = {"xref": "paper", "y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False}
    figure.add_annotation(text="← XGBoost better", font_color=colour_of("xgboost"), x=0, **above)
    figure.add_annotation(text="TabNet better →", font_color=colour_of("tabnet"), x=1, **above)
    drawn = [0, *(end for gain in gains.values() for end in vars(gain).values())]
    edge = 1.15 * (np.nanmax(np.abs(drawn)) or 0.01)
    figure.update_xaxes(range=[-edge, edge], title=f"Difference in {in_sentence(metric)}")
    figure.update_yaxes(range=[len(gains) - 0.5, -0.5], showgrid=False, type="category")
    return styled(figure, height=110 + 36 * len(gains), showlegend=False)


def score_against_time_chart(board: Scoreboard, metric: Metric) -> go.Figure:
    figure = go.Figure()
    look = {"marker_size": 12, "hovertemplate": "%{y:.4~g} in %{x:.2~g} s"}
    for name in board.trained:
        score, seconds = board.scores[metric.key][name], board.costs[name].fit_seconds
        interval = _whisker(score, faded(colour_of(name), 0.6))
        _add_model(figure, name, [seconds], [score.estimate], "markers", error_y=interval, **look)
    figure.update_xaxes(type="log", title="Training time, seconds", dtick="D2", tickformat="~g")
    return styled(figure, yaxis_title=_metric_title(metric))


def validation_chart(histories: pd.DataFrame, loss: str) -> go.Figure:
    """The loss that each model stopped on, by the clock; a dot marks its lowest point."""
    figure, hover = go.Figure(), "%{y:.4~g} after %{x:.2~g} s"
    for name, history in histories.dropna().groupby("model", sort=False):
        seconds, losses = history["seconds"], history["valid_loss"]
        sizes = 10 * (np.arange(len(losses)) == losses.argmin())
        dot = {"size": sizes, "opacity": 1, "line": {"width": 0}}
        _add_model(figure, name, seconds, losses, "lines+markers", marker=dot, hovertemplate=hover)
    return styled(figure, xaxis_title="Seconds of training", yaxis_title=f"Validation {loss}")


@dataclass(frozen=True, eq=False)
class OneClass:
    """One class against the rest, on the test rows."""

    label: str
    member: np.ndarray
    probabilities: Outputs  # of the class
    threshold: float
    weights: np.ndarray

    def rates(self, name: str) -> tuple[float, float, float]:
        """A model's false positive rate, recall and precision at the threshold."""
        member, weights = self.member, self.weights
        flagged = self.probabilities[name] >= self.threshold
        found, alarms = weights @ (flagged & member), weights @ (flagged & ~member)
        precision = found / (found + alarms) if found + alarms else np.nan
        return alarms / (weights @ ~member), found / (weights @ member), precision


def roc_chart(sought: OneClass) -> go.Figure:
    from sklearn.metrics import roc_curve

    figure = go.Figure([_guide([0, 1], [0, 1])])
    for name, own in sought.probabilities.items():
        alarms, recall, cuts = roc_curve(sought.member, own, sample_weight=sought.weights)
        _add_curve(figure, name, alarms, recall, cuts, sought.rates(name)[:2])
    return _square(figure, "False positive rate", "Recall")


def precision_recall_chart(sought: OneClass) -> go.Figure:
    from sklearn.metrics import precision_recall_curve

    member, weights = sought.member, sought.weights
    figure = go.Figure([_guide([0, 1], [np.average(member, weights=weights)] * 2)])
    for name, own in sought.probabilities.items():
        precision, recall, cuts = precision_recall_curve(member, own, sample_weight=weights)
        _add_curve(figure, name, recall, precision, np.append(cuts, 1), sought.rates(name)[1:])
    return _square(figure, "Recall", "Precision")


def calibration_chart(bands: Mapping[str, pd.DataFrame]) -> go.Figure:
    figure = go.Figure([_guide([0, 1], [0, 1])])
    for name, own in bands.items():
        hover = "Said %{x:.0%}, saw %{y:.0%}. Rows: %{customdata:,}"
        look = {"customdata": own["rows"], "hovertemplate": hover}
        _add_model(figure, name, own["said"], own["seen"], "lines+markers", **look)
    return _square(figure, "Predicted probability", "Observed share")


def confusion_chart(
    actual: np.ndarray, predicted: Mapping[str, np.ndarray], classes: Sequence, width: int = 18
) -> go.Figure:
    """Counts, shaded by their share of the true class. Of many classes, the most common show."""
    totals = np.bincount(actual, minlength=len(classes))
    shown = np.sort(np.argsort(-totals, kind="stable")[:MOST_CLASSES_SHOWN])
    figure, labels = _panels(), axis_labels([classes[k] for k in shown], width)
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
    _add_model(figure, name, x[kept], y[kept], "lines", customdata=shown, hovertemplate=hover)
    _add_model(figure, name, [here[0]], [here[1]], "markers", marker_size=10, hoverinfo="skip")


def _square(figure: go.Figure, x_title: str, y_title: str) -> go.Figure:
    axis = {"range": [-0.03, 1.03], "dtick": 0.25, "zeroline": False}
    return styled(figure, xaxis={"title": x_title, **axis}, yaxis={"title": y_title, **axis})


def predictions_chart(table: pd.DataFrame, target: str, are_residuals: bool) -> go.Figure:
    """`table` has the columns row and actual, and each rival's prediction."""
    figure, shown = _panels(), table.sample(min(len(table), MOST_ROWS_SHOWN), random_state=0)
    look = {
        "marker": {"size": 8, "opacity": 0.8} if len(shown) < 300 else {"size": 4, "opacity": 0.4},
        "customdata": shown["row"],
        "hovertemplate": "Row %{customdata}: %{x:,.5~r}, %{y:,.5~r}",
    }
    actual = shown["actual"]
    for column, name in enumerate(RIVALS, start=1):
        x, y = (shown[name], actual - shown[name]) if are_residuals else (actual, shown[name])
        ends = [x.min(), x.max()]
        _add_model(figure, name, x, y, "markers", row=1, col=column, **look)
        figure.add_trace(_guide(ends, [0, 0] if are_residuals else ends), row=1, col=column)
    across, down = ("Predicted", "Actual − predicted") if are_residuals else ("Actual", "Predicted")
    figure.update_xaxes(title=f"{across} {plain(shorten(target))}", matches="x", zeroline=False)
    return styled(
        figure.update_yaxes(zeroline=False), height=360, showlegend=False, yaxis_title=down
    )


def learning_curve_chart(scores: pd.DataFrame, metric: Metric) -> go.Figure:
    """The mean over draws at each size, in a band from the worst draw to the best."""
    figure = go.Figure()
    for name, own in scores.groupby("model", sort=False):
        draws = own.groupby("labels")[metric.key]
        sizes, hover = list(draws.groups), "%{y:.4~g} with %{x:,} rows"
        _add_model(figure, name, sizes, draws.mean(), "lines+markers", hovertemplate=hover)
        band = {"fill": "toself", "fillcolor": faded(colour_of(name), 0.12), "hoverinfo": "skip"}
        edges = [*draws.max(), *draws.min()[::-1]]
        _add_model(figure, name, sizes + sizes[::-1], edges, "none", **band)
    ticks = np.unique(scores["labels"])
    figure.update_xaxes(type="log", title="Labelled rows", tickvals=ticks, tickformat=",")
    return styled(figure, height=400, yaxis_title=_metric_title(metric))


def tuning_chart(trials: list[Trial], metric: Metric, budget: float) -> go.Figure:
    """Each trial's validation score, and the best so far, by each model's own clock."""
    figure = go.Figure()
    dots = {"marker": {"size": 7, "opacity": 0.6}, "hovertemplate": "%{y:.4~g} after %{x:.0f} s"}
    for name in RIVALS:
        seconds, scores = np.array([(t.seconds, t.score) for t in trials if t.model == name]).T
        best = metric.sign * np.fmax.accumulate(metric.sign * scores)
        _add_model(figure, name, seconds, best, "lines", line_shape="hv", hoverinfo="skip")
        _add_model(figure, name, seconds, scores, "markers", **dots)
    figure.update_xaxes(title="Seconds of search", range=[-0.02 * budget, 1.02 * budget])
    return styled(figure, yaxis_title=f"Validation {in_sentence(metric)}")
