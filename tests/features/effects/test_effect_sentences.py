"""Each sentence against the formula that it describes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tabnet_core.features.effects import sentences
from tabnet_core.features.effects.charts.column import effect_chart
from tabnet_core.features.effects.curves import Study
from tabnet_core.features.effects.pairs import strongest_pairs
from tabnet_core.features.effects.stages import Effect, Outputs
from tabnet_core.features.effects.view import View

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "months": RNG.permutation(np.arange(2400) % 24 + 1),
        "plan": RNG.choice(["basic", "plus"], 2400),
        "a": RNG.normal(size=2400),
        "b": RNG.normal(size=2400),
    }
)


def studied(formula, has_classes=False):
    def probe(rows, cells):
        values = np.asarray(formula(TABLE.iloc[rows].reset_index(drop=True).assign(**cells)), float)
        return np.column_stack([1 - values, values]) if has_classes else values[:, None]

    every = probe(np.arange(len(TABLE)), {})
    classes = ["no", "yes"] if has_classes else []
    figures = every.mean(axis=0), every.std(axis=0), every.min(axis=0)
    return Study(TABLE, probe, None, 0), Outputs("y", classes, [0, 1], *figures, int(has_classes))


def view_of(formula, column="months", has_classes=False):
    study, outputs = studied(formula, has_classes)
    return View.of(Effect(study.curve(study.axis(column), 100), None, np.empty(0)), outputs)


def test_a_falling_chance_reads_as_falling():
    view = view_of(lambda X: 0.48 - 0.31 * (X.months - 1) / 23, has_classes=True)
    assert sentences.effect_sentence(view) == (
        "As months goes from 1 to 24, the predicted chance of y = yes falls from 48% to 17%."
    )


@pytest.mark.parametrize(
    ("formula", "column", "words"),
    [
        (lambda X: (X.months - 10).abs(), "months", "10, the predicted y falls from 9 to 0, then"),
        (lambda X: (X.months - 10).abs(), "months", "then rises to 14 at 24."),
        (lambda X: X.months.clip(5, 12), "months", "from 5 to 12, the predicted y rises from 5 to"),
        (lambda X: X.months % 2, "months", "goes up and down"),
        (lambda X: X.months + 12 * (X.months % 2), "months", "rises unevenly"),
        (lambda X: X.a, "months", "Whatever months is, the predicted y hardly moves."),
        (lambda X: X.a * X.b, "plan", "hardly moves"),
        (lambda X: 20 + 5 * (X.plan == "plus"), "plan", "plus, the predicted y is 25, against 20"),
    ],
)
def test_shapes(formula, column, words):
    assert words in sentences.effect_sentence(view_of(formula, column))


def test_amounts_that_crowd_at_zero_are_spread_out_and_say_so():
    view = view_of(lambda X: X.months)
    assert effect_chart(view).layout.xaxis.title.text == "months"
    places = np.append(np.arange(len(view.values) - 1), 99_999.0)
    bunched = replace(view.effect, curve=replace(view.curve, places=places))
    chart = effect_chart(replace(view, effect=bunched))
    assert chart.layout.xaxis.title.text == "months, uneven scale"
    assert set(np.diff(chart.data[1].x)) == {1}


def test_an_effect_within_its_band_or_beyond_certainty_is_not_overstated():
    view = view_of(lambda X: X.months / 25, has_classes=True)
    vague = replace(view.effect, curve=replace(view.curve, margin=view.curve.margin + 1))
    assert "no clear direction" in sentences.effect_sentence(replace(view, effect=vague))
    high = replace(view.outputs, average=np.array([0.1, 0.9]))
    assert "rises by 92 points" in sentences.effect_sentence(replace(view, outputs=high))


@pytest.mark.parametrize(
    ("factor", "words"), [(0.9, "agrees"), (0.3, "same shape, but smaller"), (-1, "disagrees")]
)
def test_agreement(factor, words):
    view, rival = view_of(lambda X: X.months), view_of(lambda X: factor * X.months)
    assert f" {words}" in sentences.agreement_sentence(view, rival.curve)


def test_a_quarrel_over_blanks_is_told_apart_from_the_line():
    view = view_of(lambda X: X.months)
    places, labels = np.append(view.curve.places[:-1], np.nan), [*view.curve.labels[:-1], "(blank)"]
    curve = replace(view.curve, places=places, labels=labels)
    rival = replace(curve, effect=curve.effect + 40 * np.isnan(places)[:, None])
    told = sentences.agreement_sentence(
        replace(view, effect=Effect(curve, None, np.empty(0))), rival
    )
    assert told.startswith("XGBoost agrees") and told.endswith("differ by 40.")


@pytest.mark.parametrize(("level", "is_told"), [(12.5, False), (30, True)])
def test_a_blank_gets_words_only_if_it_differs_from_the_other_rows(level, is_told, monkeypatch):
    monkeypatch.setitem(globals(), "TABLE", TABLE.assign(months=TABLE.months[100:]))
    told = sentences.effect_sentence(view_of(lambda X: X.months.fillna(level)))
    assert told.endswith(" Where it is blank, the prediction is 30.") == is_told
    assert ("blank" in told) == is_told


def pairs_of(formula, has_classes=False):
    study, outputs = studied(formula, has_classes)
    curves = [study.curve(study.axis(name), 100) for name in TABLE]
    return strongest_pairs(study, curves, outputs.spread.max(), lambda fraction: None), outputs


def test_pairs_come_strongest_first_even_without_an_effect_of_their_own():
    pairs, outputs = pairs_of(
        lambda X: 20 * X.a * X.b + X.months * np.where(X.plan == "plus", 2, 1)
    )
    assert [set(pair.title.split(" × ")) for pair in pairs] == [{"a", "b"}, {"months", "plan"}]
    # Months vary by 6.9 either way, and the plan moves their slope by a half either way.
    assert pairs[1].strength == pytest.approx(6.9 / 2, rel=0.1)
    assert sentences.pair_sentence(pairs[1], View.of_pair(pairs[1], outputs)) == (
        "As months goes from 1 to 24, the predicted y rises by 46 where plan is plus, "
        "but only by 23 where it is basic."
    )


def test_columns_that_only_add_up_make_no_pair():
    assert not pairs_of(lambda X: X.a**2 + X.b + X.months)[0]
    assert not pairs_of(lambda X: expit(2 * X.a + 2 * X.b - 2), has_classes=True)[0]
