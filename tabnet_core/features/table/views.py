"""The table: its size and warnings, its target, its columns and its first rows."""

from functools import partial

import pandas as pd

from tabnet_core.data.cells import FEWEST_ROWS, cell_text
from tabnet_core.data.columns import Column, column_of
from tabnet_core.data.fixes import Fix
from tabnet_core.data.review import Review
from tabnet_core.data.summaries import ColumnSummary, summarise
from tabnet_core.display.labels import shorten
from tabnet_core.display.views import Answer, Chapter, Subject, view
from tabnet_core.features.table.charts import target_chart
from tabnet_core.words import counted, percent

CHAPTER = Chapter(10, "Data")
_PREVIEW_ROWS, _PREVIEW_COLUMNS = 20, 50


def table_headline(review: Review, name: str) -> str:
    """Of a table that is no run yet."""
    rows, width = review.table.shape
    size = f"{shorten(name, 50)} has {counted(rows, 'row')} and {counted(width, 'column')}"
    if review.found("error"):
        return f"{size}, but cannot be analysed yet."
    if warnings := review.found("warning"):
        return f"{size}, with {counted(len(warnings), 'thing')} to check first."
    return f"{size}, and is ready to analyse."


@view("The target", plot="data", chapter=CHAPTER, is_finding=False)
def target(subject: Subject) -> Answer:
    spec, table = subject.run.spec, subject.table
    cells = table[spec.target].drop(list(spec.set_aside))
    unit, found = column_of(cells, spec.reading).unit, spec.reading.get("format", {})
    fixes = [Fix.from_json(fix).describe() for fix in spec.reading.get("fixes", [])]
    is_clipped = not subject.include_rows and spec.task == "regression"
    return Answer(
        f"{spec.reading.get('file', spec.name)} has {counted(len(table), 'row')}; the models "
        f"predict {spec.target} from {counted(len(spec.columns), 'column')}.",
        figure=partial(target_chart, cells, spec.task, unit, subject.include_rows),
        basis=" · ".join(f"{label}: {value}" for label, value in found.items()),
        points=[subject.discreet(fix) for fix in fixes],
        cautions=[subject.discreet(warning) for warning in spec.warnings],
        notes=["The outer bars also hold the few rows beyond them."] * is_clipped,
        title=f"The target, {spec.target}",
    )


@view("Columns", chapter=CHAPTER, is_finding=False)
def columns(subject: Subject) -> Answer:
    return Answer(table=partial(_columns, subject))


@view("The first rows", chapter=CHAPTER, is_finding=False, shows_rows=True)
def first_rows(subject: Subject) -> Answer:
    first = subject.table.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS]
    return Answer(table=lambda: first.astype(object).map(cell_text).rename_axis("Row"))


def _columns(subject: Subject) -> pd.DataFrame:
    spec, table = subject.run.spec, subject.table
    ignored = {name: f"Ignored: {why}" for name, why in spec.reading.get("ignored", {}).items()}
    weighing = {spec.weight: "Weight", spec.exposure: "Exposure"}
    roles = ignored | weighing | dict.fromkeys(spec.columns, "Input") | {spec.target: "Target"}
    rows = {}
    for name, summary in summarise(table).items():
        column = column_of(table[name], spec.reading)
        values = summary.description
        if not subject.include_rows:
            values = "" if name in ignored else _usual_values(column, table[name], summary)
        rows[column.label] = {
            "Role": roles.get(name, "Ignored"),
            "Type": summary.kind,
            "Missing": percent(summary.missing_share),
            "Distinct": f"{summary.distinct:,}",
            "Values": values,
        }
    rows |= {name: {"Role": role} for name, role in ignored.items() if name not in table}
    return pd.DataFrame(rows.values(), pd.Index(list(rows), name="Column")).fillna("")


def _usual_values(column: Column, cells: pd.Series, summary: ColumnSummary) -> str:
    """Only what several rows share, or round numbers: the highest salary is one person's."""
    if summary.filled >= 4 * FEWEST_ROWS and len(cuts := column.cuts(cells, 4)) > 1:
        return f"mostly {column.text(cuts[0])} to {column.text(cuts[-1])}"
    counts = cells.value_counts()[:3]
    is_shared = counts.min() >= FEWEST_ROWS and (not column.is_ordered or summary.distinct <= 3)
    return summary.description if is_shared else ""
