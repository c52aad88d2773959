"""A short script that trains a run's models again with public names alone, and its table.

The user's text enters the script only as Python literals, never in a comment or a docstring.
"""

import json
from pprint import pformat

import numpy as np
import pandas as pd
from safetensors import SafetensorError, safe_open

from tabnet_core import __version__
from tabnet_core.data.written import free_name
from tabnet_core.display.labels import file_name
from tabnet_core.features.train import pretraining_rows, training_summary
from tabnet_core.runs import files
from tabnet_core.runs.context import Workspace
from tabnet_core.runs.run import Run

TABLE_ENDING = "-table.parquet"

# By metric: scikit-learn's function, and what it scores.
_SCORERS = {
    "auc": ("roc_auc_score", "y[test] == model.classes_[1], model.predict_proba(X[test])[:, 1]"),
    "accuracy": ("accuracy_score", "y[test], model.predict(X[test])"),
    "r2": ("r2_score", "y[test], model.predict(X[test])"),
    "rmse": ("root_mean_squared_error", "y[test], model.predict(X[test])"),
}

_SCRIPT = '''\
"""Reproduce a run of TabNet Lens {version}. Keep this script beside its table.

The same library versions on the same kind of processor give the same numbers.
"""

from pathlib import Path

import pandas as pd
import torch
from sklearn.metrics import {scorer}

from tabnet_core import {imports}

torch.set_num_threads({threads})

# The table as it was analysed: read, corrected, and with each row's part of the split.
table = pd.read_parquet(Path(__file__).with_name({table!r}))
X = table.drop(columns={dropped!r})
y, part = table[{target!r}], table[{part!r}]
train, valid, test = part == "train", part == "valid", part == "test"

settings = {settings}
{pretraining}model = {estimator}(**settings{class_weight})
model.fit(X[train], y[train], eval_set=[(X[valid], y[valid])]{pretrained})

score = {scorer}({scored})
print(f"{scorer} on the test rows: {{score:.4f}}; the run had {score:.4f}")
print(model.explain(X[test]).aggregate.mean().nlargest(10))

{remark}
rows = train | valid | test
comparison = compare_models(X[rows], y[rows], folds=1, {common})
ranking = rank_features(X[rows], y[rows], {common})
print(comparison, ranking.ranks, sep="\\n\\n")
'''
_PRETRAINING = 'pretrained = TabNetPretrainer(**settings).fit(X[train | (part == "unlabelled")])\n'
_SAME = "# The comparison and the rankings. With repeats=5, rank_features finds the needed columns."
_DIFFERENT = (
    "# These two use default settings, and split these rows afresh, so they may differ from the\n"
    "# run's pages."
)


def run_script(run: Run) -> str:
    """Of a run whose "tabnet" stage is done."""
    spec, check = run.spec, training_summary(run).check
    estimator = "TabNetClassifier" if spec.task == "classification" else "TabNetRegressor"
    settings = {**spec.tabnet, "device": spec.device, "random_state": spec.seed}
    if spec.exclude:
        settings["exclude"] = list(spec.exclude)
    changed = spec.tabnet not in ({}, {"preset": "default"}) or spec.exclude or spec.pretrain
    is_plain = not (changed or spec.balance_classes or spec.split.kind != "random")
    by = {"group": "groups", "time": "times"}.get(spec.split.kind)
    split = f", {by}=table[{spec.split.column!r}][rows]" if by else ""
    pretrainer = ["TabNetPretrainer"] if spec.pretrain else []
    scorer, scored = _SCORERS[check.metric]
    return _SCRIPT.format(
        version=__version__,
        imports=", ".join(sorted([estimator, *pretrainer, "compare_models", "rank_features"])),
        threads=_threads(run),
        table=file_name(run, TABLE_ENDING),
        dropped=_beside_inputs(run),
        target=spec.target,
        part=_beside_inputs(run)[-1],
        settings=pformat(settings, width=88, sort_dicts=False).replace("\n", "\n" + " " * 11),
        pretraining=_PRETRAINING if spec.pretrain else "",
        pretrained=", pretrained=pretrained" if spec.pretrain else "",
        estimator=estimator,
        class_weight=', class_weight="balanced"' if spec.balance_classes else "",
        scorer=scorer,
        scored=scored,
        score=float(check.score),
        remark=_SAME if is_plain else _DIFFERENT,
        common=f"task={spec.task!r}, random_state={spec.seed!r}{split}",
    )


def script_table(run: Run) -> bytes:
    """The Parquet file that the script reads."""
    workspace, (*beside, part) = Workspace(run.shared()), _beside_inputs(run)
    problem, parts = workspace.problem, np.full(run.rows, "unused", dtype=object)
    parts[pretraining_rows(workspace)] = "unlabelled"
    for name, rows in vars(problem.split).items():
        parts[problem.source_rows[rows]] = name
    table = workspace.table[[*run.spec.columns, *beside]]
    return pd.concat([table, pd.Series(parts, name=part)], axis=1).to_parquet()


def _beside_inputs(run: Run) -> list[str]:
    """The table's other columns: the target, the split's, and last each row's part."""
    spec = run.spec
    names = dict.fromkeys([spec.target, spec.split.column])
    beside = [name for name in names if name is not None and name not in spec.columns]
    return [*beside, free_name("part", [*spec.columns, *beside])]


def _threads(run: Run) -> int:
    """Sums are added up in another order on another number of threads."""
    path = run.model_path("tabnet")
    try:  # The header alone: loading the model would import torch.
        with safe_open(path, framework="numpy") as model:
            return int(json.loads(model.metadata()["description"])["threads"])
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise files.damaged(path) from error
