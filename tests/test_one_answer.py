"""A question that several pages answer gets one answer from all of them.

The verdict on a column, the smallest set and twins are asked in `features/rankings`, a stored
threshold in `features/decide` and `features/errors`, how a cell is read in `data/test_columns.py`,
and how good the model is in `features/summary/test_quotes.py`.
"""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from tabnet_core.analysis.run import Analysis
from tabnet_core.data.problem import make_problem
from tabnet_core.data.splitting import SplitRule
from tabnet_core.display.views import Subject
from tabnet_core.features.decide import views as decide
from tabnet_core.features.effects import views as effects
from tabnet_core.features.errors import views as errors
from tabnet_core.features.summary import views as summary
from tabnet_core.features.train import views as train
from tabnet_core.models.registry import Models
from tabnet_core.runs.execute import run_here
from tabnet_core.words import percent


def test_a_share_of_grouped_rows_has_one_interval_on_train_errors_and_decide(store, make_run):
    rng, shop = np.random.default_rng(0), np.arange(1500) // 25
    x = rng.normal(size=1500)
    table = pd.DataFrame({"shop": shop, "x": x, "y": x + rng.normal(size=60)[shop] > 0.3})
    run = make_run(store, table, columns=("x",), split=SplitRule("group", "shop"))
    run_here(run, [run.job("errors"), run.job("decide")])
    Analysis(run).decide(costs=(1, 1))
    subject = Subject(run)

    recall = errors.split_by(subject, "x", subject.target.sought).overall["True positive rate"]
    assert decide.figures(subject).table().loc["Share of the class reached"].item() == (
        recall.in_words(percent)
    )
    members = int(subject.problem.y[subject.problem.split.test].sum())
    plain = binomtest(round(recall.estimate * members), members).proportion_ci(method="wilson")
    assert recall.high - recall.low > 1.2 * (plain.high - plain.low)

    bands, test = subject.trust.calibration.bands, subject.problem.split.test
    order = np.argsort(run.job("errors").result.outputs[:, 1]).argsort()
    level, is_top = 1 - 0.05 / len(bands), order >= len(test) - bands["rows"].iloc[-1]
    top = subject.problem.design.take(test).mean(subject.problem.y[test] == 1, is_top, level=level)
    assert bands[["low", "high"]].iloc[-1].tolist() == pytest.approx([top.low, top.high])


def test_ranges_that_fail_do_so_on_train_summary_decide_and_new_rows(store, make_run):
    rng, day = np.random.default_rng(0), np.arange(700)
    x = rng.normal(size=700)
    table = pd.DataFrame(
        {"day": day, "x": x, "y": 9 * x + rng.normal(0, np.where(day < 600, 1, 4))}
    )
    run = make_run(store, table, columns=("x",), split=SplitRule("time", "day"))
    run_here(run, [run.job("decide")])
    subject = Subject(run)
    said = train.ranges(subject).sentence
    assert "too narrow" in said
    assert said == summary.cautions(subject).points[0] == decide.unusual(subject).cautions[0]
    assert Analysis(run).predict(table.tail(3)).filter(like="range_").isna().all(axis=None)


def test_one_class_is_meant_by_default(finished_run):
    subject, run = Subject(finished_run), Analysis(finished_run)
    assert subject.table["species"].value_counts().idxmin() == "Chinstrap"
    assert run.ranking.shap_values().equals(run.ranking.shap_values(label="Chinstrap"))
    assert "Chinstrap" in run.plot.direction().layout.xaxis.title.text
    assert set(run.effects["class"]) == {"Chinstrap"}
    assert "probability_Chinstrap" in run.decide()
    assert "species = Chinstrap" in " ".join(errors.groups(subject).notes)


def test_a_column_has_one_set_of_bands(finished_run):
    subject, name = Subject(finished_run), "bill_length_mm"
    bands = errors.groups(subject, name).download()["group"].tolist()
    assert errors.slices(subject, name).download()["slice"].tolist() == bands
    told = effects.effect(subject, name).sentence.partition("In the table")[2]
    assert sum(f"is {band}," in told or f"is {band}." in told for band in bands) == 2


@pytest.mark.parametrize("name", ["tabnet", "xgboost", "forest", "linear"])
def test_every_model_gets_a_dates_weekday(name):
    days = pd.Series(pd.date_range("2020", periods=700), name="day")
    problem = make_problem(days.to_frame(), 10.5 * (days.dt.day_of_week >= 5), task="regression")
    models = Models(problem, settings={"tabnet": {"n_members": 2, "max_epochs": 20}})
    assert problem.score(models.outputs(name, problem.codes[problem.split.test])) > 0.8
