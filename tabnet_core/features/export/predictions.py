"""Predictions for new rows, with their probabilities or ranges, cautions and reasons."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.encoding import level_key
from tabnet_core.data.fixes import label_key
from tabnet_core.data.reading.api import read_cells
from tabnet_core.data.reading.source import Source
from tabnet_core.data.reading.typed import type_cells
from tabnet_core.data.review import fixed_like, options_like
from tabnet_core.data.series import frame_cells
from tabnet_core.data.spreadsheet import csv_bytes
from tabnet_core.data.summaries import format_number
from tabnet_core.data.written import as_written, free_name, number_columns, with_numbers
from tabnet_core.data.xlsx import xlsx_bytes
from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.features.decide import reasons_in_words
from tabnet_core.measures.intervals import COVERAGE
from tabnet_core.measures.tabnet_shap import background_rows
from tabnet_core.measures.threshold import Threshold, predicted_classes
from tabnet_core.runs.context import load_run_model
from tabnet_core.runs.run import Run
from tabnet_core.runs.spec import RunSpec
from tabnet_core.words import counted, percent


@dataclass(frozen=True)
class NewRows:
    typed: pd.DataFrame  # with the training types and cell fixes: for the model
    given: pd.DataFrame  # as the user wrote them: for the output
    warnings: list[str]
    numbers: Sequence[str] = ()  # the columns of `given` whose text is plain numbers


def read_new_rows(
    source: Source | pd.DataFrame, spec: RunSpec, overrides: Mapping[str, Any]
) -> NewRows:
    """`overrides` are fields of `ReadOptions`, for the new file's own format."""
    options = options_like(spec.reading, **overrides)
    if isinstance(source, pd.DataFrame):
        if source.empty:
            raise TabNetLensError("The table has no rows to predict. Pass at least one.")
        cells = frame_cells(source, options)
    else:
        cells = read_cells(source, options)
    reading = type_cells(cells, options)
    typed = fixed_like(reading.table.reset_index(drop=True), spec.reading)
    warnings = [note.text for note in reading.notes if note.is_warning]
    if isinstance(source, pd.DataFrame):
        return NewRows(typed, source.reset_index(drop=True), warnings)
    return NewRows(typed, as_written(cells), warnings, number_columns(cells, reading))


def refuse_missing(missing: list[str], extra: list[str], remedy: str) -> TabNetLensError:
    by_key = {name.casefold(): name for name in extra}
    hints = [
        f" Is {name!r} the one called {by_key[close[0]]!r}?"
        for name in missing[:3]
        if (close := get_close_matches(name.casefold(), by_key, 1, 0.8))
    ]
    return TabNetLensError(
        f"The file lacks {quote_some(missing, 20)}, which the model uses.{''.join(hints)} {remedy}"
    )


FORMATS = ("csv", "xlsx")

_TOP_COLUMNS = 3
_CELLS_AT_ONCE = 500_000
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


@dataclass(frozen=True, eq=False)
class Scored:
    written: pd.DataFrame  # the user's cells as they wrote them, then our columns
    numbers: Sequence[str]  # their columns whose text is plain numbers
    summary: Summary

    @property
    def table(self) -> pd.DataFrame:
        return with_numbers(self.written, self.numbers)

    def as_file(self, file_format: str, report: Report = lambda done: None) -> bytes:
        if file_format == "csv":
            return csv_bytes(self.written)
        return xlsx_bytes(self.written, report, numbers=self.numbers)

    def as_records(self) -> list[dict[str, Any]]:
        """As JSON holds it: blanks are null and dates are ISO 8601."""
        text = self.table.to_json(orient="records", date_format="iso", double_precision=15)
        return json.loads(text)


def predict_for_run(
    run: Run, rows: Source | pd.DataFrame, **options: Any
) -> tuple[pd.DataFrame, Summary]:
    """`score_new_rows` as a table, which keeps a DataFrame's index."""
    scored = score_new_rows(run, rows, **options)
    table = scored.table.set_axis(rows.index) if isinstance(rows, pd.DataFrame) else scored.table
    return table, scored.summary


def score_new_rows(
    run: Run,
    rows: Source | pd.DataFrame,
    *,
    reasons: bool = False,
    allow_missing: bool = False,
    reading: Mapping[str, Any] | None = None,
    remedy: str = _REMEDY,
    report: Callable[[float, str], None] = lambda done, doing: None,
) -> Scored:
    """The rows with our columns added, by a trained run's model and its threshold if it has one.

    Args:
        reading: fields of `ReadOptions`, for a file's own format.
        remedy: ends the refusal of rows that lack columns, by saying how to allow that.
    """
    spec, threshold = run.spec, run.choice(Threshold)
    new = read_new_rows(rows, spec, reading or {})
    model = load_run_model(run, "tabnet")
    used = {model.encoder.names[index] for index in model.features.columns}
    extra = list(new.given.columns.map(str).difference(spec.columns, sort=False))
    missing = [name for name in spec.columns if name in used and name not in new.typed.columns]
    if missing and (not allow_missing or len(missing) == len(used)):
        raise refuse_missing(missing, extra, "Check the file." if allow_missing else remedy)
    X = new.typed.reindex(columns=list(spec.columns))
    codes = model.encoder.transform(X)
    counts = model.encoder.count_unseen(X, codes)
    unseen = {name: count for name, count in counts.items() if name in used}
    results = _results(model, codes, threshold, lambda done: report(done, "Predicting"))
    if reasons:
        cells = new.given.rename(columns=str).reindex(columns=X.columns).where(X.notna())
        found = _reasons(run, model, cells, codes, results, lambda f: report(f, "Finding reasons"))
        results = results.join(found)
    sentence = _sentence(results["prediction"], new, spec)
    notes = _notes(model, spec, results, threshold)
    results.columns = pd.Index([free_name(name, new.given) for name in results.columns])
    warnings = [*new.warnings, *_warnings(model, X, codes, missing, unseen)]
    summary = Summary(len(X), list(results), extra, missing, unseen, warnings, sentence, notes)
    return Scored(pd.concat([new.given, results], axis=1), new.numbers, summary)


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
        found = {"prediction": outputs[:, 0]}
        if model.has_ranges:
            found["range_low"], found["range_high"] = model.interval(codes, COVERAGE).T
        return found
    names = (f"probability_{level_key(label)}" for label in model.classes)
    return {
        "prediction": pd.Index(model.classes).to_numpy()[predicted_classes(outputs, threshold)],
        **({"act": threshold.selects(outputs)} if threshold else {}),
        **dict(zip(names, outputs.T, strict=True)),
    }


def _reasons(
    run: Run,
    model: Any,
    cells: pd.DataFrame,
    codes: np.ndarray,
    results: pd.DataFrame,
    report: Report,
) -> pd.DataFrame:
    """For the threshold's class, or else for each row's own prediction."""
    explained, about = np.zeros(len(codes), int), pd.DataFrame(index=results.index)
    if run.spec.task == "classification":
        predicted = pd.Index(model.classes).get_indexer(pd.Index(results["prediction"]))
        explained += threshold.sought if (threshold := run.choice(Threshold)) else predicted
        about["reasons_for"] = pd.Index(model.classes)[explained]
    background = background_rows(model, run.problem(), run.spec.seed)
    return about.join(reasons_in_words(model, cells, codes, background, explained, report))


def _top_columns(model: Any, codes: np.ndarray) -> dict[str, np.ndarray]:
    """By the aggregate mask. A row that attends to fewer columns has blanks for the rest."""
    attention = model.member_aggregates(codes).mean(axis=0)
    order = np.argsort(-attention, axis=1, kind="stable")[:, :_TOP_COLUMNS]
    names = np.array([*model.encoder.names, None], dtype=object)
    top: dict[str, np.ndarray] = {}
    for place, column in enumerate(order.T, 1):
        share = attention[np.arange(len(codes)), column]
        top[f"top_column_{place}"] = names[np.where(share > 0, column, -1)]
        top[f"top_share_{place}"] = np.where(share > 0, share.round(4), np.nan)
    return top


_MOST_UNSEEN_LISTED = 10


def _notes(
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
            f"In {name!r}, {counted(count, 'row has', 'rows have')} a level that training never "
            f"saw, which counts as blank: {quote_some(list(levels))}."
        )
    if len(unseen) > _MOST_UNSEEN_LISTED:
        texts.append(f"The same goes for {quote_some(list(unseen)[_MOST_UNSEEN_LISTED:])}.")
    return texts


def _sentence(predicted: pd.Series, new: NewRows, spec: RunSpec) -> str:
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
