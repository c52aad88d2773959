"""A table whose every name and label tries to be markup, code or a formula.

`fixtures/runs-v1/awkward.tabnet-run` is a finished run of it. That file must never be made again:
it stands for the runs that users have saved. A later format gets a file of its own, from
`python -m tests.awkward OUT.tabnet-run`.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

SAVED_RUN = Path(__file__).parent / "fixtures" / "runs-v1" / "awkward.tabnet-run"

SCRIPT, IMAGE, MATHS, FORMULA = "</script><script>hit=1", "![x](trap.png)", "$a$ ~~b~~", "=1+1"
LINK, QUOTES = '<a href="trap">x</a>', "'''\"\"\" \\ {0} %{x}"
TARGET, NAME = "<i>y</i> [z](trap)", "<img src=trap.png> ![x](trap.png) $a$"
CLASSES = ["![n](trap.png)", "=2+2 <i>$b$</i>"]
LEVELS = ["<img src=trap.png>", "@SUM(1) $c$", "[l](trap)"]
# In cells that belong to one row alone.
SECRET = "secret"
TINY = {"n_members": 2, "n_d": 6, "n_a": 6, "max_epochs": 12}


def awkward_table(rows=160, seed=0):
    rng = np.random.default_rng(seed)
    level = rng.integers(3, size=rows)
    first, second, third = rng.normal(size=(3, rows)).round(5)
    is_second = first + second + 1.5 * (level - 1) + rng.normal(0, 0.6, rows) > 0
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(365, size=rows), "D")
    return pd.DataFrame(
        {
            "id": [f"{SECRET}-{row:03}" for row in range(rows)],
            SCRIPT: first,
            IMAGE: np.array(LEVELS)[level],
            MATHS: second,
            FORMULA: np.where(np.arange(rows) == 7, f"{SECRET} $d$", third.astype(str)),
            LINK: days.strftime("%d/%m/%Y"),
            QUOTES: rng.choice(["yes", "no"], rows),
            TARGET: np.array(CLASSES)[is_second.astype(int)],
        }
    )


def make_saved_run(folder):
    """With every stage that a user's run can have."""
    from tabnet_core.data.choices import Choices
    from tabnet_core.data.reading.options import ColumnType, ReadOptions
    from tabnet_core.data.review import review_file
    from tabnet_core.features import all_features
    from tabnet_core.features.table.drafts import spec_for
    from tabnet_core.runs.archive import pack_run
    from tabnet_core.runs.execute import run_here
    from tabnet_core.runs.store import Store

    all_features()
    awkward_table().to_csv(folder / "table.csv", index=False)
    choices = Choices(ReadOptions(types={FORMULA: ColumnType("number")}))
    review = review_file(folder / "table.csv", choices)
    spec = replace(spec_for(review, f"{NAME}.csv"), tabnet=TINY, pretrain=True)
    run = Store(folder).create(review.table, spec)
    asked = [
        run.job("cross_validation", folds=3, extra=[]),
        run.job("more_models", extra=["san"]),
        run.job("learning_curve"),
        run.job("tuning", seconds=3, metric="auc"),
        run.job("other_san", n_heads=1, width=8),
    ]
    run_here(run, run.automatic_jobs() + asked)
    assert all(job.status.done for job in run.jobs()), [job.status for job in run.jobs()]
    return pack_run(run)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        Path(sys.argv[1]).write_bytes(make_saved_run(Path(scratch)))
