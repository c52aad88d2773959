"""What to say about a file of predictions."""

from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.encoding import level_key
from tabnet_core.data.fixes import label_key
from tabnet_core.data.summaries import format_number
from tabnet_core.errors import quote_some
from tabnet_core.features.export.new_rows import NewRows
from tabnet_core.measures.intervals import COVERAGE
from tabnet_core.measures.threshold import Threshold
from tabnet_core.runs.spec import RunSpec
from tabnet_core.words import counted, percent

_MOST_UNSEEN_LISTED = 10


def notes(
    model: Any, spec: RunSpec, results: pd.DataFrame, threshold: Threshold | None
) -> list[str]:
    if threshold:
        rule = threshold.rule(level_key(model.classes[threshold.sought]))
        acted = f"{int(results['act'].sum()):,} of {counted(len(results), 'row')}"
        return [f"The run's threshold decides, and acts on {rule}: {acted} here."]
    if spec.task != "regression":
        return []
    if model.has_ranges:
        return [f"Each range should hold the true {spec.target} {COVERAGE:.0%} of the time."]
    return [
        "This model has no ranges: an earlier version saved it, or it had too few rows. Train it "
        "again to get them."
    ]


def warnings(
    model: Any, X: pd.DataFrame, codes: np.ndarray, missing: list[str], unseen: dict[str, int]
) -> list[str]:
    texts = []
    if missing:
        texts.append(
            f"The file lacks {quote_some(missing, 20)}: blank in every row, so the predictions "
            "are likely to be worse than the test score."
        )
    for name, count in list(unseen.items())[:_MOST_UNSEEN_LISTED]:
        levels = X[name][np.isnan(codes[:, model.encoder.names.index(name)])].dropna().unique()
        texts.append(
            f"In {name!r}, {counted(count, 'row has', 'rows have')} a level that training never "
            f"saw, which counts as blank: {quote_some(list(levels))}."
        )
    if len(unseen) > _MOST_UNSEEN_LISTED:
        texts.append(f"The same goes for {quote_some(list(unseen)[_MOST_UNSEEN_LISTED:])}.")
    return texts


def answer(predicted: pd.Series, new: NewRows, spec: RunSpec) -> str:
    if spec.task == "regression":
        found = f"{format_number(predicted.mean())} on average"
    else:
        shares = predicted.map(level_key).value_counts(normalize=True)
        found = ", ".join(f"{percent(share)} {label}" for label, share in shares.iloc[:4].items())
        found += " and others" if len(shares) > 4 else ""
    rows = counted(len(predicted), "row")
    return f"Predicted {spec.target} for {rows}: {found}.{_against_truth(predicted, new, spec)}"


def _against_truth(predicted: pd.Series, new: NewRows, spec: RunSpec) -> str:
    """Empty unless the file holds the target too."""
    if spec.target not in new.typed.columns:
        return ""
    if spec.task == "regression":
        truth = pd.to_numeric(new.typed[spec.target], errors="coerce")
        errors = (predicted - truth).abs().replace(np.inf, np.nan).dropna()
        verdict = f"the predictions are off by {format_number(errors.mean())} on average"
    else:
        known = new.typed[spec.target].notna()
        truth = new.given.rename(columns=str)[spec.target][known].astype(object)
        errors = truth.map(_spelling) != predicted[known].astype(object).map(_spelling)
        verdict = f"{1 - errors.mean():.1%} are right"
    return f" Of the {len(errors):,} with a known {spec.target}, {verdict}." if len(errors) else ""


def _spelling(label: object) -> str:
    return label_key(level_key(label))
