"""What each departure from the paper buys, in the `fast` preset: undo one at a time.

python benchmarks/ablations.py adult syn4 --seeds 2
"""

import argparse
import warnings
from unittest import mock

from _tables import TABLE_HELP, load, report
from model import measure

from tabnet_core.models.tabnet import settings

UNDONE = {
    "nothing": {},
    "ensemble": {"n_members": 1},
    "curve embeddings": {"embedding_width": 0},
    "scaled scores": {"score_scale": 1.0, "attention_gain": 1.0},
    "scaled input": {"input_scale": 1.0},
    "Muon": {"matrix_rate": None},
    "weight averaging": {"averaging": 0.0},
    "no batch norm": {"virtual_batch_size": 128, "momentum": 0.1, "averaging": 0.0},
    "two layers": {"n_shared": 2, "n_independent": 2},
    "narrow attention": {"n_a": 16},
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", nargs="+", help=TABLE_HELP)
    parser.add_argument("--seeds", type=int, default=2)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    default, results = settings.preset_settings, []
    for table in map(load, arguments.tables):
        for name, changes in UNDONE.items():
            with mock.patch.object(
                settings, "preset_settings", lambda *a, c=changes: default(*a) | c
            ):
                found = measure(table, "fast", arguments.seeds, copies=0)
            results += [{"undone": name, **result} for result in found]
    for result in results:
        del result["model"]
    report(results, ["table", "undone"])


if __name__ == "__main__":
    main()
