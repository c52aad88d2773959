"""Each sentence against the formula that it describes. Formulas stand in for the fitted models."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tabnet_core.data.problem import make_problem
from tabnet_core.features.effects import main_effects, measure_effects, views
from tabnet_core.features.effects.compute import stages
from tabnet_core.models.registry import Models

RNG, ROWS = np.random.default_rng(0), 1200
TABLE = pd.DataFrame(
    {
        "months": RNG.permutation(np.arange(ROWS) % 24 + 1),
        "plan": RNG.choice(["basic", "plus"], ROWS),
        "a": RNG.normal(size=ROWS),
        "b": RNG.normal(size=ROWS),
    }
)


@pytest.fixture
def measured(monkeypatch):
    """The subject of a run whose TabNet is `formula`, as are XGBoost and the truth unless given."""
    monkeypatch.setattr(stages, "_coefficients", lambda context, result: None)

    def measure(
        formula, *, truth=None, rival=None, classes=False, table=TABLE, seed=0, exposure="", **more
    ):
        rng, true = np.random.default_rng(seed), np.asarray((truth or formula)(table), float)
        y = np.where(rng.random(len(table)) < true, "yes", "no") if classes else true
        problem = make_problem(
            table, pd.Series(y, name="y"), task="auto" if classes else "regression", **more
        )

        if exposure:
            problem = replace(problem, target=problem.target.per(exposure))

        def model(function):
            def outputs(codes):
                values = np.asarray(function(problem.encoder.decode(codes)), float)
                return np.c_[1 - values, values] if classes else values[:, None]

            return SimpleNamespace(outputs=outputs, feature_importances=np.ones(table.shape[1]))

        models, job = Models(problem), SimpleNamespace()
        models["tabnet"], models["xgboost"] = model(formula), model(rival or formula)
        spec = SimpleNamespace(seed=0, target="y", weight=None, columns=list(table))
        subject = SimpleNamespace(
            problem=problem, target=problem.target, models=models, spec=spec, warning="",
            table=table.assign(y=y), run=SimpleNamespace(job=lambda stage: job, spec=spec),
            report=lambda *_: None, save=lambda result: None, narrow=False,
            recall=lambda question, find: find(),
        )  # fmt: skip
        job.result = job.result_so_far = measure_effects.function(subject)
        return subject

    return measure


def steady(subject):
    return [name for name, found in views.leading(subject).items() if found.legs]


def strongest_interaction(subject):
    return " ".join(main_effects(subject, [], 0).points)


def told(subject, column="months"):
    return views.effect(subject, column).sentence


def test_an_effect_is_a_difference_and_the_actual_rates_stand_beside_it(measured):
    table = TABLE.assign(plan=np.where(TABLE.months + 6 * TABLE.a > 12, "plus", "basic"))
    subject = measured(
        lambda X: 0.6 - 0.31 * (X.months - 1) / 23 - 0.2 * (X.plan == "plus"),
        classes=True,
        table=table,
    )
    rates = (subject.table.y == "yes").groupby(table.plan).mean()
    assert told(subject, "plan") == (
        "With the other columns held fixed, the predicted chance of y = yes is 20 points higher "
        "where plan is basic than where it is plus. In the table, the actual rates are "
        f"{rates['basic']:.0%} and {rates['plus']:.0%}."
    )
    assert "y = yes falls by 31 points as months goes from 1 to 24. In the table" in told(subject)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        (
            lambda X: (X.months - 10).abs(),
            "falls by 9 as months goes from 1 to 10, then rises by 14 ",
        ),
        (lambda X: X.months.clip(5, 12), "rises by 7 as months goes from 5 to 12."),
        (lambda X: X.months % 2, "is 1 higher where months is"),
        (lambda X: X.months + 12 * (X.months % 2), "rises by 11 as months goes from 1 to 24."),
        (
            lambda X: X.a + X.months / 1000,
            "months hardly moves the predicted y: on average, by 0.023",
        ),
    ],
)
def test_shapes(measured, formula, words):
    assert words in told(measured(formula))


def test_an_unused_column_is_not_called_flat_and_the_table_speaks_for_it(measured):
    subject = measured(lambda X: X.a, truth=lambda X: X.a + 5 * (X.plan == "plus") + 10)
    first, shown = told(subject, "plan").split(". ", 1)
    means = subject.table.groupby("plan").y.mean()
    assert first == "TabNet does not use plan"
    assert f"is {means['plus']:.3g} where plan is plus, and {means['basic']:.3g} where" in shown
    assert "runs from" in told(subject, "b")
    assert [trace.name for trace in views.effect(subject, "b").figure().data if trace.name] == [
        "Actual, in the table"
    ]


def test_no_direction_without_the_other_model(measured):
    subject = measured(lambda X: X.a + X.b, rival=lambda X: X.a - 0.1 * X.b)
    assert "no steady direction" in told(subject, "b")
    assert steady(subject) == ["a"]


def test_no_direction_from_noise_that_both_models_learned_of_a_rare_class(measured):
    def both(X):
        return expit(X.a + 0.5 * X.b - 5)

    table = TABLE[["a", "b"]]
    runs = (
        measured(both, truth=lambda X: expit(X.a - 5), classes=True, table=table, seed=seed)
        for seed in range(12)
    )
    assert not any("b" in steady(subject) for subject in runs)


@pytest.mark.parametrize(("days", "is_told"), [(8, False), (80, True)])
def test_a_weekday_has_an_effect_only_once_it_has_come_round(measured, days, is_told):
    table = TABLE[["a"]].assign(
        day=pd.Timestamp("2024") + pd.to_timedelta(np.arange(ROWS) % days, "D")
    )
    subject = measured(lambda X: X.a + 3 * (X.day.dt.day_of_week == 4), table=table)
    sentence = views.effect(subject, "day", part="weekday").sentence
    assert ("Friday" in sentence) == is_told


def test_a_blank_is_no_direction(measured):
    table = TABLE.assign(months=(TABLE.months % 2)[100:])
    subject = measured(lambda X: X.months.fillna(-9), table=table)
    assert "is 1 higher where months is 1 than where it is 0." in told(subject)
    subject = measured(lambda X: X.months.fillna(40), table=TABLE.assign(months=TABLE.months[100:]))
    assert "blank" not in told(subject)
    line, blank = views.effect(subject, "months").figure().data[1:3]
    assert (blank.text[1], blank.y[0] - line.y[-1]) == ("blank", pytest.approx(40 - 24))


def test_the_table_is_not_summed_up_by_its_blanks(measured):
    table = TABLE.assign(months=TABLE.months[100:])
    subject = measured(lambda X: X.a, truth=lambda X: X.a + X.months.fillna(-90), table=table)
    assert "where it is up to" in told(subject) and "blank" not in told(subject)


def test_one_rows_value_among_zeros_is_not_shown(measured):
    subject = measured(
        lambda X: X.a + X.b / 1e4, table=TABLE.assign(b=77_123.0 * (TABLE.index == 5))
    )
    assert views.leading(subject)["b"].curve.labels == ["0", "(1 rare level)"]
    assert views.figures(subject, "b").table()["Actual"].iloc[-1] == "–"


def test_xor_is_a_pair_and_neither_column_is_called_flat(measured):
    subject = measured(lambda X: 0.05 + 0.9 * ((X.a > 0) ^ (X.b > 0)), classes=True)
    assert told(subject, "b").startswith("The effect of b depends on a,")
    assert {"a", "b", "rises", "falls"} < set(
        strongest_interaction(subject).replace(":", "").split()
    )


def test_the_luck_of_a_step_gives_neither_half_of_xor_a_direction(measured):
    for seed in range(10):
        table = pd.DataFrame(np.random.default_rng(seed).normal(size=(600, 2)), columns=["a", "b"])
        subject = measured(lambda X: (X.a > 0) ^ (X.b > 0), table=table)
        assert not steady(subject)


def test_under_an_exposure_an_effect_is_a_rate_ratio(measured):
    def rate(X):
        return np.exp(X.a / 2) * np.where(X.plan == "plus", 0.44, 1)

    subject = measured(rate, exposure="years")
    assert "higher where plan is basic than where it is plus (rate ratio 2.27)" in told(
        subject, "plan"
    )
    ratios = views.effects_table(subject).query("column == 'plan'").set_index("value").rate_ratio
    assert ratios["plus"] / ratios["basic"] == pytest.approx(0.44)


def test_pairs_come_strongest_first_and_only_if_the_table_shows_them(measured):
    def formula(X):
        return 20 * X.a * X.b + X.months * np.where(X.plan == "plus", 2, 1)

    subject = measured(formula)
    pairs = subject.run.job(measure_effects).result.pairs
    assert [set(pair.title.split(" × ")) for pair in pairs] == [{"a", "b"}, {"months", "plan"}]
    # Months vary by 6.9 either way, and the plan moves their slope by a half either way.
    assert pairs[1].strength == pytest.approx(6.9 / 2, rel=0.1)
    assert views.interaction(subject, 2).sentence == (
        "The effect of months depends on plan: as months goes from 1 to 24, the predicted y rises "
        "by 46 where plan is plus, but only by 23 where it is basic."
    )
    assert not strongest_interaction(measured(lambda X: X.a * X.b, truth=lambda X: X.months))
    assert not strongest_interaction(measured(lambda X: expit(2 * X.a + 2 * X.b - 2), classes=True))


def test_weights_count_as_copies_of_a_row(measured):
    weights = np.where(TABLE.a > 0, 9.0, 1.0)
    subject = measured(
        lambda X: (X.plan == "plus") * np.where(X.a > 0, 20, 10), sample_weight=weights
    )
    found = views.effects_table(subject).query("column == 'plan'").set_index("value")
    assert found.effect["plus"] - found.effect["basic"] == pytest.approx(19, abs=0.4)
    plus = TABLE.plan == "plus"
    assert found.actual["plus"] == pytest.approx(
        np.average(subject.table.y[plus], weights=weights[plus])
    )
