"""The run's decision for the report, the command line, the notebook and Summary."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from tabnet_core.display.blocks import Block, Chart, Section, Table, Text
from tabnet_core.display.subject import Subject
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.decide import charts, sentences
from tabnet_core.features.decide.choosing import choose_threshold, usual_budget
from tabnet_core.features.decide.outcome import Outcome, assess
from tabnet_core.features.decide.scores import Scores
from tabnet_core.features.decide.stages import score_rows
from tabnet_core.features.decide.unusual import Far, find_unusual
from tabnet_core.measures.threshold import Threshold
from tabnet_core.runs.context import Workspace
from tabnet_core.runs.run import Run


@dataclass(frozen=True)
class Decision:
    answer: str
    detail: str  # in full
    brief: str  # the same for someone who did not make the run
    cautions: list[str]


def read_decision(run: Run) -> Decision:
    """Of a run whose rows are scored."""
    scores = run.job(score_rows).result
    if not scores.classes:
        unusual = find_unusual(scores, Far())
        return Decision(
            sentences.unusual_answer(scores, unusual),
            sentences.unusual_evidence(unusual),
            "Such rows are unusual, not necessarily wrong." * bool(unusual.in_table),
            sentences.range_cautions(scores, unusual),
        )
    outcome, is_stored = _outcome(run, scores), run.choice(Threshold) is not None
    rule = outcome.threshold.rule(scores.classes[outcome.threshold.sought])
    standing = "Predictions use this threshold."
    brief = f"The rule, which predictions follow: act on {rule}."
    if costs := outcome.threshold.costs:
        brief += f" It assumes that {sentences.costs_text(costs)}."
    if not is_stored:
        standing = "This budget is an example: predictions give the most probable class."
        brief = "That budget is an example: no rule has been chosen yet."
    return Decision(
        sentences.answer(scores, outcome),
        f"{sentences.rule_sentence(scores, outcome.threshold)} {standing}",
        brief,
        sentences.threshold_cautions(scores, outcome.threshold) if is_stored else [],
    )


def _outcome(run: Run, scores: Scores) -> Outcome:
    stored = run.choice(Threshold)
    return assess(
        scores, stored or choose_threshold(scores, scores.usual_sought, usual_budget(scores))
    )


def describe(subject: Subject) -> Section:
    scores, decision = subject.run.job(score_rows).result, read_decision(subject.run)
    blocks: list[Block] = [Text(decision.detail), *(Text(c, "warning") for c in decision.cautions)]
    if not scores.classes:
        blocks.append(Chart(charts.distance_chart(scores, Far()), "How far rows are off"))
        if subject.include_rows:
            blocks.append(Chart(charts.unusual_chart(scores, Far()), "The rows"))
        blocks.append(Text(sentences.range_sentence(find_unusual(scores, Far())), "caption"))
        return Section(decision.answer, blocks)
    outcome = _outcome(subject.run, scores)
    title, second = ("Cost", charts.cost_chart) if outcome.savings else ("Lift", charts.lift_chart)
    figures = {
        name: sentences.with_limits(interval, text)
        for name, (interval, text) in sentences.key_figures(outcome).items()
    }
    measured = pd.Series(figures, name="Estimate (95% interval)").rename_axis("On the test rows")
    blocks += [
        Chart(charts.gains_chart(scores, outcome), "Gains", is_narrow=True),
        Chart(second(scores, outcome), title, is_narrow=True),
        Table(measured.to_frame(), is_narrow=True),
        Table(sentences.strategies(outcome), is_narrow=True),
        Text(sentences.limits_sentence(outcome), "caption"),
    ]
    return Section(decision.answer, blocks)


def answers(workspace: Workspace) -> dict[str, str]:
    """Nothing until a threshold is stored."""
    run = workspace.run
    if not (run.choice(Threshold) and run.job(score_rows).status.done):
        return {}
    decision = read_decision(run)
    return {"decision": f"{decision.answer} {decision.detail}"}


def as_json(workspace: Workspace) -> dict[str, Any]:
    run = workspace.run
    if not (run.choice(Threshold) and run.job(score_rows).status.done):
        return {}
    scores = run.job(score_rows).result
    outcome = _outcome(run, scores)
    found = asdict(outcome, dict_factory=_with_nulls)
    threshold = found.pop("threshold")
    threshold["sought"] = scores.classes[outcome.threshold.sought]
    return {"decision": {"threshold": threshold, "verdict": outcome.verdict, "test": found}}


def _with_nulls(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return {k: None if isinstance(v, float) and math.isnan(v) else v for k, v in pairs}


def plot_decide(workspace: Workspace) -> go.Figure:
    """Gains for classes; for a number, the rows far outside their range."""
    scores = workspace.run.job(score_rows).result
    if not scores.classes:
        return charts.unusual_chart(scores, Far())
    return charts.gains_chart(scores, _outcome(workspace.run, scores))


def plot_lift(workspace: Workspace) -> go.Figure:
    """How many times as often the likeliest rows are of the class sought."""
    scores = workspace.run.job(score_rows).result
    if not scores.classes:
        raise TabNetLensError("Lift is for classes. For a number, use plot.decide().")
    return charts.lift_chart(scores, _outcome(workspace.run, scores))


def plot_cost(workspace: Workspace) -> go.Figure:
    """The cost of each threshold, at the stored costs."""
    scores, stored = workspace.run.job(score_rows).result, workspace.run.choice(Threshold)
    if not (stored and stored.costs):
        raise TabNetLensError("This run has no costs. Enter and store them on the Decide page.")
    return charts.cost_chart(scores, assess(scores, stored))


def plot_distances(workspace: Workspace) -> go.Figure:
    """How far the test rows lie from their ranges."""
    scores = workspace.run.job(score_rows).result
    if scores.classes:
        raise TabNetLensError("Ranges are for a number. For classes, use plot.decide().")
    return charts.distance_chart(scores, Far())
