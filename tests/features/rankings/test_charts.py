"""Charts and sentences on awkward tables, with the methods that need no network."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tabnet_core import rank_features
from tabnet_core.data.intervals import Interval
from tabnet_core.features.rankings import charts, sentences, views
from tabnet_core.features.rankings.compute.findings import Findings
from tabnet_core.features.rankings.compute.needed import Need, Needs
from tabnet_core.features.rankings.compute.retraining import Proof
from tabnet_core.features.rankings.compute.scores import FirstPass
from tabnet_core.features.rankings.methods import Ranking
from tabnet_core.features.rankings.row_charts import beeswarm, dependence_plot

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
    own = {"<a href=y>": {"price": 1, LINK: 2}}
    options = {"methods": methods, "repeats": 2, "extra_rankings": own}
    return rank_features(X, y.rename("rent"), **options)._findings


@pytest.fixture(scope="module")
def view(findings):
    return findings.problem, findings.shap("xgboost")


def test_names_and_levels_are_never_markup(findings, view):
    figures = [
        charts.scores_chart(findings.scores, narrow=True),
        charts.stability_chart(findings, "relieff", findings.order()),
        charts.slope_chart(findings, "relieff", "shap_xgboost"),
        charts.shares_chart(findings, list(findings.scores), findings.order(), False),
        charts.agreement_heatmap(findings.sizes),
        beeswarm(*view),
        beeswarm(*view, narrow=True),
        *(dependence_plot(*view, name, LINK) for name in findings.order()),
        dependence_plot(*view, LINK, "price"),
    ]
    for figure in figures:
        assert figure.data
        assert "\\u003ca href" not in figure.to_json()


def test_dependence_plots_are_in_the_users_units(findings, view):
    prices = dependence_plot(*view, "price").data[0]
    assert pd.Series(prices.x).max() == 98
    assert np.ptp(prices.y) > 70_000
    assert pd.Timestamp(min(dependence_plot(*view, "when").data[0].x)).year == 2024
    assert {"北京", "(blank)"} < set(dependence_plot(*view, LINK).layout.xaxis.ticktext)


def test_sentences_say_what_was_planted(findings):
    assert sentences.answer(findings).startswith("All three methods put price first")
    assert "On all 140 training rows." in sentences.source_of(findings, findings.methods[0])


def scored(findings, **scores):
    rankings = {key: Ranking(np.array(own, float), 1) for key, own in scores.items()}
    return Findings(findings.problem, FirstPass(rankings))


def test_a_tie_is_never_called_a_lead(findings):
    flat, tied, steep = [1] * 5, [1, 2, 2, 2, 0], [5, 4, 3, 2, 1]
    assert sentences.answer(scored(findings, relieff=flat)) == "ReliefF puts no column first."
    assert "puts price, when and constant first" in sentences.answer(scored(findings, relieff=tied))
    opposed = scored(findings, relieff=steep, san=steep[::-1])
    assert sentences.answer(opposed).startswith("No column is first for both ReliefF and SAN")
    alike = scored(findings, relieff=steep, san=steep, tabnet=steep)
    assert sentences.agreement_answer(alike).endswith("between families 1.00).")
    apart = scored(findings, relieff=steep, san=steep, tabnet=steep[::-1])
    assert sentences.agreement_answer(apart).endswith("ReliefF and SAN attention agree most.")
    curves = {"random": [0.1], "relieff": [0.8], "san": [0.8]}
    proof = Proof("r2", 70, 15, 2, 0.0, 0.9, True, [1], curves)
    assert sentences.proof_answer(proof).startswith(
        "ReliefF and SAN attention pick columns about equally well"
    )


def test_many_values_are_blamed_only_where_most_methods_side_with_the_low_rank(findings):
    high, low = [1, 2, 5, 0.5, 0.4], [5, 4, 0.1, 2, 1]  # for `when`, which has 140 values
    alone = scored(findings, random_forest=high, relieff=low, san=low, tabnet=low)
    backed = scored(
        findings, random_forest=high, relieff=low, san=[5, 2, 4, 1, 1], tabnet=[5, 2, 4, 1, 1]
    )
    reasons = [own.disagreements.set_index("column")["reason"]["when"] for own in (alone, backed)]
    assert ["many distinct values" in reason for reason in reasons] == [True, False]


def test_a_column_that_tabnet_closed_or_never_saw_gets_no_rank(findings):
    masks = Ranking(np.array([0.6, 0.4, 0, 0, 0]), 1, untested=["when"])
    own = Findings(findings.problem, FirstPass({"tabnet": masks}))
    texts = views.rank_texts(own)["tabnet"]
    assert texts[[LINK, "when", "constant"]].tolist() == ["1", "not tested", "not used"]
    assert [own.verdicts[name].use for name in ("price", "when")] == ["used", "not tested"]


def test_a_model_that_is_not_to_be_relied_on_has_no_say(findings):
    distrusted = replace(findings, useful={"xgboost": False})
    assert sentences.answer(distrusted).startswith("Both mutual information and ReliefF put price")
    assert "XGBoost" not in " ".join(sentences.disagreement_lines(distrusted))


def test_twins_keep_both_names_on_the_needed_chart():
    groups = [["age"], ["monthly_charges", "internet_service"], ["<b>", "x", "y"]]
    needs = Needs(needed=[Need(columns, Interval(0.2, 0.1, 0.3)) for columns in groups])
    assert charts.needed_chart(needs).layout.yaxis.ticktext == (
        "age",
        "monthly_charges<br>or internet_service",
        "&lt;b&gt;<br>or one of 2 twins",
    )
