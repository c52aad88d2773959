"""Everything that users may rely on. Add to these lists freely; changing an entry breaks them.

The keys of `--json` are held to what the release printed, in test_saved_runs.py.
"""

import argparse
import inspect
import subprocess
import sys

import pytest

import tabnet_core
from tabnet_core.bundle import BUNDLE
from tabnet_core.cli.main import build_parser
from tabnet_core.features import all_features
from tabnet_core.features.rankings import all_methods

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
    "blanks types undo",
    "analyse": "table_or_path * target quick name folds task ignore use group time balance_classes "
    "preset pretrain seed device='auto' cluster",
    "column_effect": "model X column",
    "weak_segments": "model X y",
    "counterfactuals": "model row X * to fixed",
    "load_run": "id_or_name_or_path",
    "load_model": "path * device='auto'",
    "rank_features": "X y * methods repeats task='auto' random_state groups times together",
    "compare_models": "X y * folds task='auto' metric extra_models sample_weight groups times "
    "random_state",
    "TabNetClassifier": f"{TABNET} class_weight",
    "TabNetRegressor": TABNET,
    "TabNetPretrainer": f"{TABNET} pretraining_ratio",
    "SANClassifier": f"{SAN} class_weight",
    "SANRegressor": SAN,
}
SUPERVISED = {"predict": "X", "save": "path"}
TABNET_METHODS = SUPERVISED | {
    "fit": f"{FIT} pretrained",
    "explain": "X * member",
    "shap_values": "X",
}
SAN_METHODS = SUPERVISED | {"fit": FIT, "attention": "X"}
METHODS = {
    "TabNetClassifier": TABNET_METHODS | {"predict_proba": "X"},
    "TabNetRegressor": TABNET_METHODS | {"predict_interval": "X coverage"},
    "TabNetPretrainer": {"fit": "X y * callback", "impute": "X", "save": "path"},
    "SANClassifier": SAN_METHODS | {"predict_proba": "X"},
    "SANRegressor": SAN_METHODS,
}

READING = (
    "--sheet --encoding --separator --decimal --header-row --footer-rows --day-first --type --undo"
)
FILES = (
    "--report --include-rows --export --include-upload --model --cluster --budget --costs --sought"
)
COMMANDS = {
    "app": "--port --host --no-browser --cluster --quota --total-quota --keep-days",
    "inspect": f"FILE --target --json {READING}",
    "analyse": f"FILE --target --name --quick --folds --rivals --json {FILES} --task --ignore "
    "--use --group --time --balance-classes --preset --pretrain --seed --device --set "
    f"{READING}",
    "predict": f"RUN FILE --output --reasons --allow-missing --json {READING}",
    "runs": f"RUN --import --resume --retrain --delete --json {FILES}",
}


ADDRESSES = (
    "data train masks one-row rankings comparison export learn summary effects errors decide"
)

FITTED = (
    "classes_ feature_importances_ history_ settings_ member_ screened_out_ device_ fit_seconds_ "
    "n_features_in_ closed_"
)
EPOCH = "epoch fraction seconds seconds_left train_loss valid_loss valid_metric metric_name device"
RANKING = (
    "above_noise agreement best_ranks consensus disagreements methods needed ranks retrain scores "
    "shap_values skipped summary verdicts worst_ranks"
)
RANKERS = (
    "tabnet san san_correct san_global mutual_information relieff random_forest shap_tabnet "
    "shap_xgboost permutation"
)
COMPARISON = "summary costs metric difference interval winner verdict cautions"


def described(function):
    words = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        is_word = isinstance(parameter.default, str)
        words.append(f"{name}={parameter.default!r}" if is_word else name)
    return " ".join(words).removeprefix("self ")


def assert_keeps(function, promised):
    """The promised parameters keep their kind and default, and positional ones their place."""
    (by_place, _, by_name), (found_by_place, _, found_by_name) = (
        text.partition("*") for text in (promised, described(function))
    )
    assert found_by_place.split() == by_place.split()
    assert set(by_name.split()) <= set(found_by_name.split())


@pytest.mark.parametrize("name", SIGNATURES)
def test_signatures(name):
    assert_keeps(getattr(tabnet_core, name), SIGNATURES[name])
    for method, promised in METHODS.get(name, {}).items():
        assert_keeps(getattr(getattr(tabnet_core, name), method), promised)


def test_every_public_name_is_listed_here():
    assert set(tabnet_core.__all__) == {*SIGNATURES, "TabNetLensError", "TabNetLensWarning"}
    assert issubclass(tabnet_core.TabNetLensError, ValueError)
    assert issubclass(tabnet_core.TabNetLensWarning, UserWarning)


def test_what_is_returned():
    X = [[row % 7, row % 5] for row in range(60)]
    y, epochs = [a > 3 for a, _ in X], []
    model = tabnet_core.TabNetClassifier(n_members=2, max_epochs=2).fit(
        X, y, callback=epochs.append
    )
    ranking = tabnet_core.rank_features(X, y, methods=["mutual_information"])
    promised = [
        (model, FITTED),
        (model.explain(X), "masks priors step_weights aggregate member"),
        (epochs[0], EPOCH),
        (ranking, RANKING),
        (ranking.retrain("linear"), "summary metric curves with_all winner"),
        (tabnet_core.compare_models(X, y, folds=1), COMPARISON),
    ]
    for returned, names in promised:
        assert set(names.split()) <= set(dir(returned))
    assert set(RANKERS.split()) <= set(all_methods())


def test_commands_and_flags():
    (commands,) = (a for a in build_parser()._actions if isinstance(a, argparse._SubParsersAction))
    for name, flags in COMMANDS.items():
        found = {(a.option_strings or [a.metavar])[0] for a in commands.choices[name]._actions}
        assert set(flags.split()) <= found


def test_page_addresses():
    assert set(ADDRESSES.split()) <= {feature.address for feature in all_features()}


def test_the_dashboard_starts_without_the_heavy_libraries():
    code = (
        "import sys, app; app.all_features();"
        "heavy = {'torch', 'numba', 'shap', 'xgboost', 'sklearn', 'scipy.special'};"
        "print(*heavy & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=BUNDLE).strip() == b""
