"""The run's decision for the report, the command line, the notebook and Summary."""

import json
from dataclasses import asdict, dataclass
from typing import Any

import plotly.graph_objects as go

from tabnet_core.display.blocks import Block, Chart, Section, Table, Text, facts
from tabnet_core.display.views import Subject
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.decide import charts, sentences
from tabnet_core.features.decide.choosing import choose_threshold, usual_budget
from tabnet_core.features.decide.outcome import Outcome
from tabnet_core.features.decide.stages import score_rows
from tabnet_core.features.decide.unusual import Far, Unusual
from tabnet_core.measures.threshold import Threshold
from tabnet_core.runs.context import Workspace
from tabnet_core.runs.run import Run

_TEST_FIGURES = ("rows", "members", "acted", "found", "precision", "recall", "lift", "savings")


@dataclass(frozen=True)
class Decision:
    answer: str
    detail: str  # in full
    brief: str  # the same for someone who did not make the run
    cautions: list[str]


def _assess(run: Run) -> Outcome | Unusual:
    scores = run.job(score_rows).result
    if not scores.classes:
        return Unusual(scores, Far())
    sought, example = scores.usual_sought, usual_budget(scores)
    return Outcome(scores, run.choice(Threshold) or choose_threshold(scores, sought, example))


def read_decision(run: Run) -> Decision:
    """Of a run whose rows are scored."""
    found = _assess(run)
    if isinstance(found, Unusual):
        return Decision(
            sentences.unusual_answer(found),
            sentences.unusual_evidence(found),
            "Such rows are unusual, not necessarily wrong." if found.is_far.any() else "",
            sentences.range_cautions(found),
        )
    answer, rule = sentences.answer(found), sentences.rule_sentence(found)
    if run.choice(Threshold) is None:
        detail = f"{rule} This budget is an example: predictions give the most probable class."
        return Decision(answer, detail, "That budget is an example: no rule is chosen yet.", [])
    brief = f"The rule, which predictions follow: act on {found.threshold.rule(found.label)}."
    if costs := found.threshold.costs:
        brief += f" It assumes that {sentences.costs_text(costs)}."
    detail = f"{rule} Predictions use this threshold."
    return Decision(answer, detail, brief, sentences.threshold_cautions(found))


def describe(subject: Subject) -> Section:
    found, decision = _assess(subject.run), read_decision(subject.run)
    blocks: list[Block] = [Text(decision.detail), *(Text(c, "warning") for c in decision.cautions)]
    if isinstance(found, Unusual):
        blocks.append(Chart(charts.distance_chart(found), "How far rows are off"))
        if subject.include_rows:
            blocks.append(Chart(charts.unusual_chart(found), "The rows"))
        return Section(decision.answer, [*blocks, Text(sentences.range_sentence(found), "caption")])
    figures = {name: f.in_words(text) for name, (f, text) in sentences.key_figures(found).items()}
    blocks += [
        *(Chart(f, title, is_narrow=True) for title, f in charts.outcome_charts(found).items()),
        facts({**figures}, "On the test rows", "Estimate (95% interval)"),
        Table(sentences.strategies(found), is_narrow=True),
        Text(sentences.limits_sentence(found), "caption"),
    ]
    return Section(decision.answer, blocks)


def _is_decided(run: Run) -> bool:
    return run.choice(Threshold) is not None and run.job(score_rows).status.done


def answers(workspace: Workspace) -> dict[str, str]:
    if not _is_decided(workspace.run):
        return {}
    decision = read_decision(workspace.run)
    return {"decision": f"{decision.answer} {decision.detail}"}


def as_json(workspace: Workspace) -> dict[str, Any]:
    if not _is_decided(workspace.run):
        return {}
    outcome = _outcome(workspace)
    decision = {
        "threshold": asdict(outcome.threshold) | {"sought": outcome.label},
        "verdict": outcome.verdict,
        "test": {name: getattr(outcome, name) for name in _TEST_FIGURES},
    }
    text = json.dumps(decision, default=asdict)
    return {"decision": json.loads(text, parse_constant=lambda not_a_number: None)}


def _outcome(workspace: Workspace) -> Outcome:
    if isinstance(found := _assess(workspace.run), Unusual):
        raise TabNetLensError("This chart is for classes. For a number, use plot.decide().")
    return found


def plot_decide(workspace: Workspace) -> go.Figure:
    """Gains for classes; for a number, the rows far outside their range."""
    found = _assess(workspace.run)
    return charts.unusual_chart(found) if isinstance(found, Unusual) else charts.gains_chart(found)


def plot_lift(workspace: Workspace) -> go.Figure:
    """How many times as often the likeliest rows are of the class sought."""
    return charts.lift_chart(_outcome(workspace))


def plot_cost(workspace: Workspace) -> go.Figure:
    """The cost of each threshold, at the stored costs."""
    if not (outcome := _outcome(workspace)).savings:
        raise TabNetLensError("This run has no costs. Enter and store them on the Decide page.")
    return charts.cost_chart(outcome)


def plot_distances(workspace: Workspace) -> go.Figure:
    """How far the test rows lie from their ranges."""
    if isinstance(found := _assess(workspace.run), Outcome):
        raise TabNetLensError("Ranges are for a number. For classes, use plot.decide().")
    return charts.distance_chart(found)
