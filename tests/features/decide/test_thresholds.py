"""Thresholds and what they achieve, against hand-worked cases, brute force and known truths."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import precision_score, recall_score

from tabnet_core import TabNetLensError
from tabnet_core.features.decide import sentences
from tabnet_core.features.decide.choosing import choose_threshold
from tabnet_core.features.decide.listing import Listing, pick_rows
from tabnet_core.features.decide.outcome import Outcome
from tabnet_core.features.decide.scores import TEST, VALIDATION, Scores
from tabnet_core.features.decide.unusual import Far, Unusual
from tabnet_core.measures.threshold import Budget, Costs, Threshold, predicted_classes


def scores_of(chance, y, units=None):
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
        test_units=np.arange(half) if units is None else units,
    )


def calibrated(rows, seed=0):
    rng = np.random.default_rng(seed)
    chance = rng.random(rows)
    return scores_of(chance, rng.random(rows) < chance)


FIVE = scores_of([0.9, 0.7, 0.5, 0.3, 0.1] * 2, [1, 1, 0, 0, 0, 1, 0, 1, 0, 0])


def test_a_hand_worked_budget():
    threshold = choose_threshold(FIVE, 1, Budget(40, 100))
    outcome = Outcome(FIVE, threshold)
    assert (threshold.value, outcome.acted, outcome.found) == (0.6, 2, 1)
    assert outcome.lift.estimate == pytest.approx(1.25)
    assert "5 test rows it picks 2, and finds 1 of the 2 with" in sentences.evidence(outcome)
    assert sentences.answer(outcome) == (
        "The model may not pay: acting on 40 of 100 rows should reach about 20 with churn = yes, "
        "against 16 by picking at random, which could be luck."
    )
    assert "is 60% or more: on 5 validation rows" in sentences.rule_sentence(outcome)
    assert "2 validation rows with churn = yes" in sentences.threshold_cautions(outcome)[0]


def test_hand_worked_costs():
    outcome = Outcome(FIVE, choose_threshold(FIVE, 1, Costs(false_alarm=2, miss=10)))
    # One false alarm and one miss cost 12; two misses 20; three false alarms 6.
    assert {way: s.estimate for way, s in outcome.savings.items()} == {"none": 1600, "all": -1200}
    assert sentences.answer(outcome) == (
        "The model does not pay at these costs: acting on all costs 1,200 less on every 1,000 rows."
    )
    assert list(sentences.strategies(outcome).iloc[:, -1]) == ["2,400", "2,880", "1,200", "4,000"]
    idle = Outcome(FIVE, replace(outcome.threshold, value=2))
    assert list(sentences.key_figures(idle)) == ["Saved against all"]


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
    outcome, (member, chance) = Outcome(scores, threshold), scores.against_rest(TEST, sought)
    assert outcome.precision.estimate == precision_score(member, chance >= threshold.value)
    assert outcome.recall.estimate == recall_score(member, chance >= threshold.value)


def test_a_calibrated_model_gets_the_threshold_of_theory_and_pays():
    scores = calibrated(40_000)
    outcome = Outcome(scores, choose_threshold(scores, 1, Costs(1, 3)))
    assert outcome.threshold.value == pytest.approx(0.25, abs=0.04)
    assert sentences.answer(outcome).startswith("The model pays")


@pytest.mark.parametrize("aim", [Budget(10, 100), Costs(1, 4), Costs(1, 100)])
def test_noise_seldom_pays(aim):
    rng = np.random.default_rng(0)
    tables = (scores_of(rng.random(400), rng.random(400) < 0.2) for _ in range(200))
    verdicts = [Outcome(scores, choose_threshold(scores, 1, aim)).verdict for scores in tables]
    assert verdicts.count("pays") <= 5
    assert verdicts.count("does not pay") >= 80


@pytest.mark.parametrize("copies", [1, 5])
def test_intervals_hold_the_truth_also_when_rows_repeat(copies):
    truths, held = (0.75, 0.75, 1.5, 1000, 0), []
    for seed in range(200):
        one = calibrated(300, seed)
        scores = scores_of(
            one.outputs[:, 1].repeat(copies), one.y.repeat(copies), np.arange(150).repeat(copies)
        )
        found = Outcome(scores, Threshold(1, 0.5, costs=Costs(1, 3)))
        intervals = (found.precision, found.recall, found.lift, *found.savings.values())
        held.append([i.low <= truth <= i.high for i, truth in zip(intervals, truths, strict=True)])
    assert np.mean(held, axis=0) == pytest.approx(0.95, abs=0.04)


def test_ties_stay_together_and_the_list_keeps_to_the_budget():
    scores = scores_of([0.9, 0.5, 0.5, 0.5, 0.9, 0.95, 0.8, 0.1], [1, 0, 1, 0, 1, 1, 0, 0])
    threshold = choose_threshold(scores, 1, Budget(3, 6))
    assert threshold.value == 0.7
    listing = pick_rows(scores, threshold, "All rows")
    assert (list(listing.picked), listing.past_budget) == ([5, 0, 4], 1)


def test_what_cannot_be_decided_or_tested_is_said():
    everyone = Outcome(FIVE, choose_threshold(FIVE, 1, Budget(200, 100)))
    assert "covers every row" in sentences.answer(everyone)
    empty = Listing(np.arange(0), among=1)
    assert sentences.list_sentence(FIVE, Far(), empty) == "Out of 1 row, none is on the list."
    none = scores_of([0.9, 0.1, 0.9, 0.1], [1, 0, 0, 0])
    outcome = Outcome(none, choose_threshold(none, 1, Costs(1, 1)))
    assert "no test row has churn = yes" in sentences.answer(outcome)
    for aim in (Budget(0, 10), Costs(0, 1), Costs(1, np.nan)):
        with pytest.raises(TabNetLensError, match="Enter"):
            choose_threshold(FIVE, 1, aim)


def test_of_many_classes_a_threshold_decides_only_its_own():
    outputs = np.array([[0.5, 0.3, 0.2], [0.2, 0.1, 0.7], [0.1, 0.8, 0.1]])
    assert list(predicted_classes(outputs, Threshold(2, 0.2))) == [2, 2, 1]
    assert list(predicted_classes(outputs, Threshold(2, 0.9))) == [0, 0, 1]


def test_far_is_measured_by_each_rows_own_range():
    predicted = np.full((6, 1), 100.0)
    scores = replace(
        scores_of([0] * 6, [60, 60, 100, 70, 150, 105]),
        classes=[],
        outputs=predicted,
        ranges=predicted + np.array([[-10, 20], [-50, 50], *[[-10, 20]] * 4]),
    )
    assert list(pick_rows(scores, Far("below"), "All rows").picked) == [0, 3]
    assert list(pick_rows(scores, Far("outside", 2), "All rows").picked) == [0, 3, 4]
    unusual = Unusual(scores, Far("above", 2))
    assert (list(unusual.gaps), unusual.held.estimate) == ([50], 1 / 3)
    assert sentences.unusual_answer(unusual).startswith("1 of 6 rows has its churn far above")
    nothing = Unusual(scores, Far("above", 3))
    assert sentences.unusual_answer(nothing).startswith("No row has")
