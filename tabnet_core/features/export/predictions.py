"""Predictions for new rows, each with its probabilities and the columns it attended to most."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.encoding import level_key
from tabnet_core.data.fixes import label_key
from tabnet_core.data.spreadsheet import csv_bytes
from tabnet_core.data.summaries import format_number
from tabnet_core.errors import quote_some
from tabnet_core.features.export.new_rows import NewRows, free_name, refuse_missing
from tabnet_core.runs.spec import RunSpec

FORMATS = ("csv", "xlsx")
TOP_COLUMNS = 3

_CELLS_AT_ONCE = 500_000
_MOST_UNSEEN_LISTED = 10

Report = Callable[[float], None]


@dataclass(frozen=True)
class Summary:
    rows: int
    added: list[str]  # our columns, which follow the user's
    extra: list[str]  # passed through
    missing: list[str]  # taken as blank
    unseen: dict[str, int]  # by column: rows with a level that training never saw
    warnings: list[str]
    sentence: str


def predict_rows(
    model: Any, spec: RunSpec, new: NewRows, *, allow_missing: bool, remedy: str, report: Report
) -> tuple[pd.DataFrame, Summary]:
    """`remedy` ends the refusal of a file that lacks columns, by saying how to allow that."""
    used = {model.encoder_.names[index] for index in model.features_.columns}
    inputs = set(spec.columns)
    extra = [name for name in new.given.columns if name not in inputs]
    missing = [name for name in spec.columns if name in used and name not in new.typed.columns]
    if missing and (not allow_missing or len(missing) == len(used)):
        raise refuse_missing(missing, extra, "Check the file." if allow_missing else remedy)
    X = new.typed.reindex(columns=list(spec.columns))
    codes = model.encoder_.transform(X)
    counts = model.encoder_.count_unseen(X, codes)
    unseen = {name: count for name, count in counts.items() if name in used}
    results = _results(model, spec, codes, report)
    sentence = _sentence(results["prediction"], new, spec)
    results.columns = pd.Index([free_name(name, new.given) for name in results.columns])
    warnings = [*new.warnings, *_warnings(model, X, codes, missing, unseen)]
    summary = Summary(len(X), list(results.columns), extra, missing, unseen, warnings, sentence)
    return pd.concat([new.given, results], axis=1), summary


def file_bytes(table: pd.DataFrame, file_format: str, report: Report) -> bytes:
    if file_format == "csv":
        return csv_bytes(table)
    from tabnet_core.data.xlsx import xlsx_bytes

    return xlsx_bytes(table, report)


def as_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """As JSON holds it: blanks are null and dates are ISO 8601."""
    return json.loads(table.to_json(orient="records", date_format="iso", double_precision=15))


def _results(model: Any, spec: RunSpec, codes: np.ndarray, report: Report) -> pd.DataFrame:
    size, blocks = max(64, _CELLS_AT_ONCE // codes.shape[1]), []
    for start in range(0, len(codes), size):
        report(start / len(codes))
        block = codes[start : start + size]
        blocks.append(pd.DataFrame(_outputs(model, spec, block) | _top_columns(model, block)))
    return pd.concat(blocks, ignore_index=True)


def _outputs(model: Any, spec: RunSpec, codes: np.ndarray) -> dict[str, np.ndarray]:
    outputs = model.predictor_.outputs(codes)
    if spec.task == "regression":
        return {"prediction": outputs[:, 0]}
    names = (f"probability_{level_key(label)}" for label in model.classes_)
    chances = dict(zip(names, outputs.T, strict=True))
    return {"prediction": model.classes_[outputs.argmax(axis=1)], **chances}


def _top_columns(model: Any, codes: np.ndarray) -> dict[str, np.ndarray]:
    """By the aggregate mask. A row that attends to fewer columns has blanks for the rest."""
    attention = model.predictor_.member_aggregates(codes).mean(axis=0)
    order = np.argsort(-attention, axis=1, kind="stable")[:, :TOP_COLUMNS]
    names = np.array([*model.encoder_.names, None], dtype=object)
    top: dict[str, np.ndarray] = {}
    for place, column in enumerate(order.T, 1):
        share = attention[np.arange(len(codes)), column]
        top[f"top_column_{place}"] = names[np.where(share > 0, column, -1)]
        top[f"top_share_{place}"] = np.where(share > 0, share.round(4), np.nan)
    return top


def _warnings(
    model: Any, X: pd.DataFrame, codes: np.ndarray, missing: list[str], unseen: dict[str, int]
) -> list[str]:
    texts = []
    if missing:
        texts.append(
            f"The file lacks {quote_some(missing, 20)}: blank in every row, so the predictions "
            "are likely to be worse than the test score."
        )
    for name, count in list(unseen.items())[:_MOST_UNSEEN_LISTED]:
        levels = X[name][np.isnan(codes[:, model.encoder_.names.index(name)])].dropna().unique()
        texts.append(
            f"In {name!r}, {_rows(count)} a level that training never saw, which counts as "
            f"blank: {quote_some(list(levels))}."
        )
    if len(unseen) > _MOST_UNSEEN_LISTED:
        texts.append(f"So do {quote_some(list(unseen)[_MOST_UNSEEN_LISTED:])}.")
    return texts


def _rows(count: int) -> str:
    return "1 row has" if count == 1 else f"{count:,} rows have"


def _sentence(predicted: pd.Series, new: NewRows, spec: RunSpec) -> str:
    if spec.task == "regression":
        found = f"{format_number(predicted.mean())} on average"
    else:
        shares = predicted.map(level_key).value_counts(normalize=True)
        found = ", ".join(f"{share:.0%} {label}" for label, share in shares.iloc[:4].items())
        found += " and others" if len(shares) > 4 else ""
    rows = "1 row" if len(predicted) == 1 else f"{len(predicted):,} rows"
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
        pairs = zip(new.given[spec.target][known], predicted[known], strict=True)
        errors = pd.Series([_spelling(a) != _spelling(b) for a, b in pairs], dtype=float)
        verdict = f"{1 - errors.mean():.1%} are right"
    return f" Of the {len(errors):,} with a known {spec.target}, {verdict}." if len(errors) else ""


def _spelling(label: object) -> str:
    return label_key(level_key(label))
