import numpy as np
import pandas as pd
import pytest

from tabnet_core import TabNetRegressor, load_model
from tabnet_core.data.problem import make_problem
from tabnet_core.data.splitting import SplitRule
from tabnet_core.display.views import Subject
from tabnet_core.features.train import is_small, pretraining_rows, training_summary, views
from tabnet_core.features.train.charts import loss_curves
from tabnet_core.runs.context import Workspace
from tabnet_core.runs.execute import run_here


def noise(rows=200):
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.normal(size=(rows, 4)), columns=["a", "b", "c", "y"])


def test_every_automatic_stage_finishes(finished_run):
    assert {
        job.key: job.status.message for job in finished_run.automatic_jobs() if not job.status.done
    } == {}


def test_the_summary_scores_the_stored_model_on_the_test_rows(finished_run):
    problem = finished_run.problem()
    test = finished_run.table().iloc[problem.source_rows[problem.split.test]]
    predicted = load_model(finished_run.model_path("tabnet")).predict(
        test[list(finished_run.spec.columns)]
    )
    check = training_summary(finished_run).check
    assert check.score == pytest.approx((predicted == test["species"]).mean())
    assert check.baseline == pytest.approx((test["species"] == "Adelie").mean())


def test_noise_is_not_called_learned_and_an_excluded_column_gets_no_attention(store, make_run):
    run = make_run(store, noise(), exclude=("b",))
    run_here(run, [run.job("tabnet")])
    assert views.training(Subject(run)).sentence.startswith("Do not rely on this model:")
    assert "90% range for" in views.ranges(Subject(run)).sentence
    assert load_model(run.model_path("tabnet")).feature_importances_[1] == 0


@pytest.mark.parametrize("kind", ["random", "group", "time"])
def test_pretraining_uses_blank_targets_but_nothing_held_out(store, make_run, kind):
    table = noise().assign(a=np.arange(200) // 4)
    table.loc[::4, "y"] = np.nan
    run = make_run(store, table, split=SplitRule(kind, None if kind == "random" else "a"))
    context = Workspace(run)
    with pytest.warns(UserWarning, match="blank"):
        used = table.iloc[pretraining_rows(context)]
    train = table.iloc[context.problem.source_rows[context.problem.split.train]]
    assert used.dropna().equals(train)
    blanks = used[used["y"].isna()]
    assert set(blanks["a"]) == (set(range(50)) if kind == "random" else set(train["a"]))


def test_each_fit_has_its_own_curve_and_the_best_epoch_is_the_kept_fits():
    losses = [0.5, 0.1, 0.6, 0.3, 0.4]
    history = pd.DataFrame({"epoch": range(1, 6), "trial": [1, 1, 0, 0, 0]})
    figure = loss_curves(history.assign(train_loss=losses, valid_loss=losses))
    assert [line.x for line in figure.data] == [(1, 2), (3, 4, 5)] * 2
    assert figure.layout.shapes[0].x0 == 4


@pytest.mark.parametrize(
    ("rows", "rare", "group_size", "expected"),
    [
        (300, 100, 1, True),
        (3000, 900, 1, False),
        (3000, 40, 1, True),
        (3000, 900, 6, True),
        (9000, 40, 6, False),
    ],
)
def test_a_table_is_small_by_its_evidence(rows, rare, group_size, expected):
    each = np.arange(rows)
    groups = each // group_size if group_size > 1 else None
    assert is_small(make_problem(each[:, None], each < rare, groups=groups)) == expected


def test_train_names_the_sheet_and_changed_types_and_only_settings_that_a_user_has(
    store, make_run, finished_run
):
    choices = {"options": {"types": {"a": {"kind": "category"}}}}
    reading = {"file": "shops.xlsx", "format": {"Sheet": "2024"}, "choices": choices}
    said = views.what_it_used(make_run(store, noise(), reading=reading))
    assert "of sheet 2024 of shops.xlsx" in said
    assert "It reads a as a category." in said
    assert {"n_steps", "n_members"} < set(views.tabnet_settings(finished_run))
    assert set(views.tabnet_settings(finished_run)) <= set(TabNetRegressor().get_params())
