"""Scoring the table, and finding the reasons for a list."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from tabnet_core.features.decide.listing import pick_rows
from tabnet_core.features.decide.reasons import reasons_in_words
from tabnet_core.features.decide.scores import Scores, score_table
from tabnet_core.features.decide.unusual import Far, Side
from tabnet_core.features.train import train
from tabnet_core.measures.tabnet_shap import background_rows
from tabnet_core.measures.threshold import Threshold
from tabnet_core.runs.context import Context
from tabnet_core.runs.job import Job
from tabnet_core.runs.run import Run
from tabnet_core.runs.stage import stage

MOST_WITH_REASONS = 50_000


@stage("decide", "Scores to decide on", needs=(train,), place=35)
def score_rows(context: Context) -> Scores:
    report = partial(context.report, message="Scoring every row")
    report(0)
    X = context.table[list(context.spec.columns)]
    return score_table(context.models["tabnet"], X, context.problem, context.spec.target, report)


@dataclass(frozen=True, eq=False)
class ListReasons:
    texts: pd.DataFrame  # for the first rows of the list, in its order


@stage("list_reasons", "Reasons", needs=(score_rows,), private=True)
def explain_list(
    context: Context, scope: str, rows: int, sought: int, side: Side | None
) -> ListReasons:
    """Lists that differ only in their threshold are the top of one order, so `rows` names one."""
    report = partial(context.report, message="Weighing each row's columns")
    report(0)
    scores, model = context.run.job(score_rows).result, context.models["tabnet"]
    picked = pick_rows(scores, Far(side, 0) if side else Threshold(sought, 0), scope).picked[:rows]
    cells = context.table[list(context.spec.columns)].iloc[scores.rows[picked]]
    codes, explained = model.encoder.transform(cells), np.full(len(cells), sought)
    background = background_rows(model, context.problem, context.spec.seed)
    return ListReasons(reasons_in_words(model, cells, codes, background, explained, report))


def reasons_job(run: Run, rule: Threshold | Far, scope: str, rows: int) -> Job[ListReasons]:
    sought, side = (0, rule.side) if isinstance(rule, Far) else (rule.sought, None)
    rows = min(rows, MOST_WITH_REASONS)
    return run.job(explain_list, scope=scope, rows=rows, sought=sought, side=side)
