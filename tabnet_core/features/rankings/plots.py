"""The page's charts, for `run.plot`."""

from collections.abc import Callable
from typing import Any

import plotly.graph_objects as go

from tabnet_core.display.feature import Plot
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.rankings.agreement import agreement_matrix
from tabnet_core.features.rankings.charts.agreement import (
    agreement_heatmap,
    fuji_chart,
    slope_chart,
)
from tabnet_core.features.rankings.charts.needed import needed_chart
from tabnet_core.features.rankings.charts.retraining import retraining_chart
from tabnet_core.features.rankings.charts.san import attention_heatmap
from tabnet_core.features.rankings.charts.scores import scores_chart
from tabnet_core.features.rankings.charts.shap import ShapView, beeswarm, dependence_plot
from tabnet_core.features.rankings.charts.stability import stability_chart
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.features.rankings.stages import (
    FIRST_PASS,
    find_needed,
    findings_of,
    read_proofs,
    repeat_rankings,
    retrain,
)
from tabnet_core.features.rankings.tables import class_output
from tabnet_core.models.arguments import check_choice
from tabnet_core.runs.context import Workspace

_MOST_COLUMNS = 25


def rankings(workspace: Workspace) -> go.Figure:
    """The score lost without each needed column, or the ranks where none is needed."""
    needs = findings_of(workspace).needs
    return needed_chart(needs) if needs and needs.needed else stability(workspace)


def stability(workspace: Workspace, *, method: str | None = None) -> go.Figure:
    """Each rank's range, and one method's scores beside those of decoys."""
    findings = findings_of(workspace)
    key = _method(findings, method or findings.counted[0])
    return stability_chart(findings, key, findings.order()[:_MOST_COLUMNS])


def ranking_scores(workspace: Workspace) -> go.Figure:
    """Each method's raw scores."""
    findings = findings_of(workspace)
    return scores_chart(findings.scores.loc[findings.order()[:_MOST_COLUMNS]])


def agreement(workspace: Workspace, *, measure: str = "spearman", k: Any = None) -> go.Figure:
    """How far each pair of methods agrees, by "spearman", "fuji" or "overlap"."""
    matrix = agreement_matrix(findings_of(workspace).scores, measure, k)
    return agreement_heatmap(matrix, signed=measure == "spearman")


def rank_slopes(
    workspace: Workspace, *, first: str = "tabnet", second: str = "shap_xgboost"
) -> go.Figure:
    """Each column's rank by two methods."""
    findings = findings_of(workspace)
    return slope_chart(findings, _method(findings, first), _method(findings, second))


def fuji(workspace: Workspace, *, first: str = "tabnet", second: str = "shap_xgboost") -> go.Figure:
    """How alike two methods' top k columns are, for each k."""
    findings = findings_of(workspace)
    return fuji_chart(findings.scores, _method(findings, first), _method(findings, second))


def retraining(workspace: Workspace, *, evaluator: str = "boosted") -> go.Figure:
    """The test score with each ranking's top k columns, of a "boosted" or "linear" model."""
    proofs = read_proofs(workspace.run.job(retrain))
    return retraining_chart(proofs[check_choice("evaluator", evaluator, tuple(proofs))])


def direction(workspace: Workspace, *, model: str = "tabnet", label: Any = None) -> go.Figure:
    """Signed SHAP values of "tabnet" or "xgboost", for one class."""
    return beeswarm(_view(workspace, model, label))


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
    if unknown := {column, colour_by} - {None, *view.order}:
        raise TabNetLensError(f"This run has no column {unknown.pop()!r}. Check the spelling.")
    return dependence_plot(view, column or view.order[0], colour_by)


def san_attention(workspace: Workspace) -> go.Figure:
    """SAN's attention for a sample of rows."""
    findings = findings_of(workspace)
    ranking = findings.first.rankings[_method(findings, "san")]
    return attention_heatmap(findings.problem, ranking, findings.order("san")[:_MOST_COLUMNS])


def _method(findings: Findings, key: str) -> str:
    return check_choice("method", key, tuple(findings.scores))


def _view(workspace: Workspace, model: str, label: Any) -> ShapView:
    findings = findings_of(workspace)
    check_choice("model", model, tuple(findings.shap_models))
    output = class_output(findings.problem, label)
    return ShapView.of(findings, model, output, workspace.run.spec.target)


_OF_THE_FIRST_PASS: list[Callable[..., go.Figure]] = [
    ranking_scores, agreement, rank_slopes, fuji, direction, dependence, san_attention,
]  # fmt: skip
PLOTS = {
    "rankings": Plot(rankings, (*FIRST_PASS, find_needed)),
    "stability": Plot(stability, (repeat_rankings,)),
    "retraining": Plot(retraining, (retrain,)),
    **{draw.__name__: Plot(draw, FIRST_PASS) for draw in _OF_THE_FIRST_PASS},
}
