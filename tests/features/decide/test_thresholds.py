"""Thresholds and what they achieve, against hand-worked cases, brute force and known truths."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import precision_score, recall_score

from tabnet_core import TabNetLensError
from tabnet_core.data.design import Design
from tabnet_core.data.target import Costs, Threshold
from tabnet_core.features.decide import rules, views
from tabnet_core.features.decide.rules import (
    TEST,
    VALIDATION,
    Far,
    Scores,
    choose_threshold,
)


def outcome_of(scores, threshold, groups=None):
    return rules.Outcome(scores, threshold, Design(len(scores.y), groups))


def scores_of(chance, y):
    """The first half validates, and the second is the test."""
    chance, half = np.asarray(chance, float), len(y) // 2
    return Scores(
        target="churn",
        classes=["no", "yes"],
        table_rows=len(y),
        open_rows=0,
        rows=np.arange(len(y)),
        parts=np.repeat([VALIDATION, TEST], half),
        y=np.asarray(y, float),
        outputs=np.c_[1 - chance, chance],
    )


def calibrated(rows, seed=0):
    rng = np.random.default_rng(seed)
    chance = rng.random(rows)
    return scores_of(chance, rng.random(rows) < chance)


FIVE = scores_of([0.9, 0.7, 0.5, 0.3, 0.1] * 2, [1, 1, 0, 0, 0, 1, 0, 1, 0, 0])


def test_a_hand_worked_budget():
    outcome = outcome_of(FIVE, choose_threshold(FIVE, 1, 4))
    assert (outcome.threshold.value, outcome.acted, outcome.found) == (0.6, 2, 1)
    assert outcome.lift.estimate == pytest.approx(1.25)
    assert views.verdict_sentence(outcome) == (
        "The model may not pay: the 4 likeliest of 10 held-out rows include 3 with churn = yes, "
        "against 1.6 by picking at random, which could be luck."
    )


@pytest.mark.parametrize("is_noise", [False, True])
def test_the_estimate_is_for_the_list_of_open_cases_even_if_probabilities_are_inflated(is_noise):
    held, misses, verdicts = [], [], []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        truth = rng.beta(2, 5, 900) * np.repeat([1, 0.7], [600, 300])  # Open cases are less likely.
        y = rng.random(900) < (0.3 if is_noise else truth)
        scores = scores_of(3 * truth / (1 + 2 * truth), y)
        parts = np.repeat([VALIDATION, TEST, rules.UNLABELLED], 300)
        scores = replace(scores, parts=parts, open_rows=300)
        outcome = outcome_of(scores, choose_threshold(scores, 1, 40))
        found, expected = y[scores.pick(outcome.threshold)].sum(), outcome.reach.members
        held.append(expected.low <= found <= expected.high)
        misses.append(expected.estimate - found)
        verdicts.append(outcome.verdict == "pays")
    assert np.mean(held) >= 0.9 and abs(np.mean(misses)) < 1
    assert np.mean(verdicts) <= 0.07 if is_noise else all(verdicts)


def test_hand_worked_costs():
    outcome = outcome_of(FIVE, choose_threshold(FIVE, 1, Costs(false_alarm=2, miss=10)))
    # One false alarm and one miss cost 12; two misses 20; three false alarms 6.
    assert {way: s.estimate for way, s in outcome.savings.items()} == {"none": 1600, "all": -1200}
    assert views.verdict_sentence(outcome) == (
        "The model does not pay at these costs: acting on all costs 1200 less on every 1,000 rows."
    )
    assert outcome.cost(outcome.acted, outcome.found) == 2400


@pytest.mark.parametrize("sought", [0, 1])
def test_costs_give_the_cheapest_cut_whatever_the_test_rows_hold(sought):
    scores = calibrated(600)
    scores = replace(scores, outputs=scores.outputs.round(2))
    threshold = choose_threshold(scores, sought, Costs(3, 7))
    member, chance = scores.against_rest(VALIDATION, sought)

    def cost(value):
        return 3 * (~member & (chance >= value)).sum() + 7 * (member & (chance < value)).sum()

    assert cost(threshold.value) == min(map(cost, [*chance, 2]))
    flipped = replace(scores, y=np.where(scores.parts == TEST, 1 - scores.y, scores.y))
    assert choose_threshold(flipped, sought, Costs(3, 7)) == threshold
    outcome, (member, chance) = outcome_of(scores, threshold), scores.against_rest(TEST, sought)
    assert outcome.precision.estimate == pytest.approx(
        precision_score(member, chance >= threshold.value)
    )
    assert outcome.recall.estimate == pytest.approx(recall_score(member, chance >= threshold.value))


def test_a_calibrated_model_gets_the_threshold_of_theory_and_pays():
    scores = calibrated(40_000)
    outcome = outcome_of(scores, choose_threshold(scores, 1, Costs(1, 3)))
    assert outcome.threshold.value == pytest.approx(0.25, abs=0.04)
    assert views.verdict_sentence(outcome).startswith("The model pays")


@pytest.mark.parametrize("aim", [40, Costs(1, 4), Costs(1, 100)])
def test_noise_seldom_pays(aim):
    rng = np.random.default_rng(0)
    tables = (scores_of(rng.random(400), rng.random(400) < 0.2) for _ in range(200))
    verdicts = [outcome_of(scores, choose_threshold(scores, 1, aim)).verdict for scores in tables]
    assert verdicts.count("pays") <= 8
    assert verdicts.count("does not pay") >= 80


@pytest.mark.parametrize("copies", [1, 5])
def test_intervals_hold_the_truth_also_when_rows_repeat(copies):
    truths, held = (0.75, 0.75, 1.5, 1000, 0), []
    for seed in range(200):
        one = calibrated(300, seed)
        scores = scores_of(one.outputs[:, 1].repeat(copies), one.y.repeat(copies))
        found = outcome_of(
            scores, Threshold(1, 0.5, costs=Costs(1, 3)), np.arange(300).repeat(copies)
        )
        intervals = (found.precision, found.recall, found.lift, *found.savings.values())
        held.append([i.low <= truth <= i.high for i, truth in zip(intervals, truths, strict=True)])
    assert np.mean(held, axis=0) == pytest.approx(0.95, abs=0.04)


def test_a_budget_is_filled_exactly_even_through_a_tie():
    scores = scores_of([0.9, 0.5, 0.5, 0.5, 0.9, 0.95, 0.8, 0.1], [1, 0, 1, 0, 1, 1, 0, 0])
    assert list(scores.pick(choose_threshold(scores, 1, 6))) == [5, 0, 4, 6, 1, 2]


def test_what_cannot_be_decided_or_tested_is_said():
    assert "covers all 10" in views.verdict_sentence(
        outcome_of(FIVE, choose_threshold(FIVE, 1, 200))
    )
    none = scores_of([0.9, 0.1, 0.9, 0.1], [1, 0, 0, 0])
    outcome = outcome_of(none, choose_threshold(none, 1, Costs(1, 1)))
    assert "no test row has churn = yes" in views.verdict_sentence(outcome)
    for aim in (0, Costs(0, 1), Costs(1, np.nan)):
        with pytest.raises(TabNetLensError, match="Enter"):
            choose_threshold(FIVE, 1, aim)


def test_far_is_measured_by_each_rows_own_range():
    predicted = np.full((6, 1), 100.0)
    scores = replace(
        scores_of([0] * 6, [60, 60, 100, 70, 150, 105]),
        classes=[],
        outputs=predicted,
        ranges=predicted + np.array([[-10, 20], [-50, 50], *[[-10, 20]] * 4]),
    )
    assert list(scores.pick(Far("below"))) == [0, 3]
    assert list(scores.pick(Far("outside", 2))) == [0, 3, 4]
    told = views.unusual_sentence(scores, Far("above", 2), rules.HELD_OUT)
    assert told.startswith("In 1 of 6 held-out rows, churn is far above")
    assert views.unusual_sentence(scores, Far("above", 3), rules.ALL).startswith("In none of the 6")
