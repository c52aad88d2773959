"""Charts and sentences on awkward tables, with the methods that need no network."""

import numpy as np
import pandas as pd
import pytest

from tabnet_core import rank_features
from tabnet_core.features.rankings import sentences
from tabnet_core.features.rankings.agreement import agreement_matrix
from tabnet_core.features.rankings.charts.agreement import (
    agreement_heatmap,
    fuji_chart,
    slope_chart,
)
from tabnet_core.features.rankings.charts.scores import scores_chart
from tabnet_core.features.rankings.charts.shap import (
    ShapView,
    beeswarm,
    dependence_plot,
    direction_sentence,
)
from tabnet_core.features.rankings.charts.stability import stability_chart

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
    return ShapView.of(findings, "xgboost", 0, "rent")


def test_names_and_levels_are_never_markup(findings, view):
    figures = [
        scores_chart(findings.scores),
        stability_chart(findings, "relieff", findings.order()),
        slope_chart(findings, "relieff", "shap_xgboost"),
        fuji_chart(findings.scores, "relieff", "shap_xgboost"),
        agreement_heatmap(agreement_matrix(findings.scores, "spearman"), signed=True),
        beeswarm(view),
        *(dependence_plot(view, name, other) for name in view.order for other in (LINK, "price")),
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
    assert (
        direction_sentence(view) == "price moves the predicted rent most: higher values lower it."
    )
    assert sentences.answer(findings).startswith(f"price and {LINK} clearly matter;")
    assert "On all 140 training rows." in sentences.source_of(findings, findings.methods[0])


@pytest.mark.parametrize(
    ("count", "text"), [(1, "a"), (2, "a and b"), (3, "a, b and c"), (4, "a, b and 2 more")]
)
def test_lists_read_as_prose(count, text):
    assert sentences.in_words("abcd"[:count], most=2) == text
