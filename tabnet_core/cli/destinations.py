"""The files that commands write."""

import argparse
import os
from pathlib import Path

from tabnet_core.errors import TabNetLensError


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
