"""Charts and sentences on awkward tables, with the methods that need no network."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tabnet_core import rank_features
from tabnet_core.features.rankings import charts, sentences
from tabnet_core.features.rankings.charts import dependence_plot
from tabnet_core.features.rankings.direction import ShapView
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.features.rankings.first_pass import FirstPass
from tabnet_core.features.rankings.method import Ranking
from tabnet_core.features.rankings.needed.result import Need, Needs
from tabnet_core.features.rankings.retraining import Proof
from tabnet_core.measures.intervals import Interval

LINK = '<a href="x">link</a>'


@pytest.fixture(scope="module")
def findings():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            LINK: rng.choice([LINK, "北京", None], 200),
            "price": pd.array(
                np.where(rng.random(200) < 0.1, None, rng.integers(99, size=200)), "Int64"
            ),
            "when": pd.date_range("2024-01-01", periods=200),
            "constant": 1.5,
            "empty": np.nan,
        }
    )
    y = 300_000 - 1000 * X["price"].fillna(50) + 30_000 * (X[LINK] == LINK)
    methods = ["mutual_information", "relieff", "shap_xgboost"]
    return rank_features(X, y, methods=methods, repeats=2)._findings


@pytest.fixture(scope="module")
def view(findings):
    return ShapView.of(findings, "xgboost", "rent")


def test_names_and_levels_are_never_markup(findings, view):
    figures = [
        charts.scores_chart(findings.scores, narrow=True),
        charts.stability_chart(findings, "relieff", findings.order()),
        charts.slope_chart(findings, "relieff", "shap_xgboost"),
        charts.beeswarm(view),
        charts.direction_chart(view),
        *(dependence_plot(view, name, LINK) for name in view.order),
        dependence_plot(view, LINK, "price"),
    ]
    for figure in figures:
        assert figure.data
        assert "\\u003ca href" not in figure.to_json()


def test_dependence_plots_are_in_the_users_units(findings, view):
    prices = dependence_plot(view, "price").data[0]
    assert pd.Series(prices.x).max() == 98
    assert np.ptp(prices.y) > 70_000
    assert pd.Timestamp(min(dependence_plot(view, "when").data[0].x)).year == 2024
    assert {"北京", "(blank)"} < set(dependence_plot(view, LINK).layout.xaxis.ticktext)


def test_sentences_say_what_was_planted(findings, view):
    assert view.sentence() == "price moves the predicted rent most: higher values lower it."
    assert sentences.answer(findings).startswith(f"price and {LINK} clearly matter;")
    assert "On all 140 training rows." in sentences.source_of(findings, findings.methods[0])


def test_a_level_that_only_lowers_less_is_not_said_to_raise(view):
    effects = view.texts(LINK).map({LINK: -3.0, "北京": -1.0, "(blank)": -2.0})
    sentence = replace(view, values=effects.to_frame(LINK)).sentence()
    assert sentence.endswith(f"highest for 北京 and lowest for {LINK}.")


def scored(findings, **scores):
    rankings = {key: Ranking(np.array(own, float), 1) for key, own in scores.items()}
    return Findings(findings.problem, FirstPass(rankings))


def test_a_tie_is_never_called_a_lead(findings):
    flat, tied, steep = [1] * 5, [1, 2, 2, 2, 0], [5, 4, 3, 2, 1]
    assert sentences.answer(scored(findings, relieff=flat)).startswith("No column stands out;")
    assert sentences.answer(scored(findings, relieff=tied)).startswith("price, when and constant")
    alike = scored(findings, relieff=steep, san=steep, tabnet=steep)
    assert sentences.agreement_answer(alike).endswith("(median Spearman 1.00).")
    apart = scored(findings, relieff=steep, san=steep, tabnet=steep[::-1])
    assert sentences.agreement_answer(apart).endswith("ReliefF and SAN attention agree most.")
    curves = {"random": [0.1], "relieff": [0.8], "san": [0.8]}
    proof = Proof("r2", 70, 15, 2, 0.0, 0.9, True, [1], curves, 2, 0.9)
    assert sentences.proof_answer(proof).startswith("ReliefF shares the lead with SAN attention.")


def test_twins_keep_both_names_on_the_needed_chart():
    groups = [["age"], ["monthly_charges", "internet_service"], ["<b>", "x", "y"]]
    needs = Needs(needed=[Need(columns, Interval(0.2, 0.1, 0.3)) for columns in groups])
    assert charts.needed_chart(needs).layout.yaxis.ticktext == (
        "age",
        "monthly_charges<br>or internet_service",
        "&lt;b&gt;<br>or one of 2 twins",
    )
