"""A short script that trains a run's models again with public names alone, and its table.

The user's text enters the script only as Python literals, never in a comment or a docstring.
"""

import json
from pprint import pformat

import numpy as np
from safetensors import SafetensorError, safe_open

from tabnet_core import __version__
from tabnet_core.data.splitting import split_keys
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
    "macro_auc": ("roc_auc_score", 'y[test], model.predict_proba(X[test]), multi_class="ovr"'),
    "d2": ("d2_tweedie_score", "y[test], model.predict(X[test]), power=1"),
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
{weighing}train, valid, test = part == "train", part == "valid", part == "test"

settings = {settings}
{pretraining}model = {estimator}(**settings{class_weight})
model.fit({rows[train]}, eval_set=[({rows[valid]})]{pretrained})

# The headline of a small table is cross-validated, and so differs from this one split.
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
    weights = [f"table[{name!r}]" for name in (spec.weight, spec.exposure) if name]
    is_plain = not (changed or weights or spec.balance_classes or spec.split.kind != "random")
    weighing = f"weight = {' * '.join(weights)}\n" if weights else ""
    weighing += f"y = y / {weights[-1]}  # the rate\n" if spec.exposure else ""
    *dropped, keys, part = _beside_inputs(run)
    common = f"task={spec.task!r}, random_state={spec.seed!r}"
    if by := {"group": "groups", "time": "times"}.get(spec.split.kind):
        common += f", {by}=table[{keys!r}][rows]"
    pretrainer = ["TabNetPretrainer"] if spec.pretrain else []
    is_macro = check.metric == "auc" and run.table()[spec.target].nunique() > 2
    scorer, scored = _SCORERS["macro_auc" if is_macro else check.metric]
    return _SCRIPT.format(
        version=__version__,
        imports=", ".join(sorted([estimator, *pretrainer, "compare_models", "rank_features"])),
        threads=_threads(run),
        table=file_name(run, TABLE_ENDING),
        dropped=[*dropped, *[keys] * bool(by), part],
        target=spec.target,
        part=part,
        weighing=weighing,
        rows={p: f"X[{p}], y[{p}]" + f", weight[{p}]" * bool(weights) for p in ("train", "valid")},
        settings=pformat(settings, width=88, sort_dicts=False).replace("\n", "\n" + " " * 11),
        pretraining=_PRETRAINING if spec.pretrain else "",
        pretrained=", pretrained=pretrained" if spec.pretrain else "",
        estimator=estimator,
        class_weight=', class_weight="balanced"' if spec.balance_classes else "",
        scorer=scorer,
        scored=scored + ", sample_weight=weight[test]" * bool(weights),
        score=float(check.score),
        remark=_SAME if is_plain else _DIFFERENT,
        common=common + ", sample_weight=weight[rows]" * bool(weights),
    )


def script_table(run: Run) -> bytes:
    """The Parquet file that the script reads."""
    workspace, (*beside, keys, part) = Workspace(run.shared()), _beside_inputs(run)
    problem, parts = workspace.problem, np.full(run.rows, "unused", dtype=object)
    parts[pretraining_rows(workspace)] = "unlabelled"
    for name, rows in vars(problem.split).items():
        parts[problem.source_rows[rows]] = name
    table = workspace.table[[*run.spec.columns, *beside]].assign(**{part: parts})
    # Or the estimators would read a category such as a zone's code as a number.
    types = {c.name: "category" for c in problem.encoder.columns if c.kind == "category"}
    if run.spec.split.kind != "random":
        table[keys] = split_keys(workspace.table, run.spec.split)
    return table.astype(types).to_parquet()


def _beside_inputs(run: Run) -> list[str]:
    """The table's other columns. The last two hold each row's group or time, and its part."""
    spec = run.spec
    beside = [name for name in (spec.target, spec.weight, spec.exposure) if name]
    return [*beside, *(free_name(name, spec.needed) for name in (spec.split.kind, "part"))]


def _threads(run: Run) -> int:
    """Sums are added up in another order on another number of threads."""
    path = run.model_path("tabnet")
    try:  # The header alone: loading the model would import torch.
        with safe_open(path, framework="numpy") as model:
            return int(json.loads(model.metadata()["description"])["threads"])
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise files.damaged(path) from error
