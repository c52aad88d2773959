"""The page's charts, for `run.plot`."""

from typing import Any

import plotly.graph_objects as go

from tabnet_core.display.feature import Plot
from tabnet_core.display.views import position_of
from tabnet_core.features.rankings import charts, stages
from tabnet_core.features.rankings.direction import ShapView
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.models.arguments import check_choice
from tabnet_core.runs.context import Workspace


def rankings(workspace: Workspace) -> go.Figure:
    """The score lost without each needed column, or the ranks where none is needed."""
    needs = _findings(workspace).needs
    return charts.needed_chart(needs) if needs and needs.needed else stability(workspace)


def stability(workspace: Workspace, *, method: str | None = None) -> go.Figure:
    """Each rank's range, and one method's scores beside those of decoys."""
    findings = _findings(workspace, *filter(None, [method]))
    names = findings.order()[: charts.MOST_COLUMNS]
    return charts.stability_chart(findings, method or findings.counted[0], names)


def ranking_scores(workspace: Workspace) -> go.Figure:
    """Each method's raw scores."""
    findings = _findings(workspace)
    return charts.scores_chart(findings.scores.loc[findings.order()[: charts.MOST_COLUMNS]])


def agreement(workspace: Workspace, *, measure: str = "spearman", k: Any = None) -> go.Figure:
    """How far each pair of methods agrees, by "spearman", "fuji" or "overlap"."""
    return charts.agreement_heatmap(_findings(workspace).scores, measure, k)


def rank_slopes(
    workspace: Workspace, *, first: str = "tabnet", second: str = "shap_xgboost"
) -> go.Figure:
    """Each column's rank by two methods."""
    return charts.slope_chart(_findings(workspace, first, second), first, second)


def fuji(workspace: Workspace, *, first: str = "tabnet", second: str = "shap_xgboost") -> go.Figure:
    """How alike two methods' top k columns are, for each k."""
    return charts.fuji_chart(_findings(workspace, first, second).scores, first, second)


def retraining(workspace: Workspace, *, evaluator: str = "boosted") -> go.Figure:
    """The test score with each ranking's top k columns, of a "boosted" or "linear" model."""
    proofs = stages.read_proofs(workspace.run)
    return charts.retraining_chart(proofs[check_choice("evaluator", evaluator, tuple(proofs))])


def direction(workspace: Workspace, *, model: str = "tabnet", label: Any = None) -> go.Figure:
    """Signed SHAP values of "tabnet" or "xgboost", for one class."""
    return charts.beeswarm(_view(workspace, model, label))


def dependence(
    workspace: Workspace,
    *,
    column: str | None = None,
    colour_by: str | None = None,
    model: str = "tabnet",
    label: Any = None,
) -> go.Figure:
    """One column's SHAP values against its own values."""
    view = _view(workspace, model, label)
    for name in {column, colour_by} - {None}:
        position_of("column", name, view.order)
    return charts.dependence_plot(view, column or view.order[0], colour_by)


def san_attention(workspace: Workspace) -> go.Figure:
    """SAN's attention for a sample of rows."""
    return charts.attention_heatmap(_findings(workspace, "san"))


def _findings(workspace: Workspace, *methods: str) -> Findings:
    """The run's findings, which must hold these methods."""
    findings = stages.findings_of(workspace)
    for key in methods:
        check_choice("method", key, tuple(findings.scores))
    return findings


def _view(workspace: Workspace, model: str, label: Any) -> ShapView:
    findings = _findings(workspace)
    check_choice("model", model, tuple(findings.shap_models))
    return ShapView.of(findings, model, workspace.run.spec.target, label)


_EARLY: list = [ranking_scores, agreement, rank_slopes, fuji, direction, dependence, san_attention]
PLOTS = {
    "rankings": Plot(rankings, (*stages.FIRST_PASS, stages.find_needed)),
    "stability": Plot(stability, (stages.repeat_rankings,)),
    "retraining": Plot(retraining, (stages.retrain,)),
    **{draw.__name__: Plot(draw, stages.FIRST_PASS) for draw in _EARLY},
}
