"""Predictions for new rows, with their probabilities or ranges, top columns and reasons."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.encoding import level_key
from tabnet_core.data.fixes import label_key
from tabnet_core.data.reading.source import Source
from tabnet_core.data.spreadsheet import csv_bytes
from tabnet_core.data.summaries import format_number
from tabnet_core.errors import quote_some
from tabnet_core.features.decide import COVERAGE, has_ranges, ranges_of, reasons_in_words
from tabnet_core.features.export.new_rows import NewRows, free_name, read_new_rows, refuse_missing
from tabnet_core.measures.tabnet_shap import background_rows
from tabnet_core.measures.threshold import Threshold, predicted_classes
from tabnet_core.runs.context import load_run_model
from tabnet_core.runs.run import Run
from tabnet_core.runs.spec import RunSpec
from tabnet_core.words import counted

FORMATS = ("csv", "xlsx")
TOP_COLUMNS = 3

_CELLS_AT_ONCE = 500_000
_MOST_UNSEEN_LISTED = 10
_RANGE = ("range_low", "range_high")
_REMEDY = "Add or rename those columns, or pass allow_missing=True to treat them as blank."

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
    notes: list[str] = field(default_factory=list)  # on the threshold or the ranges


def predict_for_run(
    run: Run,
    rows: Source | pd.DataFrame,
    *,
    reasons: bool = False,
    allow_missing: bool = False,
    reading: Mapping[str, Any] | None = None,
    remedy: str = _REMEDY,
    report: Callable[[float, str], None] = lambda done, doing: None,
) -> tuple[pd.DataFrame, Summary]:
    """The rows with our columns added, by a trained run's model and its threshold if it has one.

    Args:
        reading: fields of `ReadOptions`, for a file's own format.
        remedy: ends the refusal of rows that lack columns, by saying how to allow that.
    """
    spec, threshold = run.spec, run.choice(Threshold)
    if isinstance(rows, pd.DataFrame):
        given = rows.rename(columns=str).reset_index(drop=True)
        new = NewRows(given, given, [])
    else:
        new = read_new_rows(rows, spec, reading or {})
    model = load_run_model(run, "tabnet")
    used = {model.encoder.names[index] for index in model.features.columns}
    inputs = set(spec.columns)
    extra = [name for name in new.given.columns if name not in inputs]
    missing = [name for name in spec.columns if name in used and name not in new.typed.columns]
    if missing and (not allow_missing or len(missing) == len(used)):
        raise refuse_missing(missing, extra, "Check the file." if allow_missing else remedy)
    X = new.typed.reindex(columns=list(spec.columns))
    codes = model.encoder.transform(X)
    counts = model.encoder.count_unseen(X, codes)
    unseen = {name: count for name, count in counts.items() if name in used}
    results = _results(model, codes, threshold, lambda done: report(done, "Predicting"))
    if reasons:
        results = results.join(
            _reasons(run, model, X, codes, results, lambda done: report(done, "Finding reasons"))
        )
    sentence = _sentence(results["prediction"], new, spec)
    notes = _notes(model, spec, results, threshold)
    results.columns = pd.Index([free_name(name, new.given) for name in results.columns])
    warnings = [*new.warnings, *_warnings(model, X, codes, missing, unseen)]
    summary = Summary(len(X), list(results), extra, missing, unseen, warnings, sentence, notes)
    return pd.concat([new.given, results.set_axis(new.given.index)], axis=1), summary


def file_bytes(table: pd.DataFrame, file_format: str, report: Report) -> bytes:
    if file_format == "csv":
        return csv_bytes(table)
    from tabnet_core.data.xlsx import xlsx_bytes

    return xlsx_bytes(table, report)


def as_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """As JSON holds it: blanks are null and dates are ISO 8601."""
    return json.loads(table.to_json(orient="records", date_format="iso", double_precision=15))


def _results(
    model: Any, codes: np.ndarray, threshold: Threshold | None, report: Report
) -> pd.DataFrame:
    size, blocks = max(64, _CELLS_AT_ONCE // codes.shape[1]), []
    for start in range(0, len(codes), size):
        report(start / len(codes))
        block = codes[start : start + size]
        blocks.append(pd.DataFrame(_outputs(model, block, threshold) | _top_columns(model, block)))
    return pd.concat(blocks, ignore_index=True)


def _outputs(model: Any, codes: np.ndarray, threshold: Threshold | None) -> dict[str, np.ndarray]:
    outputs = model.outputs(codes)
    if outputs.shape[1] == 1:
        ends = ranges_of(model, codes).T if has_ranges(model) else ()
        return {"prediction": outputs[:, 0], **dict(zip(_RANGE, ends, strict=False))}
    names = (f"probability_{level_key(label)}" for label in model.classes)
    return {
        "prediction": pd.Index(model.classes).to_numpy()[predicted_classes(outputs, threshold)],
        **({"act": threshold.selects(outputs)} if threshold else {}),
        **dict(zip(names, outputs.T, strict=True)),
    }


def _reasons(
    run: Run, model: Any, X: pd.DataFrame, codes: np.ndarray, results: pd.DataFrame, report: Report
) -> pd.DataFrame:
    """For the threshold's class, or else for each row's own prediction."""
    explained, about = np.zeros(len(X), int), pd.DataFrame(index=results.index)
    if run.spec.task == "classification":
        predicted = pd.Index(model.classes).get_indexer(pd.Index(results["prediction"]))
        explained += threshold.sought if (threshold := run.choice(Threshold)) else predicted
        about["reasons_for"] = pd.Index(model.classes)[explained]
    background = background_rows(model, run.problem(), run.spec.seed)
    return about.join(reasons_in_words(model, X, codes, background, explained, report))


def _notes(
    model: Any, spec: RunSpec, results: pd.DataFrame, threshold: Threshold | None
) -> list[str]:
    if threshold:
        rule = threshold.rule(level_key(model.classes[threshold.sought]))
        acted = f"{int(results['act'].sum()):,} of {counted(len(results), 'row')}"
        return [f"The run's threshold decides, and acts on {rule}: {acted} here."]
    if spec.task != "regression":
        return []
    if has_ranges(model):
        return [f"Each range should hold the true {spec.target} {COVERAGE:.0%} of the time."]
    return ["This model was saved without what ranges need. Train it again to get them."]


def _top_columns(model: Any, codes: np.ndarray) -> dict[str, np.ndarray]:
    """By the aggregate mask. A row that attends to fewer columns has blanks for the rest."""
    attention = model.member_aggregates(codes).mean(axis=0)
    order = np.argsort(-attention, axis=1, kind="stable")[:, :TOP_COLUMNS]
    names = np.array([*model.encoder.names, None], dtype=object)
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
        levels = X[name][np.isnan(codes[:, model.encoder.names.index(name)])].dropna().unique()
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
        pairs = zip(new.given[spec.target][known], predicted[known], strict=True)
        errors = pd.Series([_spelling(a) != _spelling(b) for a, b in pairs], dtype=float)
        verdict = f"{1 - errors.mean():.1%} are right"
    return f" Of the {len(errors):,} with a known {spec.target}, {verdict}." if len(errors) else ""


def _spelling(label: object) -> str:
    return label_key(level_key(label))
