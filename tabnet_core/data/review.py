"""A table as it would be analysed under the user's choices, and what is wrong with it."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, get_args

import pandas as pd

from tabnet_core.data.cells import level_key
from tabnet_core.data.checks import Finding, Severity, TableSetup, columns, rows
from tabnet_core.data.checks.dependence import Dependence, find_dependence
from tabnet_core.data.checks.leakage import Leak, find_leaks
from tabnet_core.data.choices import Choices, Remedy, options_from_json
from tabnet_core.data.columns import is_free_text
from tabnet_core.data.encoding import with_words
from tabnet_core.data.fixes import Fix, apply_fixes
from tabnet_core.data.problem import Problem, problem_of_table
from tabnet_core.data.reading.api import read, read_cells
from tabnet_core.data.reading.options import ColumnType, ReadOptions
from tabnet_core.data.reading.result import PLURALS, Reading
from tabnet_core.data.reading.source import Source
from tabnet_core.data.reading.typed import type_cells
from tabnet_core.data.splitting import SplitRule, split_keys
from tabnet_core.data.summaries import ColumnSummary, summarise
from tabnet_core.data.target import Task, infer_task, wild_rows
from tabnet_core.data.written import as_written
from tabnet_core.errors import TabNetLensError, TabNetLensWarning

MOST_CELLS_OF_A_RUN = 50_000_000


@dataclass(frozen=True)
class FixedTable:
    """The slow part of a review, which does not depend on the target or the split."""

    reading: Reading
    table: pd.DataFrame
    summaries: dict[str, ColumnSummary]
    unusable: dict[str, str]  # why, by column
    texts: tuple[str, ...]
    all_rows: int  # of which `table` may be a sample

    @classmethod
    def of(cls, reading: Reading, fixes: tuple[Fix, ...] = ()) -> "FixedTable":
        whole = apply_fixes(reading.table.reset_index(drop=True), fixes)
        table = _affordable(whole).reset_index(drop=True)
        summaries = summarise(worded(table, reading))
        for name in reading.boolean_words:
            summaries[name] = replace(summaries[name], kind="boolean")
        mistyped = set(columns.mistyped_columns(reading))
        texts = tuple(name for name in summaries if is_free_text(table[name]))
        unusable = {
            name: why
            for name, summary in summaries.items()
            if name not in {*mistyped, *texts}
            and (why := columns.why_unusable(table[name], summary))
        }
        return cls(reading, table, summaries, unusable, texts, len(whole))

    def target(self, chosen: str | None) -> str:
        """The last column, unless another that exists is chosen."""
        return chosen if chosen in self.summaries else list(self.summaries)[-1]


@dataclass
class Review:
    """What the user left open is settled here, from evidence in the table."""

    reading: Reading
    choices: Choices
    table: pd.DataFrame
    summaries: dict[str, ColumnSummary]
    target: str
    task: Task
    left_out: dict[str, str]  # why, by column, unless the user says otherwise
    split: SplitRule
    texts: tuple[str, ...]  # the columns of free text
    set_aside: tuple[int, ...] = ()  # the positions of rows whose target is wild
    codes: tuple[str, ...] = ()  # numbers that are read as categories
    doubtful: tuple[str, ...] = ()  # inputs that may give the target away
    vouched: tuple[str, ...] = ()  # inputs that were in doubt, which the user has cleared
    questions: list[Finding] = field(default_factory=list)  # doubts that only the user can settle
    findings: list[Finding] = field(default_factory=list)  # the gravest first

    @property
    def ignored(self) -> dict[str, str]:
        """Why, by column."""
        return {name: why for name in self.summaries if (why := self._why_ignored(name))}

    def _why_ignored(self, name: str) -> str:
        if name in self.choices.weighing:
            return f"the {self.choices.weighing[name]}"
        is_used = name == self.target or self.choices.use.get(name, name not in self.left_out)
        return "" if is_used else self.left_out.get(name, "your choice")

    @property
    def inputs(self) -> list[str]:
        unused = {self.target, *self.ignored}
        return [name for name in self.summaries if name not in unused]

    def found(self, level: str) -> list[Finding]:
        return [finding for finding in self.findings if finding.level == level]

    def remark(self, name: str) -> str:
        """What there is to say about a column beside its summary."""
        remarks = ["Target"] if name == self.target else []
        if why := self._why_ignored(name):
            remarks.append(why.capitalize() if name in self.choices.weighing else f"Ignored: {why}")
        elif name in self.texts:
            remarks.append("Free text")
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
    reading.require_columns([*target, *choices.use, *choices.weighing, *choices.options.types])
    return review_table(FixedTable.of(reading, choices.fixes), choices)


def review_table(fixed: FixedTable, choices: Choices) -> Review:
    """A choice that names a column which the table no longer has falls back to its default."""
    target, table = fixed.target(choices.target), fixed.table.copy(deep=False)
    # A yes/no target keeps the file's own words, since they name the classes on every page.
    table[target] = worded(table[[target]], fixed.reading)[target]
    task = choices.task or ("regression" if choices.exposure else infer_task(table[target]))
    split = choices.split or SplitRule()
    summaries, left_out = dict(fixed.summaries), dict(fixed.unusable)
    review = Review(
        fixed.reading, choices, table, summaries, target, task, left_out, split, fixed.texts
    )
    try:
        checked = list(_check(review))
    except TabNetLensError as error:
        checked = [Finding("analysis", "error", str(error), (target,))]
    ignored = review.ignored
    findings = [
        *checked,
        *columns.check_reading(fixed.reading, ignored),
        *_report_sample(fixed),
        *columns.report_ignored({n: why for n, why in ignored.items() if n not in choices.use}),
    ]
    review.findings = sorted(findings, key=lambda found: get_args(Severity).index(found.level))
    return review


def _check(review: Review) -> Iterator[Finding]:
    """Each step settles something that the later ones build on."""
    target, table = review.target, review.table
    if review.split.kind == "group" and review.split.column:
        review.left_out[review.split.column] = "groups"
    problem = _problem(review)
    if review.left_out.get(target) == "id" or target in review.texts:
        looks = "free text" if target in review.texts else "an id"
        text = f"The target {target!r} looks like {looks}. Choose the column you want to predict."
        yield Finding("target", "warning", text, (target,))
    if not problem.classes and not review.choices.keep_wild:
        # Of the cells themselves: a short exposure makes a high rate, which is no mistake.
        known = table.iloc[problem.source_rows]
        is_wild = wild_rows(problem.target.encode(known[target]), known.drop(columns=target))
        review.set_aside = tuple(problem.source_rows[is_wild].tolist())
        problem = _problem(review) if review.set_aside else problem
    setup = _setup(review, problem)
    dependence, leaks = _dependence_and_leaks(review, setup)
    about_split = list(_settle_split(review, dependence)) if dependence else []
    yield from _settle_leaks(review, leaks)
    yield from about_split
    yield from rows.report_wild(table[target].iloc[list(review.set_aside)])
    if dependence or leaks:
        setup = _setup(review, _problem(review))
    yield from _settle_codes(review, columns.code_columns(setup))
    yield from columns.check_placeholders(setup)
    yield from columns.check_label_spellings(setup)
    yield from rows.check_duplicate_rows(setup)
    yield from rows.check_classes(setup)
    yield from rows.check_rows(setup)
    yield from rows.check_weights(setup)
    yield from columns.check_levels(setup, set(columns.mistyped_columns(review.reading)))
    yield from columns.check_duplicate_columns(setup)
    yield from columns.check_numbers(setup)


def _problem(review: Review) -> Problem:
    with warnings.catch_warnings(action="ignore", category=TabNetLensWarning):
        return problem_of_table(
            review.table,
            review.inputs[:1],
            review.target,
            split=review.split,
            set_aside=review.set_aside,
            weight=review.choices.weight,
            exposure=review.choices.exposure,
            task=review.task,
        )


def _setup(review: Review, problem: Problem) -> TableSetup:
    table, summaries = review.table.copy(deep=False), dict(review.summaries)
    return TableSetup(table, summaries, review.choices, review.inputs, review.texts, problem)


def _dependence_and_leaks(
    review: Review, setup: TableSetup
) -> tuple[Dependence | None, list[Leak]]:
    """Each can pass for the other, or hide it."""
    problem = setup.problem
    rows = review.table.drop(columns=[review.target, *review.choices.weighing])
    rows = rows.iloc[problem.source_rows]

    def find(inputs: list[str]) -> tuple[Dependence | None, list[Leak]]:
        found, groups = find_dependence(rows, inputs, problem.y, bool(problem.classes)), None
        if found and found.rule.kind == "group":
            groups = split_keys(rows, found.rule)
        groups = groups if problem.design.groups is None else problem.design.groups
        return found, find_leaks(setup, groups, found.order if found else None)

    found, leaks = find(review.inputs)
    leaking = {name for leak in leaks if leak.is_certain for name in leak.columns}
    if leaking and not found:
        return find([name for name in review.inputs if name not in leaking])
    return found, leaks


def _settle_split(review: Review, found: Dependence) -> Iterator[Finding]:
    rule = found.rule
    if review.choices.split is None:
        review.split = rule
        if rule.kind == "group" and rule.column and review.inputs != [rule.column]:
            review.left_out[rule.column] = "groups"
        how = {
            "group": "So the split keeps such rows together, and tests on unseen ones.",
            "time": "So the split is by time, and tests on the latest rows.",
        }[rule.kind]
        undo = Remedy("Undo", choices={"split": SplitRule()})
        yield Finding("chosen split", "note", f"{found.reason}. {how}", rule.names, undo)
    elif review.split.kind == "random":
        text = f"{found.reason}. With a random split, scores will look too good."
        remedy = Remedy(f"Split by {rule.kind}", choices={"split": None})
        yield Finding("dependence", "warning", text, rule.names, remedy)


def _settle_leaks(review: Review, leaks: list[Leak]) -> Iterator[Finding]:
    for leak in leaks:
        is_vouched = any(review.choices.use.get(name) for name in leak.columns)
        if leak.columns == (review.split.column,):
            continue
        can_go = leak.is_certain and len(review.inputs) > len(leak.columns)
        if can_go:
            review.left_out |= dict.fromkeys(leak.columns, "gives the target away")
        if can_go and not is_vouched:
            yield leak.finding(is_left_out=True)
        elif leak.is_certain or not is_vouched:
            review.doubtful += tuple(name for name in leak.columns if name in review.inputs)
            yield (finding := leak.finding(is_left_out=False))
            review.questions += [] if is_vouched else [finding]
        else:
            review.vouched += leak.columns


def _settle_codes(review: Review, names: list[str]) -> Iterator[Finding]:
    names = [name for name in names if name != review.split.column and not review.split.near]
    for name in names:
        review.table[name] = review.table[name].map(level_key, na_action="ignore").astype("str")
    review.codes = tuple(names)
    review.summaries |= summarise(review.table[names])
    types = review.reading.types | dict.fromkeys(names, ColumnType("category"))
    review.reading = replace(review.reading, types=types)
    yield from columns.report_codes(names)


def worded(table: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """With the file's own words for yes and no."""
    return with_words(
        table, {"types": {n: asdict(reading.types[n]) for n in reading.boolean_words}}
    )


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
