"""`tabnet-lens analyse FILE --target COLUMN`: the dashboard's Analyse button."""

import argparse
import json
import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tabnet_core.cli.destinations import add_destination_flags, destinations
from tabnet_core.cli.reading import add_reading_flags, reading_overrides
from tabnet_core.errors import TabNetLensError, TabNetLensWarning, quote_some

if TYPE_CHECKING:
    from tabnet_core.data.choices import Choices
    from tabnet_core.runs.spec import RunSpec

HELP = "Train TabNet on a table, rank its columns and compare it with XGBoost."
EXAMPLES = (
    "analyse sales.csv --target churn --report sales.html",
    "analyse visits.xlsx --target outcome --group patient --ignore notes --quick",
    "analyse big.parquet --target y --device cuda --set n_steps=5 --export big.tabnet-run",
)
# These have flags of their own.
_NOT_SETTINGS = {"preset", "device", "random_state", "exclude"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="CSV, xlsx, Parquet, JSON, ARFF and others")
    parser.add_argument("--target", metavar="COLUMN", required=True, help="the column to predict")
    parser.add_argument("--name", help="of the run; the file's by default")
    parser.add_argument(
        "--quick", action="store_true", help="skip the slow noise floor and proof by retraining"
    )
    parser.add_argument("--folds", metavar="N", type=int, help="cross-validate the comparison")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    add_destination_flags(parser)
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
    flags.add_argument("--balance-classes", action="store_true", help="weight classes equally")


def _add_training_flags(parser: argparse.ArgumentParser) -> None:
    flags = parser.add_argument_group("training")
    flags.add_argument("--preset", choices=("default", "thorough", "paper"))
    flags.add_argument("--pretrain", action="store_true", help="also on rows without a target")
    flags.add_argument("--seed", metavar="N", type=int, default=0, help="default: 0")
    flags.add_argument("--device", default="auto", help="auto, cpu, cuda, cuda:N or mps")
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
    if not 0 <= arguments.seed < 2**32:
        raise TabNetLensError(f"--seed must be from 0 to {2**32 - 1}, not {arguments.seed}.")
    if arguments.folds is not None and arguments.folds < 2:
        raise TabNetLensError(f"--folds must be 2 or more, not {arguments.folds}.")

    from tabnet_core.cli.results import finish, refuse_failures, tell
    from tabnet_core.data.review import review_file
    from tabnet_core.features.comparison import cross_validate
    from tabnet_core.features.table import spec_for
    from tabnet_core.runs.run import problem_of
    from tabnet_core.runs.store import Store

    with warnings.catch_warnings(action="ignore", category=TabNetLensWarning):
        review = review_file(arguments.file, _choices(arguments))
        spec = _with_training(spec_for(review, Path(arguments.file).name), arguments)
        problem_of(review.table, spec)
    made = Store().create(review.table, spec, reuse_within=0)
    jobs = [job for job in made.automatic_jobs() if not (arguments.quick and job.stage.slow)]
    if arguments.folds:
        jobs.append(made.job(cross_validate, folds=arguments.folds, extra=[]))
    finish(made, jobs)
    tell(made, arguments, paths)
    refuse_failures(jobs)


def _choices(arguments: argparse.Namespace) -> "Choices":
    from tabnet_core.data.choices import Choices
    from tabnet_core.data.reading.options import ReadOptions
    from tabnet_core.data.splitting import SplitRule

    split = SplitRule()
    if arguments.group or arguments.time:
        split = SplitRule("group" if arguments.group else "time", arguments.group or arguments.time)
    return Choices(
        ReadOptions(**reading_overrides(arguments)),
        use=dict.fromkeys(arguments.use, True) | dict.fromkeys(arguments.ignore, False),
        target=arguments.target,
        task=arguments.task,
        split=split,
        balance_classes=arguments.balance_classes,
    )


def _with_training(spec: "RunSpec", arguments: argparse.Namespace) -> "RunSpec":
    """Refuses a wrong setting before a run is stored."""
    from tabnet_core.models.settings import checked_arguments
    from tabnet_core.models.tabnet import TabNetRegressor
    from tabnet_core.training.devices import choose_device

    settings = dict(arguments.set)
    known = sorted(set(TabNetRegressor().get_params()) - _NOT_SETTINGS)
    if unknown := sorted(set(settings).difference(known)):
        raise TabNetLensError(f"--set does not know {quote_some(unknown)}. Use {', '.join(known)}.")
    checked_arguments(settings)
    choose_device(arguments.device)
    return replace(
        spec,
        name=(arguments.name or "").strip() or spec.name,
        tabnet=settings | ({"preset": arguments.preset} if arguments.preset else {}),
        pretrain=arguments.pretrain,
        seed=arguments.seed,
        device=arguments.device,
    )
