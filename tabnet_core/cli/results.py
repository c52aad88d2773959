"""Writing the files that a command was asked for, and printing what a run found."""

import argparse
import textwrap
from pathlib import Path

from tabnet_core.analysis.results import results_of, write_files
from tabnet_core.cli.deciding import decide
from tabnet_core.cli.output import print_json, printable
from tabnet_core.runs.run import Run


def tell(run: Run, arguments: argparse.Namespace, paths: dict[str, Path]) -> None:
    decide(run, arguments)
    write_files(
        run, paths, include_rows=arguments.include_rows, include_upload=arguments.include_upload
    )
    results = results_of(run)
    if arguments.json:
        print_json({**results, "files": {flag: str(path) for flag, path in paths.items()}})
        return
    for text in (*results["answers"].values(), *(f"Warning: {w}" for w in results["warnings"])):
        print(textwrap.fill(printable(text), 100, subsequent_indent="  ", break_on_hyphens=False))
    print(f"\nRun {run.id}. `tabnet-lens app` opens it.")
    for path in paths.values():
        print(f"Wrote {printable(path)}")
