"""The run's findings so far, topic by topic. The page and the report's first page both show it."""

from collections.abc import Callable
from dataclasses import dataclass, field

import plotly.graph_objects as go

from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError
from tabnet_core.features import comparison, rankings
from tabnet_core.features.decide import read_decision, score_rows
from tabnet_core.features.effects import effect_sentences, measure_effects, small_effects
from tabnet_core.features.errors import error_cautions, find_errors, weakest_segment
from tabnet_core.features.summary import quality
from tabnet_core.features.train import honesty_sentence, train, training_summary
from tabnet_core.measures.threshold import Threshold
from tabnet_core.runs.run import Run
from tabnet_core.runs.stage import Stage
from tabnet_core.words import in_words

_MOST_COLUMNS, _MOST_CURVES = 5, 3


@dataclass(frozen=True)
class Finding:
    lines: list[str] = field(default_factory=list)
    points: list[str] = field(default_factory=list)  # a list under the lines
    figure: go.Figure | None = None
    cautions: list[str] = field(default_factory=list)
    caption: str = ""  # of the figure


@dataclass(frozen=True)
class Topic:
    title: str
    pages: dict[str, str]  # that say more, with their titles
    stages: tuple[Stage, ...]
    read: Callable[[Run, Problem, bool], Finding]  # given whether the screen is narrow
    is_wide: bool = False  # its chart goes under its words, and not beside them


@dataclass(frozen=True)
class Digest:
    answer: str
    findings: list[tuple[Topic, Finding]]
    cautions: list[str]


def _quality(run: Run, *_: object) -> Finding:
    found, board = quality.read_quality(run), comparison.strongest_scoreboard(run)
    cautions = comparison.cautions(board, found.metric.key) if board else []
    trained = training_summary(run)
    # Ranges that do not hold are among the decision's cautions.
    if trained.probabilities and trained.probabilities.verdict not in ("holds", "unclear"):
        cautions = [*cautions, str(honesty_sentence(trained, run.spec))]
    return Finding(quality.quality_lines(found), [], quality.quality_chart(found), cautions)


def _columns(run: Run, problem: Problem, narrow: bool) -> Finding:
    findings = rankings.read_findings(run, problem)
    if findings is None:
        return Finding()
    directions = effect_sentences(run)
    leading = f"Ranked highest so far: {in_words(list(findings.order())[:_MOST_CURVES])}."
    if findings.groups and not findings.groups.needs.too_few:
        needs = findings.groups.needs.needed
        # Of columns that stand in for each other, the one that the model leans on.
        names = [next((n for n in directions if n in need.columns), "") for need in needs]
    else:
        names = list(findings.order())
    unit = "percentage points" if problem.classes else f"units of {run.spec.target}"
    names = [name for name in names if name in directions][:_MOST_COLUMNS]
    return Finding(
        [rankings.lead(findings) if findings.groups else leading],
        [directions[name] for name in names],
        small_effects(run, names[:_MOST_CURVES], narrow=narrow) if names else None,
        rankings.cautions(findings),
        f"Each chart shows how far a column moves the prediction from its average, in {unit}.",
    )


def _weakness(run: Run, *_: object) -> Finding:
    if (sentence := weakest_segment(run)) is None:
        return Finding()
    if run.choice(Threshold):
        sentence += " This judges each row's most probable class, not the rule to act on."
    return Finding([sentence], cautions=error_cautions(run))


def _decision(run: Run, *_: object) -> Finding:
    if not run.job(score_rows).status.done:
        return Finding()
    decision = read_decision(run)
    return Finding([decision.answer, decision.brief], cautions=decision.cautions)


TOPICS = (
    Topic("How good it is", {"comparison": "TabNet vs XGBoost"}, (comparison.compare,), _quality),
    Topic(
        "What it goes by",
        {"rankings": "Rankings", "effects": "Effects"},
        (*rankings.FIRST_PASS, measure_effects, rankings.find_needed),
        _columns,
        is_wide=True,
    ),
    Topic("Where it is weakest", {"errors": "Errors"}, (find_errors,), _weakness),
    Topic("What to act on", {"decide": "Decide"}, (score_rows,), _decision),
)
NO_CAUSE = "All of this describes patterns in the table. None of it shows a cause."


def read_digest(run: Run, problem: Problem, *, narrow: bool = False) -> Digest:
    """Of a trained run. A damaged result costs only its own topic."""
    findings = [(topic, _read(topic, run, problem, narrow)) for topic in TOPICS]
    cautions = [
        *(caution for _, finding in findings for caution in finding.cautions),
        *run.spec.warnings,
        *run.job(train).status.warnings,
    ]
    answer = quality.quality_answer(quality.read_quality(run), run.spec.target)
    return Digest(answer, findings, list(dict.fromkeys(cautions)))


def _read(topic: Topic, run: Run, problem: Problem, narrow: bool) -> Finding:
    try:
        return topic.read(run, problem, narrow)
    except TabNetLensError:
        # The error's own text names a folder on this machine, and a report travels.
        return Finding(["The stored results behind this are damaged."])
