"""The flags that several commands share: for reading, deciding, and the files to write."""

import argparse
import os
from pathlib import Path
from typing import Any

from tabnet_core.errors import TabNetLensError

_SEPARATOR_WORDS = {"tab": "\t", "\\t": "\t", "space": " ", "spaces": " "}
_OPTIONS = ("sheet", "encoding", "separator", "decimal", "header_row", "footer_rows", "undo")
_DATE_OPTIONS = ("day_first", "year_first", "last_year")


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    flags = parser.add_argument_group("how to read the file (detected unless given)")
    flags.add_argument("--sheet", metavar="NAME", help="a workbook's sheet, or a file in a zip")
    flags.add_argument("--encoding", metavar="NAME", help="such as utf-8, windows-1252 or gbk")
    flags.add_argument(
        "--separator",
        metavar="CHARACTER",
        type=lambda word: _SEPARATOR_WORDS.get(word, word),
        help="one character, or the word tab or spaces",
    )
    flags.add_argument("--decimal", metavar="MARK", help="a point or a comma")
    flags.add_argument("--header-row", metavar="N", type=int, help="counted from 1; 0 for none")
    flags.add_argument("--footer-rows", metavar="N", type=int, help="last rows that are not data")
    either = argparse.BooleanOptionalAction
    flags.add_argument("--day-first", action=either, help="whether 03/04/2024 is the 3rd of April")
    flags.add_argument("--year-first", action=either, help="whether 23-05-17 is in 2023")
    flags.add_argument("--last-year", metavar="YEAR", type=int, help="that two digits stand for")
    flags.add_argument(
        "--type",
        metavar="COLUMN=TYPE",
        action="append",
        dest="column_types",
        help="number, category, boolean or date; may be repeated",
    )
    flags.add_argument(
        "--undo",
        action="append",
        choices=("totals", "merged", "swapped"),
        help="keep rows of totals, leave merged cells blank, or take a sheet's dates as stored",
    )


def reading_overrides(arguments: argparse.Namespace) -> dict[str, Any]:
    """The fields of `ReadOptions` that the flags set."""
    from tabnet_core.data.reading.options import ColumnType

    given = {name: getattr(arguments, name) for name in (*_OPTIONS, *_DATE_OPTIONS)}
    pairs = (pair.rpartition("=") for pair in arguments.column_types or ())
    given["types"] = {name: ColumnType(kind) for name, _, kind in pairs} or None
    return {name: value for name, value in given.items() if value is not None}


def as_flag(option: str, value: object) -> str:
    """How to set a field of `ReadOptions` on the command line."""
    flag = option.replace("_", "-")
    if isinstance(value, bool):
        return f"--{flag}" if value else f"--no-{flag}"
    if option == "types" and isinstance(value, dict):
        return " ".join(f"--type {f'{name}={kind}'!r}" for name, kind in list(value.items())[:5])
    if isinstance(value, tuple):
        return " ".join(f"--{flag} {each}" for each in value)
    return f"--{flag} {value!r}"


def add_decision_flags(parser: argparse.ArgumentParser) -> None:
    flags = parser.add_argument_group("whom to act on (a threshold that predictions then use)")
    rule = flags.add_mutually_exclusive_group()
    rule.add_argument("--budget", metavar="N", type=int, help="how many of the table's rows")
    rule.add_argument(
        "--costs", metavar=("FALSE_ALARM", "MISS"), nargs=2, type=float, help="of the two errors"
    )
    flags.add_argument("--sought", metavar="CLASS", help="the class to act on; default: the rarest")


def add_destination_flags(parser: argparse.ArgumentParser) -> None:
    flags = parser.add_argument_group("files to write")
    flags.add_argument("--report", metavar="OUT.html", type=Path, help="the offline report")
    flags.add_argument(
        "--include-rows", action="store_true", help="let the report show cells of single rows"
    )
    flags.add_argument(
        "--export",
        metavar="OUT.tabnet-run",
        type=Path,
        help="the run, with every row of the columns that it uses, to import elsewhere",
    )
    flags.add_argument(
        "--include-upload",
        action="store_true",
        help="let the exported run hold the file as uploaded, and the columns left out",
    )
    flags.add_argument(
        "--model", metavar="OUT.safetensors", type=Path, help="the model, for load_model"
    )


def destinations(arguments: argparse.Namespace, source: str | None = None) -> dict[str, Path]:
    """By flag, checked before any long work starts."""
    given = {flag: getattr(arguments, flag) for flag in ("report", "export", "model")}
    return {flag: writable(path, source) for flag, path in given.items() if path}


def writable(path: Path, source: str | None = None) -> Path:
    path = path.expanduser()
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise TabNetLensError(
            f"Cannot write {path}. Name a file in a folder that exists and is writable."
        )
    if source and path.resolve() == Path(source).expanduser().resolve():
        raise TabNetLensError(f"{path} is the file to read. Choose another name for the output.")
    return path
