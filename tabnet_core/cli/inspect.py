"""`tabnet-lens inspect FILE`: the Data page, as text."""

import argparse
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from tabnet_core.cli.flags import add_reading_flags, as_flag, reading_overrides
from tabnet_core.cli.output import print_json, print_paragraph, print_table, printable

if TYPE_CHECKING:
    from tabnet_core.data.review import Review

HELP = "Show how a table is read, its columns, and what could spoil an analysis."
EXAMPLES = (
    "inspect sales.csv",
    "inspect book.xlsx --sheet 2024 --target price",
    "inspect export.txt --separator ';' --decimal , --json",
)
_MOST_LISTED = 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="CSV, xlsx, Parquet, SPSS, JSON and others")
    parser.add_argument("--target", metavar="COLUMN", help="to predict; the last one by default")
    parser.add_argument("--json", action="store_true", help="print JSON, with every column")
    add_reading_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    from tabnet_core.data.choices import Choices
    from tabnet_core.data.reading.options import ReadOptions
    from tabnet_core.data.review import review_file

    choices = Choices(ReadOptions(**reading_overrides(arguments)), target=arguments.target)
    review = review_file(arguments.file, choices)
    if arguments.json:
        print_json(_as_json(review))
    else:
        _print_format(review)
        _print_columns(review)
        _print_findings(review)


def _as_json(review: "Review") -> dict[str, Any]:
    columns = [
        {
            "name": name,
            "type": summary.kind,
            "unit": review.reading.types[name].unit or None,
            "missing": summary.rows - summary.filled,
            "distinct": summary.distinct,
            "summary": summary.description,
            "ignored": review.ignored.get(name),
        }
        for name, summary in review.summaries.items()
    ]
    warnings = [
        {"level": found.level, "check": found.check, "text": found.text, "columns": found.columns}
        for found in review.findings
    ]
    return {
        "format": asdict(review.reading.format),
        "rows": len(review.table),
        "target": review.target,
        "task": review.task,
        "split": asdict(review.split),
        "columns": columns,
        "warnings": warnings,
    }


def _print_format(review: "Review") -> None:
    found = review.reading.format
    facts = {
        **found.facts(),
        "Size": f"{len(review.table):,} rows, {len(review.summaries):,} columns",
        "Target": f"{review.target} ({review.task})",
        "Split": review.split.describe(),
    }
    if len(found.sheets) > 1:
        facts["Sheet"] = f"{found.sheet} (of {', '.join(found.sheets)})"
    for label, value in facts.items():
        print(f"{label + ':':<14}{printable(value)}")


def _print_columns(review: "Review") -> None:
    rows = [
        (
            name,
            summary.kind,
            f"{100 * summary.missing_share:.3g}%",
            f"{summary.distinct:,}",
            summary.description,
            review.remark(name),
        )
        for name, summary in list(review.summaries.items())[:_MOST_LISTED]
    ]
    print()
    print_table(("Column", "Type", "Missing", "Distinct", "Values", "Note"), rows)
    if more := len(review.summaries) - len(rows):
        print(f"and {more:,} more; --json lists them all")


def _print_findings(review: "Review") -> None:
    print()
    for finding in review.findings:
        text = f"{finding.level.capitalize()}: {printable(finding.text)}"
        remedy = finding.remedy
        options = {"types": dict(remedy.types)} if remedy and remedy.types else {}
        for option, value in {**(remedy.options if remedy else {}), **options}.items():
            text += f" To change this, pass {as_flag(option, value)}."
        print_paragraph(text)
    for note in review.reading.notes:
        if not note.is_warning:
            print_paragraph(note.text)
    if not review.findings:
        print("No warnings.")
