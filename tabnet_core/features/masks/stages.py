"""The stages behind the Masks and One row pages, and how their results are read back."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.encoding import level_key
from tabnet_core.errors import quote_some
from tabnet_core.features.masks.faithfulness import measure_faithfulness
from tabnet_core.features.masks.picks import pick_rows
from tabnet_core.features.masks.sample import MaskFacts, MaskSample, parts_of_table, sample_masks
from tabnet_core.features.masks.view import Clusters, MaskView
from tabnet_core.features.rankings.methods.shap_tabnet import background_rows
from tabnet_core.features.train.stages import TrainingSummary
from tabnet_core.measures.conditions import Rule
from tabnet_core.runs.context import Context
from tabnet_core.runs.job import Job
from tabnet_core.runs.run import Run


def collect(context: Context) -> None:
    context.report(0, "Reading the masks")
    from tabnet_core.features.masks.clusters import find_clusters

    model, problem, seed = context.models["tabnet"], context.problem, context.spec.seed
    sample = sample_masks(model, problem, seed)
    facts = MaskFacts(
        target=context.spec.target,
        classes=[level_key(level) for level in problem.classes],
        names=[problem.names[index] for index in model.features_.columns],
        member=model.member_,
        labelled_rows=len(problem.y),
    )
    context.report(0.5, "Grouping the rows")
    cells = context.table[facts.names].iloc[sample.table_rows]
    clusters = find_clusters(sample.aggregates.mean(axis=0), cells, seed)
    view = MaskView(sample, facts, clusters, context.table, np.arange(len(cells)))
    context.save("sample", vars(sample))
    context.save("facts", facts)
    context.save("clusters", clusters)
    context.save("picks", pick_rows(model, problem, view, seed))
    # With these two, One row need not encode and split the whole table.
    context.save("background", background_rows(model, problem, seed))
    context.save("parts", parts_of_table(problem, len(context.table)))


def check_faithfulness(context: Context) -> None:
    doing = "Replacing columns"
    context.report(0, doing)
    model, seed = context.models["tabnet"], context.spec.seed
    result = measure_faithfulness(model, context.problem, seed, lambda f: context.report(f, doing))
    context.save("faithfulness", vars(result))


def read_masks(
    run: Run, table: pd.DataFrame, read: Callable[[Job, str], Any] = Job.read
) -> MaskView:
    """Of a run whose "masks" stage is done. Pages pass their cached `read`."""
    job = run.job("masks")
    sample, stored = MaskSample(**read(job, "sample")), read(job, "clusters")
    clusters = Clusters(
        np.array(stored["labels"]),
        np.array(stored["places"]),
        [Rule(**rule) for rule in stored["rules"]],
        stored["separation"],
    )
    facts = MaskFacts(**read(job, "facts"))
    return MaskView(sample, facts, clusters, table, np.arange(len(sample.y)))


def unseen_columns(run: Run, seen: list[str]) -> dict[str, list[str]]:
    """The inputs that the network never sees, by the reason."""
    unseen = set(run.spec.columns).difference(seen)
    excluded = unseen.intersection(run.spec.exclude)
    screened = unseen.intersection(TrainingSummary.of(run).screened_out)
    reasons = {
        "excluded in the settings": excluded,
        "screened out before training": screened,
        "constant in the training rows": unseen - excluded - screened,
    }
    return {
        reason: [name for name in run.spec.columns if name in names]
        for reason, names in reasons.items()
        if names
    }


def unseen_note(unseen: dict[str, list[str]], most: int = 5) -> str:
    parts = [f"{quote_some(names, most)} ({reason})" for reason, names in unseen.items()]
    return f"With no attention and no influence: {'; '.join(parts)}." if parts else ""
