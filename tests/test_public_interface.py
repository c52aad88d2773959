"""Everything that users may rely on. Add to these lists freely; changing an entry breaks them."""

import argparse
import dataclasses
import inspect

import pytest

import tabnet_core
from tabnet_core.cli.main import build_parser

TABNET = (
    "* preset='default' n_d n_a n_steps gamma lambda_sparse n_shared n_independent mask_type "
    "virtual_batch_size momentum n_members max_epochs patience batch_size learning_rate "
    "decay_factor decay_every exclude device='auto' random_state"
)
SAN = (
    "* n_heads width dropout max_epochs patience batch_size learning_rate device='auto' "
    "random_state"
)
FIT = "X y sample_weight eval_set * callback"

# Defaults that are words are promises too; numbers may be tuned.
SIGNATURES = {
    "read_table": "source * sheet encoding separator decimal header_row footer_rows day_first "
    "blanks types",
    "load_model": "path * device='auto'",
    "rank_features": "X y * methods repeats task='auto' random_state",
    "compare_models": "X y * folds task='auto' metric extra_models sample_weight groups times "
    "random_state",
    "TabNetClassifier": f"{TABNET} class_weight",
    "TabNetRegressor": TABNET,
    "TabNetPretrainer": f"{TABNET} pretraining_ratio",
    "SANClassifier": f"{SAN} class_weight",
    "SANRegressor": SAN,
}
SUPERVISED = {"predict": "X", "save": "path"}
TABNET_METHODS = SUPERVISED | {"fit": f"{FIT} pretrained", "explain": "X * member"}
SAN_METHODS = SUPERVISED | {"fit": FIT, "attention": "X"}
METHODS = {
    "TabNetClassifier": TABNET_METHODS | {"predict_proba": "X"},
    "TabNetRegressor": TABNET_METHODS,
    "TabNetPretrainer": {"fit": "X y * callback", "impute": "X", "save": "path"},
    "SANClassifier": SAN_METHODS | {"predict_proba": "X"},
    "SANRegressor": SAN_METHODS,
}

READING = "--sheet --encoding --separator --decimal --header-row --footer-rows --day-first"
FILES = "--report --include-rows --export --model"
COMMANDS = {
    "app": "--port --host",
    "inspect": f"FILE --target --json {READING}",
    "analyse": f"FILE --target --name --quick --folds --json {FILES} --task --ignore --use --group "
    f"--time --balance-classes --preset --pretrain --seed --device --set {READING}",
    "predict": f"RUN FILE --output --allow-missing --json {READING}",
    "runs": f"RUN --import --resume --delete --json {FILES}",
}


def described(function):
    words = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        is_word = isinstance(parameter.default, str)
        words.append(f"{name}={parameter.default!r}" if is_word else name)
    return " ".join(words).removeprefix("self ")


def test_names_and_signatures():
    assert set(tabnet_core.__all__) == {*SIGNATURES, "TabNetLensError", "TabNetLensWarning"}
    assert {name: described(getattr(tabnet_core, name)) for name in SIGNATURES} == SIGNATURES
    assert issubclass(tabnet_core.TabNetLensError, ValueError)
    assert issubclass(tabnet_core.TabNetLensWarning, UserWarning)


@pytest.mark.parametrize("name", METHODS)
def test_methods(name):
    estimator = getattr(tabnet_core, name)
    assert {method: described(getattr(estimator, method)) for method in METHODS[name]} == (
        METHODS[name]
    )


def test_what_is_returned():
    from tabnet_core.features.comparison.api import Comparison
    from tabnet_core.features.rankings.registry import all_methods
    from tabnet_core.features.rankings.result import Retraining
    from tabnet_core.models.explanation import Explanation
    from tabnet_core.training.progress import Progress

    fields = {
        Explanation: "masks priors step_weights aggregate member",
        Comparison: "summary costs metric difference interval winner verdict cautions",
        Retraining: "summary metric curves with_all winner smallest_k",
        Progress: "epoch fraction seconds seconds_left train_loss valid_loss valid_metric "
        "metric_name device",
        tuple(all_methods()): "tabnet san san_correct san_global mutual_information relieff "
        "random_forest shap_tabnet shap_xgboost permutation",
    }
    for kind, names in fields.items():
        found = kind if isinstance(kind, tuple) else [f.name for f in dataclasses.fields(kind)]
        assert set(found) == set(names.split())

    X = [[row % 7, row % 5] for row in range(40)]
    ranking = tabnet_core.rank_features(X, [a > 3 for a, _ in X], methods=["mutual_information"])
    assert " ".join(name for name in dir(ranking) if name[0] != "_") == (
        "above_noise agreement best_ranks consensus disagreements methods ranks retrain scores "
        "shap_values skipped summary verdicts worst_ranks"
    )


def test_commands_and_flags():
    (commands,) = (a for a in build_parser()._actions if isinstance(a, argparse._SubParsersAction))
    found = {
        name: " ".join((a.option_strings or [a.metavar])[0] for a in parser._actions[1:])
        for name, parser in commands.choices.items()
    }
    assert found == COMMANDS


def test_page_addresses():
    from app import PAGES

    assert {name.replace("_", "-"): title for name, title, _ in PAGES} == {
        "data": "Data",
        "train": "Train",
        "masks": "Masks",
        "one-row": "One row",
        "rankings": "Rankings",
        "comparison": "TabNet vs XGBoost",
        "export": "Export",
        "learn": "Learn",
    }
