"""Training curves, and the sentence that says whether the model learned."""

import pandas as pd
import plotly.graph_objects as go

from tabnet_core.display.theme import GREY, colour_of, styled
from tabnet_core.errors import quote_some
from tabnet_core.features.train.results import TrainingSummary
from tabnet_core.measures.metrics import METRICS, Metric
from tabnet_core.runs.naming import split_in_words
from tabnet_core.runs.run import Run
from tabnet_core.runs.spec import RunSpec
from tabnet_core.words import counted, in_words


def training_headline(summary: TrainingSummary, spec: RunSpec) -> str:
    check = summary.check
    metric = METRICS[check.metric]
    score = f"{in_sentence(metric)} {metric.format(check.score)}"
    scores = (
        f"{score} on {summary.rows['test']:,} test rows, "
        f"against {metric.format(check.baseline)} for {baseline_name(spec)}"
    )
    if check.beats_baseline:
        return f"TabNet learned to predict {spec.target}: {scores}."
    return f"TabNet did not clearly beat the baseline on {spec.target}: {scores}."


def in_sentence(metric: Metric) -> str:
    return metric.label if metric.label.isupper() else metric.label.lower()


def baseline_name(spec: RunSpec) -> str:
    if spec.task == "regression":
        return "always guessing the average"
    return "always guessing the same class"


def screening_note(summary: TrainingSummary, spec: RunSpec) -> str | None:
    dropped, total = len(summary.screened_out), len(spec.columns)
    if not dropped:
        return None
    return (
        f"To cope with {total:,} columns, a screening on the training rows set {dropped:,} aside "
        f"before TabNet trained: {quote_some(summary.screened_out)}. They get no attention, so "
        "TabNet's ranking partly reflects the screening."
    )


def loss_curves(history: pd.DataFrame, title: str = "Loss") -> go.Figure:
    lines = [
        _line(history, "train_loss", "Training rows", GREY),
        _line(history, "valid_loss", "Validation rows", colour_of("tabnet")),
    ]
    return _over_epochs(lines, history, f"{title} (lower is better)")


def metric_curve(history: pd.DataFrame) -> go.Figure:
    line = _line(history, "valid_metric", "Validation rows", colour_of("tabnet"))
    name = history["metric_name"].iloc[-1]
    figure = _over_epochs([line], history, f"{name[0].upper()}{name[1:]} (higher is better)")
    # Around a single value Plotly's ticks span ±1, which would show an AUC of 2.
    values = history["valid_metric"].dropna().round(4).unique().tolist()
    return figure.update_yaxes(tickvals=values if len(values) == 1 else None)


def _line(history: pd.DataFrame, column: str, name: str, colour: str) -> go.Scatter:
    return go.Scatter(
        x=history["epoch"].tolist(),
        y=history[column].tolist(),
        name=name,
        mode="lines+markers" if len(history) <= 30 else "lines",
        line={"color": colour, "width": 2.5},
        marker={"size": 5},
        hovertemplate="%{y:.4f}",
    )


def _over_epochs(lines: list[go.Scatter], history: pd.DataFrame, title: str) -> go.Figure:
    figure = go.Figure(lines)
    if len(history) > 1 and history["valid_loss"].notna().any():
        best = int(history["epoch"][history["valid_loss"].idxmin()])
        figure.add_vline(best, line={"color": GREY, "dash": "dot", "width": 1})
        figure.add_annotation(
            x=best,
            y=0.5,
            yref="paper",
            xanchor="right",
            text="Best epoch",
            textangle=-90,
            showarrow=False,
        )
    return styled(
        figure,
        height=300,
        showlegend=True,
        hovermode="x unified",
        xaxis={"title": "Epoch", "dtick": 1 if len(history) <= 10 else None},
        yaxis={"title": title},
    )


def what_it_used(run: Run) -> str:
    spec = run.spec
    inputs = {spec.target, *spec.columns}
    ignored = [name for name in spec.reading.get("types", ()) if name not in inputs]
    parts = [
        f"This run predicts {in_words([spec.target])} from {counted(len(spec.columns), 'column')} "
        f"of {spec.reading.get('file', spec.name)} ({counted(run.rows, 'row')}), "
        f"{split_in_words(spec)}, with the {spec.tabnet.get('preset', 'default')} preset and "
        f"seed {spec.seed}.",
        ignored and f"It ignores {in_words(ignored)}.",
        spec.exclude and f"No model sees {in_words(spec.exclude)}.",
        spec.balance_classes and "Every class weighs the same.",
    ]
    return " ".join(part for part in parts if isinstance(part, str))
