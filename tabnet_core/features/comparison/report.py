"""The verdict on TabNet and XGBoost, with the scores and costs behind it."""

from typing import Any

import numpy as np

from tabnet_core.display.blocks import Block, Chart, Section, Table, Text
from tabnet_core.display.subject import Subject
from tabnet_core.features.comparison import plots
from tabnet_core.features.comparison.charts import regression, scores
from tabnet_core.features.comparison.result import Comparison
from tabnet_core.features.comparison.stages import (
    compare,
    read_scoreboard,
    scored_jobs,
    strongest_scoreboard,
    tune,
)
from tabnet_core.features.comparison.trials import search_sentence
from tabnet_core.features.comparison.verdict import basis, cautions, verdict
from tabnet_core.measures.metrics import positive_class
from tabnet_core.runs.context import Workspace


def describe(subject: Subject) -> Section:
    job = list(scored_jobs(subject.run).values())[-1]
    board = read_scoreboard(job)
    metric = board.default_metric
    notes = [*cautions(board, metric), *job.status.warnings]
    blocks: list[Block] = [
        Text(basis(board), "caption"),
        Text(subject.discreet(" ".join(notes)), "note"),
        Chart(plots.comparison(subject), "Scores with 95% intervals, and times"),
        Chart(plots.comparison_gap(subject), "The gap between the two"),
        Text("A model wins when the whole 95% interval lies on its side.", "caption"),
        Table(scores.score_table(board)),
        Table(scores.cost_table(board)),
        Text(board.costs["xgboost"].note, "caption"),
        *_predictions(subject),
        *_tuned(subject),
    ]
    return Section(verdict(board, metric), blocks)


def _predictions(subject: Subject) -> list[Block]:
    problem = subject.problem
    if not problem.is_classification:
        errors = Text(regression.errors_sentence(problem, plots.rival_outputs(subject)))
        if not subject.include_rows:
            return [errors]
        return [Chart(plots.comparison_predictions(subject), "Predicted against actual"), errors]
    blocks: list[Block] = [
        Chart(plots.confusion(subject), "Which classes are confused, on the test rows")
    ]
    if len(problem.classes) == 2 and np.ptp(problem.y[problem.split.test]):
        sought = problem.classes[positive_class(problem)]
        for title, draw in (("ROC", plots.roc), ("Calibration", plots.comparison_calibration)):
            blocks.append(Chart(draw(subject), f"{title}, for {sought}", is_narrow=True))
    return blocks


def _tuned(subject: Subject) -> list[Block]:
    done = [job for job in subject.run.requested_jobs(tune) if job.status.done]
    if not done:
        return []
    job, board = done[-1], read_scoreboard(done[-1])
    return [
        Text("After tuning", "heading"),
        Text(verdict(board, job.parameters["metric"])),
        Text(search_sentence(job.result.trials, len(subject.problem.split.valid)), "note"),
        Table(scores.score_table(board)),
    ]


def comparison_of(workspace: Workspace) -> Comparison:
    """What `compare_models` gives, from the strongest evidence that the run has."""
    return Comparison.of(
        strongest_scoreboard(workspace.run) or workspace.run.job(compare).result.scoreboard
    )


def answers(workspace: Workspace) -> dict[str, str]:
    board = strongest_scoreboard(workspace.run)
    return {"comparison": verdict(board, board.default_metric)} if board else {}


def as_json(workspace: Workspace) -> dict[str, Any]:
    board = strongest_scoreboard(workspace.run)
    if board is None:
        return {"comparison": None}
    metric, scores = board.default_metric, board.summary()
    defined = scores.astype(object).where(np.isfinite(scores), None).to_dict("index")
    return {"comparison": {"metric": metric, "winner": board.winner(metric), "scores": defined}}
