"""The linear model's terms, and the class that Summary speaks of, on runs with known truths."""

import numpy as np
import pandas as pd
import pytest

from tabnet_core.display.views import Subject
from tabnet_core.features.effects import main_effects, measure_effects, views
from tabnet_core.runs.execute import run_here


def test_coefficients_are_for_a_round_step_and_against_the_commonest_level(store, make_run):
    rng = np.random.default_rng(0)
    plan = rng.choice(["basic", "plus", "top"], 600, p=[0.2, 0.5, 0.3])
    table = pd.DataFrame({"income": rng.normal(50_000, 20_000, 600), "plan": plan})
    y = table["income"] / 5000 + 3 * (plan == "top") + rng.normal(0, 0.3, 600)
    run = make_run(store, table.assign(y=y))
    run_here(run, [run.job("comparison"), run.job(measure_effects)])
    shown = views.coefficients(Subject(run)).table()["Coefficient"]
    assert shown.str.replace("−", "-").astype(float).to_dict() == pytest.approx(
        {
            "income, 10,000 more": 2,
            "plan is top, against plus": 3,
            "plan is basic, against plus": 0,
        },
        abs=0.1,
    )


def test_summary_speaks_of_a_class_that_the_leading_column_moves(store, make_run):
    rng = np.random.default_rng(0)
    x = rng.normal(size=900)
    vote = np.where(rng.random(900) < 0.1, "abstain", np.where(x > 0, "yes", "no"))
    run = make_run(store, pd.DataFrame({"x": x, "vote": vote}))
    run_here(run, [run.job(measure_effects)])
    (said,) = main_effects(Subject(run), ["x"], 3).points
    assert "vote = yes rises" in said or "vote = no falls" in said
    assert "x has a larger effect on vote = " in " ".join(views.effect(Subject(run)).notes)
