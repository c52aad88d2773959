"""What a decision achieves, in plain text."""

from collections.abc import Callable

import numpy as np

from tabnet_core.data.cells import FEWEST_ROWS
from tabnet_core.data.design import Design
from tabnet_core.data.intervals import COVERAGE, Interval
from tabnet_core.features.decide.compute.rules import (
    ALL,
    HELD_OUT,
    OPEN,
    PER_ROWS,
    TEST,
    VALIDATION,
    Far,
    Outcome,
    Scores,
)
from tabnet_core.words import counted, percent, rounded_text

_FEW_ROWS = 20
_ROWS = {OPEN: "rows without an outcome", HELD_OUT: "held-out rows", ALL: "rows"}


def answer(outcome: Outcome) -> str:
    if outcome.verdict != "untested":
        return _of_costs(outcome) if outcome.savings else _of_list(outcome)
    how_many = "every" if outcome.members else "no"
    return f"This decision cannot be tested, because {how_many} test row has {outcome.wanted}."


def _of_list(outcome: Outcome) -> str:
    reach, rows = outcome.reach, _ROWS[outcome.scope]
    if reach.rows == reach.out_of:
        return f"This budget covers all {reach.out_of:,} {rows}, so no model is needed to choose."
    verb = "should include about" if outcome.scope == OPEN else "include"
    claim = (
        f"{reach.rows:,} likeliest of {reach.out_of:,} {rows} {verb} "
        f"{_reached(reach.members.estimate)} with {outcome.wanted}, against "
        f"{_reached(reach.at_random)} by picking at random"
    )
    if outcome.verdict == "pays":
        return f"The {claim}."
    if outcome.verdict == "unclear":
        return f"The model may not pay: the {claim}, which could be luck."
    return f"The model does not pay: the {claim}."


def _of_costs(outcome: Outcome) -> str:
    rows, way = f"{PER_ROWS:,} rows", f"acting on {outcome.simplest}"
    saved = outcome.savings[outcome.simplest].estimate
    if outcome.verdict == "pays":
        none, every = (rounded_text(saving.estimate) for saving in outcome.savings.values())
        return (
            f"The model pays: on every {rows} it saves {none} against acting on none, and {every} "
            "against acting on all."
        )
    if outcome.verdict == "unclear":
        return (
            f"The model may not pay: on every {rows} it saves {rounded_text(saved)} against {way}, "
            "which could be luck."
        )
    compared = f"costs {rounded_text(-saved)} less on every {rows}" if saved else "costs no more"
    return f"The model does not pay at these costs: {way} {compared}."


def rule_sentence(outcome: Outcome) -> str:
    """The rule, and what it was chosen for."""
    threshold, rule = outcome.threshold, outcome.threshold.rule(outcome.label)
    if costs := threshold.costs:
        rows = counted(int((outcome.scores.parts == VALIDATION).sum()), "validation row")
        return (
            f"Act on {rule}: on {rows}, that costs least when a false alarm costs "
            f"{costs.false_alarm:,.10g} and a miss {costs.miss:,.10g}."
        )
    members, spread = outcome.reach.members, ""
    if members.low < members.high:
        spread = f"The count is likely to lie from {members.low:,.0f} to {members.high:,.0f}. "
    return f"{spread}As a threshold, the budget selects {rule}."


def evidence(outcome: Outcome) -> str:
    picks = f"Of {counted(outcome.rows, 'test row')} it picks"
    if not outcome.acted:
        return f"{picks} none."
    return (
        f"{picks} {outcome.acted:,}, and finds {outcome.found:,} of the {outcome.members:,} "
        f"with {outcome.wanted}."
    )


def limits_sentence(outcome: Outcome) -> str:
    savings = f"Savings are for {PER_ROWS:,} rows, in the costs' unit. " if outcome.savings else ""
    return (
        f"{savings}These figures are for the threshold on the test rows. The model says which "
        "rows are likely, not whether acting changes their outcome."
    )


def threshold_cautions(outcome: Outcome) -> list[str]:
    members = int(outcome.scores.against_rest(VALIDATION, outcome.threshold.sought)[0].sum())
    few = f"{counted(members, 'validation row')} with {outcome.wanted}"
    is_rough = outcome.savings and members < _FEW_ROWS
    return [f"The threshold is rough: it rests on {few}."] if is_rough else []


def key_figures(outcome: Outcome) -> dict[str, tuple[Interval, Callable[[float], str]]]:
    figures: dict[str, tuple[Interval, Callable[[float], str]]] = {
        "Right among those picked": (outcome.precision, percent),
        "Share of the class reached": (outcome.recall, percent),
    }
    if not outcome.savings:
        return figures | {"Lift over picking at random": (outcome.lift, lambda x: f"{x:.1f}×")}
    savings = {f"Saved against {way}": (s, rounded_text) for way, s in outcome.savings.items()}
    if not 0 < outcome.threshold.value <= 1:  # The rule is to act on none or on all.
        return {name: figure for name, figure in savings.items() if figure[0].estimate}
    return figures | savings


def unusual_answer(scores: Scores, far: Far, scope: str) -> str:
    count, rows = len(scores.pick(far, scope)), f"{len(scores.among(scope)):,} {_ROWS[scope]}"
    verb, their = ("have", "their") if count > 1 else ("has", "its")
    where = f"far {far.side}" if far.times > 1 else far.side
    lead = f"{count:,} of {rows}" if count else f"None of the {rows}"
    return f"{lead} {verb} {their} {scores.target} {where} the range that the model expects."


def unusual_evidence(scores: Scores, far: Far, design: Design) -> str:
    means = f"Far means over {far.times:g} times as far from the prediction as the range's edge."
    if far.times == 1:
        means = f"A range is meant to hold {COVERAGE:.0%} of rows, so some lie outside by chance."
    test = scores.parts == TEST
    is_far, rows = far.selects(scores.distances[test]), counted(int(test.sum()), "test row")
    gaps = np.abs(scores.y - scores.outputs[:, 0])[test][is_far]
    told = f"Such rows are {design.take(test).mean(is_far).in_words(percent)} of the {rows}"
    if len(gaps) >= FEWEST_ROWS:
        told += f", typically {rounded_text(np.median(gaps))} from their prediction"
    return f"{means} {told}. They are unusual, not necessarily wrong."


def list_sentence(scores: Scores, scope: str, count: int) -> str:
    order = "the likeliest" if scores.classes else "the furthest"
    text = f"{count:,} of {len(scores.among(scope)):,} {_ROWS[scope]}"
    text += f", {order} first." if count > 1 else "."
    if scope == HELD_OUT:
        text += (
            " The rows that the model trained on are left out, since it has seen their outcomes."
        )
    if len(scores.rows) < scores.table_rows:
        text += " This large table was sampled; predict the whole file on Export."
    return text


def _reached(rows: float) -> str:
    return f"{rows:,.0f}" if rows >= 10 else rounded_text(rows, 2)
