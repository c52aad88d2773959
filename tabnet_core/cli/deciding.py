"""The flags that store a decision threshold with a run."""

import argparse
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tabnet_core.runs.run import Run


def add_decision_flags(parser: argparse.ArgumentParser) -> None:
    flags = parser.add_argument_group("whom to act on (a threshold that predictions then use)")
    rule = flags.add_mutually_exclusive_group()
    rule.add_argument("--budget", metavar="N", type=int, help="how many of the table's rows")
    rule.add_argument(
        "--costs", metavar=("FALSE_ALARM", "MISS"), nargs=2, type=float, help="of the two errors"
    )
    flags.add_argument("--sought", metavar="CLASS", help="the class to act on; default: the rarest")


def decide(run: "Run", arguments: argparse.Namespace) -> None:
    from tabnet_core.analysis.run import Analysis

    costs = arguments.costs and tuple(arguments.costs)
    if arguments.budget is not None or costs or arguments.sought:
        Analysis(run).decide(budget=arguments.budget, costs=costs, sought=arguments.sought)
