"""Where TabNet and XGBoost differ: on single test rows, and on slices of a column."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd
from pandas.api import types

from tabnet_core.data.problem import Problem
from tabnet_core.features.comparison.scoreboard import LABELS, RIVALS
from tabnet_core.measures.intervals import PairedBootstrap, resampling_units
from tabnet_core.measures.metrics import Metric, plain_number, positive_class, row_losses
from tabnet_core.words import counted

Outputs = Mapping[str, np.ndarray]  # by model, for the test rows

_MOST_ROWS = 20
_MOST_LEVELS = 12
_RANGES = 5
_FEWEST_SLICE_ROWS = 20  # for an interval


def disagreements(problem: Problem, outputs: Outputs) -> pd.DataFrame:
    """The test rows with the widest gap between the two, as text, by position in the table."""
    gap = np.abs(outputs["tabnet"] - outputs["xgboost"]).sum(1)
    worst = np.argsort(-gap, kind="stable")[:_MOST_ROWS]
    rows = problem.split.test[worst]
    y, labels = problem.y[rows], problem.classes

    def said(own: np.ndarray) -> str:
        return f"{labels[own.argmax()]} ({own.max():.0%})" if labels else plain_number(own[0])

    ours, theirs = (row_losses(y, outputs[name][worst]) for name in RIVALS)
    shown = {
        "Row": problem.source_rows[rows],
        "Actual": [str(labels[code]) if labels else plain_number(code) for code in y],
        **{LABELS[name]: [said(own) for own in outputs[name][worst]] for name in RIVALS},
        "Closer": np.select([ours < theirs, ours > theirs], ["TabNet", "XGBoost"], "Neither"),
    }
    return pd.DataFrame(shown)


def disagreement_sentence(problem: Problem, outputs: Outputs) -> str:
    y = problem.y[problem.split.test]
    if not problem.is_classification:
        gap = np.median(np.abs(outputs["tabnet"] - outputs["xgboost"]))
        closer = np.mean(row_losses(y, outputs["tabnet"]) < row_losses(y, outputs["xgboost"]))
        return (
            f"The two predictions are typically {plain_number(gap)} apart, and TabNet's is the "
            f"closer one on {closer:.0%} of the test rows."
        )
    ours, theirs = (outputs[name].argmax(1) for name in RIVALS)
    differ = ours != theirs
    if not differ.any():
        return "The two models give the same class to every test row."
    return (
        f"They give different classes to {differ.sum():,} of {counted(len(y), 'test row')} "
        f"({differ.mean():.1%}). There, TabNet is right on {(ours == y)[differ].sum():,} and "
        f"XGBoost on {(theirs == y)[differ].sum():,}."
    )


def score_by_slice(
    problem: Problem, outputs: Outputs, cells: pd.Series, metric: Metric
) -> pd.DataFrame:
    """Both scores, and TabNet's gain with its interval, on each level or range of a column.

    `cells` is a column of the user's whole table, so it need not be one of the inputs.
    """
    test = problem.split.test
    y, units = problem.y[test], resampling_units(problem)
    records = []
    for label, inside in _slices(cells.iloc[problem.source_rows[test]]):
        bootstrap = PairedBootstrap(
            metric,
            y[inside],
            {name: outputs[name][inside] for name in RIVALS},
            units=None if units is None else units[inside],
            positive=positive_class(problem),
            most_resamples=200,
        )
        gain, rows = bootstrap.gain(*RIVALS), int(inside.sum())
        limits = (gain.low, gain.high) if rows >= _FEWEST_SLICE_ROWS else (np.nan, np.nan)
        scores = [bootstrap.score(name).estimate for name in RIVALS]
        records.append((label, rows, *scores, gain.estimate, *limits))
    return pd.DataFrame(records, columns=["slice", "rows", *RIVALS, "gain", "low", "high"])


def slice_sentence(slices: pd.DataFrame) -> str:
    judged = slices.dropna(subset="low")
    if judged.empty:
        return "No slice has enough test rows to tell the two models apart on this metric."
    wins = {"tabnet": int((judged["low"] > 0).sum()), "xgboost": int((judged["high"] < 0).sum())}
    if not any(wins.values()):
        return f"Neither model is clearly ahead in any slice ({len(judged)} judged)."
    counts = " and ".join(f"{LABELS[name]} in {n}" for name, n in wins.items() if n)
    return f"Clearly ahead: {counts} of the {counted(len(judged), 'slice')} judged."


def _slices(cells: pd.Series) -> list[tuple[str, np.ndarray]]:
    blank = cells.isna().to_numpy()
    ordered = types.is_numeric_dtype(cells) or types.is_datetime64_any_dtype(cells)
    if ordered and cells.nunique() > _MOST_LEVELS:
        found = _ranges(cells)
    else:
        counts = cells.value_counts()
        levels = counts.index[counts > 0][:_MOST_LEVELS]
        levels = levels.sort_values() if ordered else levels
        found = [(_as_text(level), cells.isin([level]).to_numpy()) for level in levels]
        found.append(("(other levels)", ~cells.isin(levels).to_numpy() & ~blank))
    return [(label, inside) for label, inside in [*found, ("(blank)", blank)] if inside.any()]


def _ranges(cells: pd.Series) -> list[tuple[str, np.ndarray]]:
    """About equally full ranges. Equal values stay together, so a spike such as 0 gets its own."""
    share_below = (cells.rank(method="min").to_numpy(float, na_value=np.nan) - 1) / cells.count()
    found = []
    for start, end in pairwise(np.linspace(0, 1, _RANGES + 1)):
        inside = (share_below >= start) & (share_below < end)
        if inside.any():
            ends = dict.fromkeys(_as_text(end) for end in cells[inside].agg(["min", "max"]))
            found.append((" to ".join(ends), inside))
    return found


def _as_text(value: object) -> str:
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return plain_number(value) if isinstance(value, float) else str(value)
