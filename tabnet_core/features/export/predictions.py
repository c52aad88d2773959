"""Predictions for new rows, with their probabilities or ranges, cautions and reasons."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.intervals import COVERAGE
from tabnet_core.data.reading.api import read_cells
from tabnet_core.data.reading.source import Source
from tabnet_core.data.reading.stored import frame_table, table_cells
from tabnet_core.data.reading.typed import type_cells
from tabnet_core.data.review import fixed_like, options_like
from tabnet_core.data.spreadsheet import csv_bytes, xlsx_bytes
from tabnet_core.data.target import Target, is_labelled
from tabnet_core.data.written import as_written, free_name, number_columns, with_numbers
from tabnet_core.display.trust import Trust
from tabnet_core.display.views import Subject
from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.features.decide import reasons_in_words
from tabnet_core.features.errors import Check, check_rows
from tabnet_core.models.cautions import find_cautions
from tabnet_core.models.shapley import background_rows
from tabnet_core.runs.run import Run
from tabnet_core.runs.spec import RunSpec
from tabnet_core.words import counted, number_text, percent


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
        cells = table_cells(frame_table(source), "DataFrame", options)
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
_MOST_UNSEEN_LISTED = 10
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
    check: dict[str, Any] = field(default_factory=dict)  # whether the model still holds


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
    subject, spec = Subject(run), run.spec
    new = read_new_rows(rows, spec, reading or {})
    model, trust = subject.model(), subject.trust
    assert trust is not None
    used = {model.encoder.names[index] for index in model.features.columns}

    extra = list(new.given.columns.map(str).difference(spec.columns, sort=False))
    missing = [name for name in spec.columns if name in used and name not in new.typed.columns]
    if missing and (not allow_missing or len(missing) == len(used)):
        raise refuse_missing(missing, extra, "Check the file." if allow_missing else remedy)
    X = new.typed.reindex(columns=list(spec.columns))
    codes = model.encoder.transform(X)
    counts = model.encoder.count_unseen(X, codes)
    unseen = {name: count for name, count in counts.items() if name in used}
    cautions = find_cautions(model, X, codes, subject.problem.encoder)

    outputs, top = _in_blocks(model, codes, lambda done: report(done, "Predicting"))
    target = _for_these_rows(subject.target, outputs)
    if target.classes:
        results, notes = _classes(target, outputs)
    elif target.exposure:
        results, notes = _rates(target, outputs[:, 0], new.typed)
    else:
        results, notes = _numbers(model, codes, outputs[:, 0], trust, cautions.marked)
    results["caution"] = cautions.texts if trust.is_useful else trust.warning
    results = results.join(top)
    if reasons:
        cells = new.given.rename(columns=str).reindex(columns=X.columns).where(X.notna())
        results = results.join(_reasons(subject, target, cells, codes, outputs, report))
    results.columns = pd.Index([free_name(name, new.given) for name in results.columns])

    grave = [trust.warning, trust.doubt, cautions.sentence]
    warnings = [*filter(None, grave), *new.warnings, *_blanked(model, X, codes, missing, unseen)]
    sentence = _sentence(target, outputs, new.typed)
    found = check_rows(subject, new.typed)
    check = {"holds": found.holds, "sentence": found.sentence, "details": found.details}
    told = warnings, sentence, notes, check | found.figures
    summary = Summary(len(X), list(results), extra, missing, unseen, *told)
    return Scored(pd.concat([new.given, results], axis=1), new.numbers, summary)


def check_new_rows(run: Run, rows: Source | pd.DataFrame) -> Check:
    subject = Subject(run)
    return check_rows(subject, read_new_rows(rows, run.spec, {}).typed)


def _in_blocks(model: Any, codes: np.ndarray, report: Report) -> tuple[np.ndarray, pd.DataFrame]:
    """The outputs, and the top columns."""
    size, outputs, top = max(64, _CELLS_AT_ONCE // codes.shape[1]), [], []
    for start in range(0, len(codes), size):
        report(start / len(codes))
        outputs.append(model.outputs(codes[start : start + size]))
        top.append(_top_columns(model, codes[start : start + size]))
    return np.concatenate(outputs), pd.concat(top, ignore_index=True)


def _top_columns(model: Any, codes: np.ndarray) -> pd.DataFrame:
    """By the aggregate mask. A row that attends to fewer columns has blanks for the rest."""
    attention = model.aggregate(codes)
    order = np.argsort(-attention, axis=1, kind="stable")[:, :_TOP_COLUMNS]
    names = np.array([*model.encoder.names, None], dtype=object)
    top: dict[str, np.ndarray] = {}
    for place, column in enumerate(order.T, 1):
        share = attention[np.arange(len(codes)), column]
        top[f"top_column_{place}"] = names[np.where(share > 0, column, -1)]
        top[f"top_share_{place}"] = np.where(share > 0, share.round(4), np.nan)
    return pd.DataFrame(top)


def _for_these_rows(target: Target, outputs: np.ndarray) -> Target:
    """A budget takes the likeliest rows of a longer list. A shorter one keeps the threshold."""
    rule = target.threshold
    if rule is None or rule.budget is None or len(outputs) <= rule.budget.rows:
        return target
    lowest = float(outputs[rule.acts(outputs), rule.sought].min(initial=2))
    return target.with_threshold(replace(rule, value=lowest))


def _classes(target: Target, outputs: np.ndarray) -> tuple[pd.DataFrame, list[str]]:
    found, notes = {"prediction": pd.Index(target.classes)[target.predicted(outputs)]}, []
    if rule := target.threshold:
        found["act"] = acts = rule.selects(outputs) & rule.acts(outputs)
        label, rows = target.labels[rule.sought], counted(len(outputs), "row")
        if rule.budget and len(outputs) > rule.budget.rows:
            notes = [
                f"The run's budget acts on the {acts.sum():,} of {rows} likeliest to be {label}."
            ]
        else:
            notes = [f"The run's threshold acts on {rule.rule(label)}: {acts.sum():,} of {rows}."]
    names = (f"probability_{label}" for label in target.labels)
    return pd.DataFrame(found | dict(zip(names, outputs.T, strict=True))), notes


def _rates(
    target: Target, rates: np.ndarray, typed: pd.DataFrame
) -> tuple[pd.DataFrame, list[str]]:
    exposures = typed.reindex(columns=[target.exposure])[target.exposure].astype(float)
    counts = rates * exposures.where(exposures >= 0)
    note = f"The rate is the {target.quantity()}, and the prediction is that times the row's own."
    if lacking := counts.isna().sum():
        note += (
            f" For {counted(lacking, 'row')} with no {target.exposure} of 0 or more, it is blank."
        )
    return pd.DataFrame({"prediction": counts, "rate": rates}), [note]


def _numbers(
    model: Any, codes: np.ndarray, predicted: np.ndarray, trust: Trust, is_doubtful: np.ndarray
) -> tuple[pd.DataFrame, list[str]]:
    """A range is a promise, so a row has none where that cannot be kept."""
    found = pd.DataFrame({"prediction": predicted})
    if not model.has_ranges:
        return found, [trust.calibration_sentence]
    holds = trust.promises_range_for(predicted)
    ranges = np.where((holds & ~is_doubtful)[:, None], model.interval(codes, COVERAGE), np.nan)
    found[["range_low", "range_high"]] = ranges
    promise = f"Each range should hold the true {trust.spec.target} {COVERAGE:.0%} of the time."
    notes = {
        promise: (holds & ~is_doubtful).any(),
        "A row with a caution has no range.": is_doubtful.any(),
        f"{trust.calibration_sentence} Such rows get none.": not holds.all(),
    }
    return found, [note for note, applies in notes.items() if applies]


def _reasons(
    subject: Subject,
    target: Target,
    cells: pd.DataFrame,
    codes: np.ndarray,
    outputs: np.ndarray,
    report: Callable[..., None],
) -> pd.DataFrame:
    """For the threshold's class, or else for each row's own prediction."""
    explained, about = np.zeros(len(codes), int), pd.DataFrame(index=cells.index)
    if target.classes:
        explained += target.sought if target.threshold else target.predicted(outputs)
        about["reasons_for"] = pd.Index(target.classes)[explained]
    if subject.warning:
        return about.assign(reason_1=subject.warning, reason_2=None, reason_3=None)
    model, show = subject.model(), lambda done: report(done, "Finding reasons")
    background = background_rows(model, subject.problem, subject.run.spec.seed)
    return about.join(reasons_in_words(model, cells, codes, background, explained, show))


def _blanked(
    model: Any, X: pd.DataFrame, codes: np.ndarray, missing: list[str], unseen: dict[str, int]
) -> list[str]:
    texts = [f"The file lacks {quote_some(missing, 20)}: blank in every row."] if missing else []
    for name in list(unseen)[:_MOST_UNSEEN_LISTED]:
        levels = X[name][np.isnan(codes[:, model.encoder.names.index(name)])].dropna().unique()
        texts.append(f"In {name!r}, new levels count as blank: {quote_some(list(levels))}.")
    return texts


def _sentence(target: Target, outputs: np.ndarray, typed: pd.DataFrame) -> str:
    predicted = target.predicted(outputs)
    if target.classes and len(predicted) == 1:
        found = target.labels[predicted[0]]
    elif target.classes:
        shares = pd.Series(predicted).value_counts(normalize=True)
        found = ", ".join(f"{percent(s)} {target.labels[k]}" for k, s in shares.iloc[:4].items())
        found += " and others" if len(shares) > 4 else ""
    else:
        found = number_text(predicted.mean()) + " on average" * (len(predicted) > 1)
    what = target.quantity() if target.exposure else target.name
    said = f"Predicted {what} for {counted(len(outputs), 'row')}: {found}."
    known = is_labelled(typed.reindex(columns=[target.name])[target.name])
    if target.exposure or known.sum() < 2:
        return said
    truth = target.encode(typed[target.name][known])
    if target.classes and (truth < 0).all():
        theirs = quote_some(list(typed[target.name][known].unique()))
        return (
            f"{said} They cannot be scored: the file's {target.name} holds other classes, {theirs}."
        )
    error = target.errors(truth, outputs[known]).mean()
    verdict = (
        f"{1 - error:.1%} are right"
        if target.classes
        else f"the predictions are off by {number_text(error)} on average"
    )
    return f"{said} Of the {known.sum():,} with a known {target.name}, {verdict}."
