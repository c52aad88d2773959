"""A table as it would be analysed under the user's choices, and what is wrong with it."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, get_args

import pandas as pd

from tabnet_core.data.checks import cells, duplicates, leakage, rows
from tabnet_core.data.checks.finding import Finding, Severity, Subject
from tabnet_core.data.checks.reading import check_reading, mistyped_columns
from tabnet_core.data.checks.unusable import report_ignored, why_unusable
from tabnet_core.data.choices import Choices, options_from_json
from tabnet_core.data.fixes import Fix, apply_fixes
from tabnet_core.data.problem import make_problem
from tabnet_core.data.reading.api import read, read_cells
from tabnet_core.data.reading.options import ReadOptions
from tabnet_core.data.reading.result import PLURALS, Reading
from tabnet_core.data.reading.source import Source
from tabnet_core.data.reading.typed import type_cells
from tabnet_core.data.splitting import SplitRule, split_keys
from tabnet_core.data.summaries import ColumnSummary, summarise
from tabnet_core.data.target import Task, infer_task, is_labelled
from tabnet_core.data.written import as_written
from tabnet_core.errors import TabNetLensError

MOST_CELLS_OF_A_RUN = 50_000_000


@dataclass(frozen=True)
class FixedTable:
    """The slow part of a review, which does not depend on the target or the split."""

    reading: Reading
    table: pd.DataFrame
    summaries: dict[str, ColumnSummary]
    unusable: dict[str, str]  # why, by column
    all_rows: int  # of which `table` may be a sample

    @classmethod
    def of(cls, reading: Reading, fixes: tuple[Fix, ...] = ()) -> "FixedTable":
        whole = apply_fixes(reading.table.reset_index(drop=True), fixes)
        table = _affordable(whole).reset_index(drop=True)
        summaries = summarise(table)
        mistyped = set(mistyped_columns(reading))
        unusable = {
            name: why
            for name, summary in summaries.items()
            if name not in mistyped and (why := why_unusable(table[name], summary))
        }
        return cls(reading, table, summaries, unusable, len(whole))

    def target(self, chosen: str | None) -> str:
        """The last column, unless another that exists is chosen."""
        return chosen if chosen in self.summaries else list(self.summaries)[-1]

    def ignored_by_default(self, split: SplitRule) -> dict[str, str]:
        groups = {split.column: "groups"} if split.kind == "group" and split.column else {}
        return self.unusable | groups


@dataclass(frozen=True)
class Review:
    reading: Reading
    choices: Choices
    table: pd.DataFrame
    summaries: dict[str, ColumnSummary]
    target: str
    task: Task
    inputs: list[str]
    ignored: dict[str, str]  # why, by column
    findings: list[Finding]  # the gravest first

    def found(self, level: str) -> list[Finding]:
        return [finding for finding in self.findings if finding.level == level]

    def remark(self, name: str) -> str:
        """What there is to say about a column beside its summary."""
        remarks = ["Target"] if name == self.target else []
        if name in self.ignored:
            remarks.append(f"Ignored: {self.ignored[name]}")
        if unit := self.reading.types[name].unit:
            remarks.append(f"In {unit}")
        if misfits := self.reading.misfits.get(name):
            remarks.append(f"Not {PLURALS[misfits.kind]}: {misfits.listed}")
        return ". ".join(remarks)

    def record(self) -> dict[str, Any]:
        """How the table came about, as JSON: what new rows need, and what a report shows."""
        return {
            "format": self.reading.format.facts(),
            "types": {name: asdict(kind) for name, kind in self.reading.types.items()},
            "blanks": self.choices.options.blanks,
            "undo": self.choices.options.undo,
            "off": self.choices.options.off,
            "fixes": [asdict(fix) for fix in self.choices.fixes],
            "ignored": self.ignored,
        }


def review_file(source: Source, choices: Choices) -> Review:
    """Read and review in one go. The columns that `choices` name must exist."""
    reading = read(source, choices.options)
    target = [] if choices.target is None else [choices.target]
    reading.require_columns([*target, *choices.use, *choices.options.types])
    return review_table(FixedTable.of(reading, choices.fixes), choices)


def review_table(fixed: FixedTable, choices: Choices) -> Review:
    """A choice that names a column which the table no longer has falls back to its default."""
    target, defaults = fixed.target(choices.target), fixed.ignored_by_default(choices.split)
    table = _with_class_words(fixed.table, target, fixed.reading)
    others = [name for name in fixed.summaries if name != target]
    ignored = {
        name: defaults.get(name, "your choice")
        for name in others
        if not choices.use.get(name, name not in defaults)
    }
    inputs = [name for name in others if name not in ignored]
    task = choices.task or infer_task(table[target])
    summaries = dict(fixed.summaries)
    if target in fixed.reading.boolean_words:
        summaries[target] = replace(summarise(table[[target]])[target], kind="boolean")
    review = Review(fixed.reading, choices, table, summaries, target, task, inputs, ignored, [])
    findings = [
        *check_reading(fixed.reading, ignored),
        *_report_sample(fixed),
        *_check(review, fixed.unusable.get(target)),
        *report_ignored({name: why for name, why in ignored.items() if name not in choices.use}),
    ]
    findings.sort(key=lambda finding: get_args(Severity).index(finding.level))
    return replace(review, findings=findings)


def options_like(record: Mapping[str, Any], **overrides: Any) -> ReadOptions:
    """For reading new rows as the table of a `Review.record` was.

    `overrides` are fields of `ReadOptions`, for the new file's own format.
    """
    saved = {
        "types": record.get("types", {}),
        "blanks": record.get("blanks"),
        "undo": record.get("undo", ()),
        "likely_encoding": record.get("format", {}).get("Encoding"),
        "off": record.get("off", ()),
    }
    options = options_from_json(saved)
    given = replace(options, **overrides)
    return replace(given, types={**given.types, **options.types}, undo=(*options.undo, *given.undo))


def fixed_like(table: pd.DataFrame, record: Mapping[str, Any]) -> pd.DataFrame:
    """New rows with the cell fixes of a `Review.record`. No row is dropped."""
    fixes = map(Fix.from_json, record.get("fixes", ()))
    return apply_fixes(table, [fix for fix in fixes if not fix.drops_rows])


def written_rows(source: Source, choices: Choices) -> pd.DataFrame:
    """The cells as the user wrote them, row for row with the `Review.table` of these choices."""
    cells = read_cells(source, choices.options)
    written = as_written(cells)
    if written.size > MOST_CELLS_OF_A_RUN or any(fix.drops_rows for fix in choices.fixes):
        table = type_cells(cells, choices.options).table.reset_index(drop=True)
        written = written.iloc[_affordable(apply_fixes(table, choices.fixes)).index]
    return written.reset_index(drop=True)


def _affordable(table: pd.DataFrame) -> pd.DataFrame:
    """Every stage holds several copies of a run's table. The sample is the same each time."""
    if table.size <= MOST_CELLS_OF_A_RUN:
        return table
    return table.sample(MOST_CELLS_OF_A_RUN // table.shape[1], random_state=0).sort_index()


def _report_sample(fixed: FixedTable) -> Iterator[Finding]:
    if len(fixed.table) < fixed.all_rows:
        text = (
            f"A run holds up to {MOST_CELLS_OF_A_RUN:,} cells, so this one uses a random "
            f"{len(fixed.table):,} of the {fixed.all_rows:,} rows. For more rows, remove columns "
            "from the file, or train in Python."
        )
        yield Finding("sample", "warning", text)


def _with_class_words(table: pd.DataFrame, target: str, reading: Reading) -> pd.DataFrame:
    """A yes/no target keeps the file's own words, since they name the classes on every page."""
    if target not in reading.boolean_words:
        return table
    table = table.copy(deep=False)
    words = dict(zip((False, True), reading.boolean_words[target], strict=True))
    table[target] = table[target].map(words).astype("str")
    return table


def _check(review: Review, unusable_target: str | None) -> Iterator[Finding]:
    target, table = review.target, review.table
    labelled = is_labelled(table[target]).nonzero()[0]
    try:
        keys = split_keys(table, review.choices.split)
        problem = make_problem(
            table[review.inputs[:1]].iloc[labelled],
            table[target].iloc[labelled],
            task=review.task,
            split_kind=review.choices.split.kind,
            split_keys=None if keys is None else keys[labelled],
        )
    except TabNetLensError as error:
        yield Finding("analysis", "error", str(error), (target,))
        return
    if unusable_target in ("id", "free text"):
        looks = "an id" if unusable_target == "id" else unusable_target
        text = f"The target {target!r} looks like {looks}. Choose the column you want to predict."
        yield Finding("target", "warning", text, (target,))
    subject = Subject(
        table,
        review.summaries,
        review.choices,
        target,
        review.task,
        review.inputs,
        labelled,
        problem.y,
        problem.split,
    )
    yield from leakage.check_leakage(subject)
    yield from cells.check_placeholders(subject)
    yield from cells.check_label_spellings(subject)
    yield from duplicates.check_duplicate_rows(subject)
    if problem.is_classification:
        yield from rows.check_classes(subject, problem.classes)
    yield from rows.check_rows(subject)
    yield from cells.check_levels(subject, set(mistyped_columns(review.reading)))
    yield from duplicates.check_duplicate_columns(subject)
    yield from rows.check_groups(subject)
    yield from cells.check_numbers(subject)
