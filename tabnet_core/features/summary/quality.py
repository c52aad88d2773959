"""How good the model is, against guessing and XGBoost, without the names of metrics."""

from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.theme import colour_of, styled
from tabnet_core.features.comparison import strongest_scoreboard
from tabnet_core.features.train import training_summary
from tabnet_core.measures.intervals import Interval
from tabnet_core.measures.metrics import METRICS, Metric, plain_number
from tabnet_core.runs.run import Run
from tabnet_core.words import counted

_NAMES = {"tabnet": "TabNet", "xgboost": "XGBoost", "baseline": "Guessing"}
_SHARES = ("auc", "accuracy", "balanced_accuracy", "r2")
_CLAIMS = {
    "auc": "Of two rows that differ in {target}, TabNet tells which is which {score} of the time",
    "accuracy": "TabNet gets {target} right for {score} of rows",
    "balanced_accuracy": "TabNet gets {target} right for {score} of rows, each class counted alike",
    "mae": "TabNet's predictions of {target} are off by {score} on average",
}
_OTHER_CLAIM = "TabNet predicts {target} with {name} {score}"


@dataclass(frozen=True)
class Quality:
    metric: Metric
    scores: dict[str, Interval]  # of TabNet and guessing, and of XGBoost once it is compared
    has_learned: bool
    lead: int  # 1 when TabNet clearly beats XGBoost, −1 when it clearly loses
    rows: int
    folds: int = 1
    mean_errors: tuple[float, float] | None = None  # of TabNet and of guessing, for a number

    def text(self, name: str) -> str:
        """With one more digit wherever a gap that is real would not show."""
        score = self.scores[name].estimate
        if self.metric.key not in _SHARES or np.isnan(score):
            return self.metric.format(score)
        rounded = {f"{other.estimate:.0%}" for other in self.scores.values()}
        is_close = (self.lead and len(rounded) < len(self.scores)) or 0.99 < score < 1
        return f"{score:z.{1 + (0.999 < score < 1) if is_close else 0}%}".replace("-", "−")


def read_quality(run: Run) -> Quality:
    """Of a trained run, from its strongest evidence so far."""
    trained, board = training_summary(run), strongest_scoreboard(run)
    check = trained.check
    if board is None:
        found = {"tabnet": check.score, "baseline": check.baseline}
        scores = {name: Interval(score, np.nan, np.nan) for name, score in found.items()}
        return Quality(METRICS[check.metric], scores, check.beats_baseline, 0, trained.rows["test"])
    key = board.default_metric
    # As on Train: R² orders models as RMSE does, which has the steadier interval.
    gain = board.gain("rmse" if key == "r2" else key, "tabnet", "baseline")
    errors = board.scores.get("mae")
    return Quality(
        METRICS[key],
        {name: board.scores[key][name] for name in _NAMES},
        has_learned=gain.side > 0,
        lead=board.gain(key).side,
        rows=board.test_rows,
        folds=board.folds,
        mean_errors=(errors["tabnet"].estimate, errors["baseline"].estimate) if errors else None,
    )


def quality_answer(quality: Quality, target: str) -> str:
    ours, guess, metric = quality.text("tabnet"), quality.text("baseline"), quality.metric
    if not quality.has_learned:
        return (
            f"TabNet does not clearly predict {target} better than guessing ({metric.label} {ours} "
            f"against {guess}), so do not rely on what follows."
        )
    if metric.key == "r2" and quality.scores["tabnet"].estimate > 0:
        return f"TabNet explains {ours} of the variation in {target}."
    claim = _CLAIMS.get(metric.key, _OTHER_CLAIM).format(
        target=target, score=ours, name=metric.label
    )
    return f"{claim}, against {guess} for guessing."


def quality_lines(quality: Quality) -> list[str]:
    lines = []
    if quality.mean_errors and quality.metric.key != "mae":
        ours, guess = (plain_number(float(f"{error:.3g}")) for error in quality.mean_errors)
        lines.append(f"It is off by {ours} on average; guessing the mean is off by {guess}.")
    if "xgboost" in quality.scores:
        theirs, ours = quality.text("xgboost"), quality.text("tabnet")
        verdict = ("is not clearly better or worse", "does worse", "does better")[quality.lead]
        told = f"also scores {ours}" if theirs == ours else f"{verdict}: {theirs} against {ours}"
        lines.append(f"XGBoost, the usual choice for tables, {told}.")
    rounds = f", in {quality.folds} rounds" if quality.folds > 1 else ""
    return [*lines, f"Measured on {counted(quality.rows, 'row')} kept out of training{rounds}."]


def quality_chart(quality: Quality) -> go.Figure:
    names, scores, metric = list(quality.scores), quality.scores.values(), quality.metric
    has_intervals = not np.isnan(quality.scores["tabnet"].low)
    bars = go.Bar(
        x=[score.estimate for score in scores],
        y=[f"{_NAMES[name]}  <b>{quality.text(name)}</b>" for name in names],
        orientation="h",
        marker_color=[colour_of(name) for name in names],
        error_x={
            "array": [score.high - score.estimate for score in scores],
            "arrayminus": [score.estimate - score.low for score in scores],
            "visible": has_intervals,
            "color": "#6b7689",
            "thickness": 1.5,
        },
        hovertemplate="%{x:.4~g}<extra></extra>",
    )
    axis = {"tickformat": ".0%", "range": [0, 1.02]} if metric.key in _SHARES else {}
    better = "higher" if metric.higher_is_better else "lower"
    whiskers = ", with 95% intervals" if has_intervals else ""
    return styled(
        go.Figure(bars),
        height=135,
        margin={"t": 4, "b": 4},
        xaxis={
            "title": {"text": f"{metric.label}{whiskers}; {better} is better", "font_size": 12},
            **axis,
        },
        yaxis={"autorange": "reversed", "type": "category"},
    )
