"""The verdict on TabNet and XGBoost, with the scores and costs behind it."""

from typing import Any

import numpy as np

from tabnet_core.display.blocks import Block, Chart, Section, Table, Text
from tabnet_core.display.subject import Subject
from tabnet_core.features.comparison.charts import classes, regression, scores
from tabnet_core.features.comparison.scoreboard import RIVALS, positive_class
from tabnet_core.features.comparison.stages import (
    compare,
    read_scoreboard,
    scored_jobs,
    strongest_scoreboard,
    tune,
)
from tabnet_core.features.comparison.verdict import basis, cautions, verdict
from tabnet_core.runs.context import Workspace

_THRESHOLD = 0.5


def describe(subject: Subject) -> Section:
    boards = {label: read_scoreboard(job) for label, job in scored_jobs(subject.run).items()}
    board = list(boards.values())[-1]
    metric = board.default_metric
    blocks: list[Block] = [
        Text(basis(board), "caption"),
        Text(subject.discreet(" ".join(cautions(board, metric))), "note"),
        Chart(scores.overview_chart(board, metric), "Scores with 95% intervals, and times"),
        Chart(scores.difference_chart(boards, metric), "The gap between the two"),
        Text("A model wins when the whole 95% interval lies on its side.", "caption"),
        Table(scores.score_table(board)),
        Table(scores.cost_table(board)),
        *_predictions(subject),
        *_tuned(subject),
    ]
    return Section(verdict(board, metric), blocks)


def _predictions(subject: Subject) -> list[Block]:
    problem, stored = subject.problem, subject.run.job(compare).result.outputs
    outputs, y = {name: stored[name] for name in RIVALS}, problem.y[problem.split.test]
    if not problem.is_classification:
        blocks: list[Block] = [Text(regression.errors_sentence(problem, outputs))]
        if subject.include_rows:
            target = subject.run.spec.target
            dots = regression.predicted_against_actual_chart(problem, outputs, target)
            blocks.insert(0, Chart(dots, "Predicted against actual"))
        return blocks
    predicted = {name: chances.argmax(axis=1) for name, chances in outputs.items()}
    confusion = classes.confusion_chart(y, predicted, problem.classes)
    blocks = [Chart(confusion, "Which classes are confused, on the test rows")]
    if len(problem.classes) == 2 and y.min() < y.max():
        sought = positive_class(problem)
        member, chances = y == sought, {name: out[:, sought] for name, out in outputs.items()}
        figures = {
            "ROC": classes.roc_chart(member, chances, _THRESHOLD),
            "Calibration": classes.calibration_chart(member, chances),
        }
        for title, figure in figures.items():
            blocks.append(Chart(figure, f"{title}, for {problem.classes[sought]}", is_narrow=True))
    return blocks


def _tuned(subject: Subject) -> list[Block]:
    done = [job for job in subject.run.requested_jobs(tune) if job.status.done]
    if not done:
        return []
    board = read_scoreboard(done[-1])
    return [
        Text("After tuning", "heading"),
        Text(verdict(board, done[-1].parameters["metric"])),
        Table(scores.score_table(board)),
    ]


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
