"""The stages behind the Masks and One row pages, and how their results are read back."""

from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter

import numpy as np
import pandas as pd

from tabnet_core.data.encoding import level_key
from tabnet_core.features.masks.faithfulness import Faithfulness, measure_faithfulness
from tabnet_core.features.masks.picks import pick_rows
from tabnet_core.features.masks.sample import MaskFacts, MaskSample, parts_of_table, sample_masks
from tabnet_core.features.masks.view import Clusters, MaskView
from tabnet_core.features.train import train
from tabnet_core.measures.tabnet_shap import background_rows
from tabnet_core.measures.threshold import Threshold
from tabnet_core.runs.context import Context
from tabnet_core.runs.job import Job
from tabnet_core.runs.run import Run
from tabnet_core.runs.stage import stage


@dataclass(frozen=True, eq=False)
class Masks:
    sample: MaskSample
    facts: MaskFacts
    clusters: Clusters
    picks: dict[str, list[int]]  # notable rows of the table, by the label of their button
    # With these two, One row need not encode and split the whole table.
    background: np.ndarray
    parts: np.ndarray


@stage("masks", "Masks", needs=(train,), place=20)
def collect_masks(context: Context) -> Masks:
    context.report(0, "Reading the masks")
    from tabnet_core.features.masks.clusters import find_clusters

    model, problem, seed = context.models["tabnet"], context.problem, context.spec.seed
    parts = parts_of_table(problem, len(context.table))
    sample = sample_masks(model, problem, parts, seed)
    facts = MaskFacts(
        target=context.spec.target,
        classes=[level_key(level) for level in problem.classes],
        names=[problem.names[index] for index in model.features.columns],
        member=model.member,
        labelled_rows=len(problem.y),
        closed=model.closed,
    )
    context.report(0.5, "Grouping the rows")
    cells = context.table[facts.names].iloc[sample.table_rows]
    clusters = find_clusters(sample.aggregates.mean(axis=0), cells, seed)
    view = MaskView(sample, facts, clusters, context.table, np.arange(len(cells)))
    picks = pick_rows(model, problem, view, seed)
    return Masks(sample, facts, clusters, picks, background_rows(model, problem, seed), parts)


@stage(
    "faithfulness",
    "Faithfulness of masks",
    needs=(collect_masks,),
    place=60,
    from_format_1=itemgetter("faithfulness"),
)
def check_faithfulness(context: Context, again: bool = False) -> Faithfulness:
    """`again` gives a second result a folder of its own, where the first lacks the controls."""
    context.report(0, "Replacing columns")
    report = partial(context.report, message="Replacing columns")
    return measure_faithfulness(
        context.models["tabnet"], context.problem, context.spec.seed, report
    )


def faithfulness_job(run: Run) -> Job[Faithfulness]:
    again = run.job(check_faithfulness, again=True)
    return again if again.status.done else run.job(check_faithfulness)


def read_masks(run: Run, table: pd.DataFrame) -> MaskView:
    """Of a run whose masks are done."""
    masks = run.job(collect_masks).result
    view = MaskView(
        masks.sample, masks.facts, masks.clusters, table, np.arange(len(masks.sample.y))
    )
    return replace(view, threshold=run.choice(Threshold), reading=run.spec.reading)
