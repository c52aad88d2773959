"""Printing for people and for programs."""

import argparse
import json
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unicodedata import east_asian_width


def printable(text: object) -> str:
    """One line without control characters, with which a cell could rewrite the terminal."""
    return "".join(c if c.isprintable() else "?" for c in " ".join(str(text).split()))


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (c + " " * (width - _width(c)) for c, width in zip(line, widths, strict=True))
        print("  ".join(cells).rstrip())


def _width(text: str) -> int:
    return len(text) + sum(east_asian_width(character) in "WF" for character in text)


def print_paragraph(text: str) -> None:
    print(textwrap.fill(printable(text), 100, subsequent_indent="  ", break_on_hyphens=False))


def tell(run: Any, arguments: argparse.Namespace, paths: dict[str, Path]) -> None:
    """Store the threshold and write the files that were asked for, then print the results."""
    from tabnet_core.analysis.results import results_of, write_files
    from tabnet_core.analysis.run import Analysis

    costs = arguments.costs and tuple(arguments.costs)
    if arguments.budget is not None or costs or arguments.sought:
        Analysis(run).decide(budget=arguments.budget, costs=costs, sought=arguments.sought)
    write_files(
        run, paths, include_rows=arguments.include_rows, include_upload=arguments.include_upload
    )
    results = results_of(run)
    if arguments.json:
        print_json({**results, "files": {flag: str(path) for flag, path in paths.items()}})
        return
    for text in (*results["answers"].values(), *(f"Warning: {w}" for w in results["warnings"])):
        print_paragraph(text)
    print(f"\nRun {run.id}. `tabnet-lens app` opens it.")
    for path in paths.values():
        print(f"Wrote {printable(path)}")
