"""The verdict on TabNet and XGBoost, for the report, the command line and the notebook."""

from typing import Any

import numpy as np

from tabnet_core.display.blocks import Block, Chart, Section, Table, Text
from tabnet_core.display.views import Subject
from tabnet_core.features.comparison import tables
from tabnet_core.features.comparison.charts import classes, regression, scores
from tabnet_core.features.comparison.contest import USUAL
from tabnet_core.features.comparison.result import Comparison
from tabnet_core.features.comparison.scoreboard import LABELS
from tabnet_core.features.comparison.stages import tune
from tabnet_core.features.comparison.trials import search_sentence
from tabnet_core.features.comparison.verdict import basis, verdict
from tabnet_core.features.comparison.view import View, scored_jobs, strongest_scoreboard
from tabnet_core.runs.context import Workspace
from tabnet_core.words import listed


def describe(subject: Subject) -> Section:
    view = View.of(subject.run, subject.problem)
    notes = [*tables.verdict_notes(view), *view.jobs[view.basis].status.warnings]
    blocks: list[Block] = [
        Text(basis(view.board), "caption"),
        Text(subject.discreet(" ".join(notes)), "note"),
        Chart(scores.overview_chart(view), "Scores with 95% intervals, and times"),
        Chart(scores.gap_chart(view), "The gap between the two"),
        Text("A model wins when the whole 95% interval lies on its side.", "caption"),
        Table(tables.score_table(view.board)),
        Text(tables.score_note(view), "caption"),
        Table(tables.cost_table(view.board)),
        Text(tables.cost_note(view), "caption"),
        *_predictions(view, subject.include_rows),
        *_tuned(view),
    ]
    return Section(verdict(view.board, view.metric.key), blocks)


def _predictions(view: View, include_rows: bool) -> list[Block]:
    if not view.problem.is_classification:
        errors = Text(regression.errors_sentence(view))
        if not include_rows:
            return [errors]
        return [Chart(regression.predictions_chart(view), "Predicted against actual"), errors]
    confusion = Chart(classes.confusion_chart(view), "Which classes are confused, on the test rows")
    if len(view.problem.classes) > 2 or not np.ptp(view.y):
        return [confusion]
    sought = classes.Sought.of(view)
    roc, calibration = classes.roc_chart(sought), classes.calibration_chart(sought)
    return [
        confusion,
        Chart(roc, f"ROC, for {sought.label}", is_narrow=True),
        Chart(calibration, f"Calibration, for {sought.label}", is_narrow=True),
    ]


def _tuned(view: View) -> list[Block]:
    done = [job for job in view.run.requested_jobs(tune) if job.status.done]
    if not done:
        return []
    job, board = done[-1], done[-1].result.scoreboard
    assert board
    return [
        Text("After tuning", "heading"),
        Text(verdict(board, job.parameters["metric"])),
        Text(search_sentence(job.result.trials, len(view.problem.split.valid)), "note"),
        Table(tables.rivals_table({"before": view.shared.scoreboard, "tuned": board})),
    ]


def comparison_of(workspace: Workspace) -> Comparison:
    """What `compare_models` gives, from the strongest evidence that the run has."""
    view = View.of(workspace.run, workspace.problem)
    return Comparison.of(view.board, view.metric.key)


def answers(workspace: Workspace) -> dict[str, str]:
    if not scored_jobs(workspace.run):
        return {}
    view = View.of(workspace.run, workspace.problem)
    board, metric, notes = view.board, view.metric, tables.verdict_notes(view)
    if set(board.trained) - set(USUAL):  # The verdict alone would not show the added models.
        found = board.summary()[metric.key]
        each = [f"{LABELS[name]} {metric.format(found[name])}" for name in board.trained]
        notes.insert(0, f"{metric.label}: {listed(each)}.")
    told = {"comparison": verdict(board, metric.key), "comparison_notes": " ".join(notes)}
    return {key: sentence for key, sentence in told.items() if sentence}


def as_json(workspace: Workspace) -> dict[str, Any]:
    board = strongest_scoreboard(workspace.run)
    if board is None:
        return {"comparison": None}
    metric, scores = board.default_metric, board.summary()
    defined = scores.astype(object).where(np.isfinite(scores), None).to_dict("index")
    return {"comparison": {"metric": metric, "winner": board.winner(metric), "scores": defined}}
