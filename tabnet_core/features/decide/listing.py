"""The list to act on: which rows of the table, in which order, with which columns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tabnet_core.data.choices import Choices
from tabnet_core.data.review import written_rows
from tabnet_core.data.written import free_name
from tabnet_core.features.decide.scores import PARTS, TEST, UNLABELLED, VALIDATION, Scores
from tabnet_core.features.decide.unusual import Far
from tabnet_core.measures.threshold import Threshold
from tabnet_core.runs.original import original_of
from tabnet_core.runs.run import Run
from tabnet_core.runs.spec import RunSpec

SCOPES = {
    "All rows": tuple(range(len(PARTS))),
    "Held-out rows": (VALIDATION, TEST),
    "Rows without an outcome": (UNLABELLED,),
}


@dataclass(frozen=True, eq=False)
class Listing:
    picked: np.ndarray  # positions in the scores, the most urgent first
    among: int
    past_budget: int = 0  # rows that reach the threshold, but are left off


def scopes_of(scores: Scores) -> list[str]:
    """The first is the usual one. A row without its number cannot be far from a range."""
    *known, unknown = SCOPES
    if not (scores.classes and (scores.parts == UNLABELLED).any()):
        return known
    return [unknown, *known] if scores.open_rows else [*known, unknown]


def pick_rows(scores: Scores, rule: Threshold | Far, scope: str) -> Listing:
    inside = np.isin(scores.parts, SCOPES[scope])
    if isinstance(rule, Far):
        chosen, urgency = rule.selects(scores.distances), np.abs(scores.distances)
    else:
        chosen, urgency = rule.selects(scores.outputs), scores.outputs[:, rule.sought]
    picked = np.flatnonzero(chosen & inside)
    picked = picked[np.argsort(-urgency[picked], kind="stable")]
    most = rule.budget.rows if isinstance(rule, Threshold) and rule.budget else len(picked)
    return Listing(picked[:most], int(inside.sum()), max(0, len(picked) - most))


def list_table(
    table: pd.DataFrame,
    spec: RunSpec,
    scores: Scores,
    rule: Threshold | Far,
    picked: np.ndarray,
    reasons: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """The row's number and ids, our columns, then the rest of the user's."""
    rows = scores.rows[picked]
    theirs = table.iloc[rows].reset_index(drop=True)
    if isinstance(rule, Far):
        assert scores.ranges is not None
        predicted, (low, high) = scores.outputs[picked, 0], scores.ranges[picked].T
        gap = scores.y[picked] - predicted
        exact = {"prediction": predicted, "gap": gap, "range_low": low, "range_high": high}
        width = np.median(np.diff(scores.ranges)) or 1e-12
        figures = {name: v.round(max(0, 4 - int(np.log10(width)))) for name, v in exact.items()}
    else:
        chances = scores.outputs[picked, rule.sought].round(6)
        figures = {f"probability_{scores.classes[rule.sought]}": chances}
    ours = pd.DataFrame({"row": rows, "part": np.array(PARTS)[scores.parts[picked]], **figures})
    ours = ours if reasons is None else ours.join(reasons)
    ours = ours.rename(columns=lambda name: free_name(name, table.columns))
    number, split, *found = ours.columns
    first = [*id_columns(spec, table), spec.target]
    return ours.join(theirs)[[number, *first, *found, *table.columns.drop(first), split]]


def as_in_the_file(run: Run, table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The run's table as the user wrote it, if the file is kept, and its plain numbers' columns."""
    if "choices" not in run.spec.reading or (original := original_of(run)) is None:
        return table, []
    written = written_rows(original, Choices.from_json(run.spec.reading["choices"]))
    numbers = [
        str(name)
        for name, cells in table.select_dtypes("number").items()
        if written[name].dtype == "str"
        and pd.to_numeric(written[name], errors="coerce").astype(float).equals(cells.astype(float))
    ]
    return written, numbers


def id_columns(spec: RunSpec, table: pd.DataFrame) -> list[str]:
    """Those of the table that name a row or its group."""
    ignored = spec.reading.get("ignored", {})
    return [name for name in table.columns if ignored.get(name) in ("id", "groups")]
