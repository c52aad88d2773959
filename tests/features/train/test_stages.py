import numpy as np
import pandas as pd
import pytest

from tabnet_core import load_model
from tabnet_core.data.splitting import SplitRule
from tabnet_core.features.train import FEATURE, training_headline
from tabnet_core.features.train.stages import pretraining_rows, training_summary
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
    assert "did not clearly beat" in training_headline(training_summary(run), run.spec)
    assert "90% range for" in FEATURE.answers(Workspace(run))["ranges"]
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
