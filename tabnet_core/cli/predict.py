"""`tabnet-lens predict RUN FILE`: predictions for new rows."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from tabnet_core.cli.flags import add_reading_flags, reading_overrides, writable
from tabnet_core.cli.output import print_json, printable
from tabnet_core.errors import TabNetLensError
from tabnet_core.writing import write_file

if TYPE_CHECKING:
    from tabnet_core.runs.run import Run

HELP = "Predict new rows, with probabilities or ranges, and each row's top columns."
EXAMPLES = (
    "predict sales new.csv --reasons --output scored.xlsx",
    "predict 3f9a12c4 new.csv > scored.csv",
    "predict sales.tabnet-run new.xlsx --allow-missing --json",
)
_REMEDY = "Add or rename those columns, or pass --allow-missing to treat them as blank."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's name or id, or an exported run file")
    parser.add_argument("file", metavar="FILE", help="the new rows; columns match by name")
    parser.add_argument(
        "--output",
        metavar="OUT",
        type=Path,
        help="a .csv or .xlsx file; without it, CSV is printed",
    )
    parser.add_argument(
        "--allow-missing", action="store_true", help="treat columns that the file lacks as blank"
    )
    parser.add_argument(
        "--reasons", action="store_true", help="add each row's three strongest reasons, in words"
    )
    parser.add_argument(
        "--json", action="store_true", help="print JSON: a summary, and the rows unless --output"
    )
    add_reading_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    output = arguments.output and writable(arguments.output, arguments.file)
    file_format = output.suffix.lower().removeprefix(".") if output else "csv"

    from tabnet_core.analysis.results import require_model
    from tabnet_core.bar import progress_bar
    from tabnet_core.features.export import FORMATS, score_new_rows

    if file_format not in FORMATS:
        raise TabNetLensError(f"--output must end in .csv or .xlsx, and {output.name} does not.")
    with _opened(arguments.run) as found, progress_bar("New rows") as show:
        require_model(found)
        scored = score_new_rows(
            found,
            arguments.file,
            reasons=arguments.reasons,
            reading=reading_overrides(arguments),
            allow_missing=arguments.allow_missing,
            remedy=_REMEDY,
            report=show,
        )
        if output:
            write_file(output, scored.as_file(file_format, lambda f: show(f, "Saving")))
    summary = scored.summary
    if arguments.json:
        rows = {"output": str(output)} if output else {"predictions": scored.as_records()}
        print_json(asdict(summary) | rows)
        return
    if not output:
        sys.stdout.buffer.write(scored.as_file("csv"))
    told = [summary.check["sentence"], summary.sentence, *summary.notes]
    told += [f"Warning: {text}" for text in summary.warnings if text != told[0]]
    for line in told + ([f"Wrote {output}"] if output else []):
        print(printable(line), file=sys.stdout if output else sys.stderr)


@contextmanager
def _opened(wanted: str) -> Iterator["Run"]:
    """A stored run, or an exported one, which is not added to the stored ones."""
    from tabnet_core.analysis.results import find_run
    from tabnet_core.runs.archive import SUFFIX, read_run_file, unpack_run
    from tabnet_core.runs.store import Store

    if not wanted.endswith(SUFFIX):
        yield find_run(Store(), wanted)
        return
    with TemporaryDirectory() as home:
        yield unpack_run(read_run_file(Path(wanted)), Store(Path(home)))
