"""How far a row's own mask moves its prediction, beside each control, and the verdict.

    python benchmarks/faithfulness.py syn4 syn2 adult FILE…

Moves are shares of the own mask's, with as many columns replaced as a typical row uses.
"""

import argparse
import warnings

from _tables import TABLE_HELP, load

from tabnet_core.features.masks import verdicts
from tabnet_core.features.masks.faithfulness import Choice, measure_faithfulness
from tabnet_core.models.registry import fit_model

CONTROLS = (Choice.RANDOM, Choice.OTHER_ROW, Choice.RANKING)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="+", help=TABLE_HELP)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print(f"| Table | Columns | {' | '.join(CONTROLS)} | Verdict |\n{'|---' * 6}|")
    for table in map(load, options.tables):
        model = fit_model("tabnet", table.problem, options.seed)
        result = measure_faithfulness(model, table.problem, options.seed, lambda fraction: None)
        own = result.move(Choice.MOST, result.used)
        shares = [f"{result.move(c, result.used) / own:.2f}" for c in CONTROLS]
        print(
            "", table.name, result.used, *shares, verdicts.both(result), "", sep=" | ", flush=True
        )


if __name__ == "__main__":
    main()
