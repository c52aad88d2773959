"""`tabnet-lens analyse FILE --target COLUMN`: the dashboard's Analyse button."""

import argparse
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from tabnet_core.cli.flags import (
    add_decision_flags,
    add_destination_flags,
    add_reading_flags,
    destinations,
    reading_overrides,
)
from tabnet_core.cli.output import tell

HELP = "Train TabNet on a table, rank its columns and compare it with XGBoost."
EXAMPLES = (
    "analyse sales.csv --target churn --report sales.html",
    "analyse visits.xlsx --target outcome --group patient --ignore notes --quick",
    "analyse big.parquet --target y --device cuda --set n_steps=5 --export big.tabnet-run",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="CSV, xlsx, Parquet, JSON, ARFF and others")
    parser.add_argument("--target", metavar="COLUMN", required=True, help="the column to predict")
    parser.add_argument("--name", help="of the run; the file's by default")
    parser.add_argument(
        "--quick", action="store_true", help="skip the needed columns and the noise floor"
    )
    parser.add_argument("--folds", metavar="N", type=int, help="cross-validate; 1 for never")
    parser.add_argument(
        "--rivals",
        metavar="MODEL",
        nargs="+",
        default=[],
        help="also compare catboost, lightgbm, san or tabnet_paper",
    )
    parser.add_argument(
        "--ranking",
        metavar="FILE",
        action="append",
        default=[],
        help="your own, with a name and a score for each column; may be repeated",
    )
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    add_destination_flags(parser)
    add_decision_flags(parser)
    _add_question_flags(parser)
    _add_training_flags(parser)
    add_reading_flags(parser)


def _add_question_flags(parser: argparse.ArgumentParser) -> None:
    flags = parser.add_argument_group("the question")
    flags.add_argument("--task", choices=("classification", "regression"), help="default: inferred")
    for flag, text in (("--ignore", "columns to leave out"), ("--use", "columns to keep anyway")):
        flags.add_argument(
            flag, metavar="COLUMN", nargs="+", action="extend", default=[], help=text
        )
    split = flags.add_mutually_exclusive_group()
    split.add_argument("--group", metavar="COLUMN", help="keep each group on one side of the split")
    split.add_argument("--time", metavar="COLUMN", help="test on the latest rows")
    split.add_argument(
        "--split", choices=("auto", "random"), help="default: auto, from evidence in the table"
    )
    flags.add_argument("--weight", metavar="COLUMN", help="weigh each row, as in a survey")
    flags.add_argument("--exposure", metavar="COLUMN", help="predict a count per unit of this")
    flags.add_argument("--keep-wild", action="store_true", help="count far-out target values")
    flags.add_argument("--balance-classes", action="store_true", help="weight classes equally")


def _add_training_flags(parser: argparse.ArgumentParser) -> None:
    flags = parser.add_argument_group("training")
    flags.add_argument("--preset", choices=("default", "fast", "thorough", "paper"))
    flags.add_argument("--pretrain", action="store_true", help="also on rows without a target")
    flags.add_argument("--seed", metavar="N", type=int, default=0, help="default: 0")
    flags.add_argument("--device", default="auto", help="auto, cpu, cuda, cuda:N or mps")
    flags.add_argument(
        "--cluster", metavar="ADDRESS", help="a Dask scheduler, for repeats and folds"
    )
    flags.add_argument(
        "--set",
        metavar="NAME=VALUE",
        type=_setting,
        action="append",
        default=[],
        help="an argument of TabNetClassifier, such as n_steps=5; may be repeated",
    )


def _setting(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    if not name or not value:
        raise argparse.ArgumentTypeError(f"write {text!r} as NAME=VALUE")
    with suppress(ValueError):
        return name, json.loads(value)
    return name, value


def run(arguments: argparse.Namespace) -> None:
    paths = destinations(arguments, arguments.file)

    from tabnet_core.analysis.request import Request
    from tabnet_core.analysis.results import finish, refuse_failures
    from tabnet_core.data.reading.api import read_table
    from tabnet_core.parallel import on_cluster

    parsed = {
        "rankings": {Path(file).stem: read_table(file) for file in arguments.ranking},
        "settings": dict(arguments.set),
        "reading": reading_overrides(arguments),
    }
    request = Request.of(vars(arguments) | parsed)
    with on_cluster(arguments.cluster):
        made = request.store_run(arguments.file, dashes="--")
        finish(made, jobs := request.jobs_of(made), log=True)
    tell(made, arguments, paths)
    refuse_failures(jobs)
