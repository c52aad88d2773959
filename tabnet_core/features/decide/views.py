"""The views of the Decide page. Without a `rule`, each is about the one stored with the run."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.cells import FEWEST_ROWS
from tabnet_core.data.intervals import COVERAGE
from tabnet_core.data.target import Threshold
from tabnet_core.display.views import Answer, Chapter, DoesNotApply, Subject, view
from tabnet_core.features.decide import charts, rules
from tabnet_core.features.decide.compute import design_of, score_rows
from tabnet_core.features.decide.rules import HELD_OUT, OPEN, PER_ROWS, Far, Outcome, Scores
from tabnet_core.words import counted, percent, rounded_text

_FEW_ROWS = 20
_ROWS = {OPEN: "rows without an outcome", HELD_OUT: "held-out rows", rules.ALL: "rows"}
_TEST_FIGURES = ("rows", "members", "acted", "found", "precision", "recall", "lift", "savings")
_SHOWN: dict[str, Any] = {"after": (score_rows,), "chapter": Chapter(100, "Decide")}
_UNWEIGHTED = " Rows count alike here, whatever their weight."
_NO_RULE = "No budget or costs are chosen yet. The Decide page turns either into a list."


def _outcome(
    subject: Subject, rule: Threshold | None, scope: str | None = None, *, needs_rule: bool = True
) -> Outcome:
    scores = subject.run.job(score_rows).result
    if not scores.classes:
        raise DoesNotApply("This is for classes. For a number, use plot.decide().")
    if (rule := rule or subject.target.threshold) is None and needs_rule:
        raise DoesNotApply(_NO_RULE)
    rule = rule or Threshold(subject.target.sought, 0.0)
    return Outcome(scores, rule, design_of(subject.problem, scores), scope)


@view("The decision", answer="decision", **_SHOWN)
def decision(
    subject: Subject, *, rule: Threshold | None = None, scope: str | None = None
) -> Answer:
    outcome = _outcome(subject, rule, scope)
    members = int(outcome.scores.against_rest(rules.VALIDATION, outcome.threshold.sought)[0].sum())
    few = f"{counted(members, 'validation row')} with {outcome.wanted}"
    is_rough = bool(outcome.savings) and members < _FEW_ROWS
    return Answer(
        verdict_sentence(outcome),
        basis=_rule_sentence(outcome) + _UNWEIGHTED * bool(subject.run.spec.weight),
        cautions=[f"The threshold is rough: it rests on {few}."] * is_rough,
    )


def verdict_sentence(outcome: Outcome) -> str:
    if outcome.verdict != "untested":
        return _of_costs(outcome) if outcome.savings else _of_list(outcome)
    how_many = "every" if outcome.members else "no"
    return f"This decision cannot be tested, because {how_many} test row has {outcome.wanted}."


def _of_list(outcome: Outcome) -> str:
    reach, rows = outcome.reach, _ROWS[outcome.scope]
    if reach.rows == reach.out_of:
        return f"This budget covers all {reach.out_of:,} {rows}, so no model is needed to choose."
    verb = "should include about" if outcome.scope == OPEN else "include"
    counts = reach.members.estimate, reach.at_random
    found, at_random = (f"{n:,.0f}" if n >= 10 else rounded_text(n, 2) for n in counts)
    claim = (
        f"{reach.rows:,} likeliest of {reach.out_of:,} {rows} {verb} "
        f"{found} with {outcome.wanted}, against {at_random} by picking at random"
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
            f"The model pays at these costs: on every {rows} it saves {none} compared with acting "
            f"on none, and {every} compared with acting on all."
        )
    if outcome.verdict == "unclear":
        return (
            f"The model may not pay: on every {rows} it saves {rounded_text(saved)} against {way}, "
            "which could be luck."
        )
    compared = f"costs {rounded_text(-saved)} less on every {rows}" if saved else "costs no more"
    return f"The model does not pay at these costs: {way} {compared}."


def _rule_sentence(outcome: Outcome) -> str:
    """The rule, and what it was chosen for."""
    threshold, rule = outcome.threshold, outcome.threshold.rule(outcome.label)
    if costs := threshold.costs:
        rows = counted(int((outcome.scores.parts == rules.VALIDATION).sum()), "validation row")
        return (
            f"Act on {rule}: on {rows}, that costs least when a false alarm costs "
            f"{costs.false_alarm:,.10g} and a miss {costs.miss:,.10g}."
        )
    members, spread = outcome.reach.members, ""
    if members.low < members.high:
        spread = f"The count is likely to lie from {members.low:,.0f} to {members.high:,.0f}. "
    return f"{spread}As a threshold, the budget selects {rule}."


@view("How far rows are off", plot="range_distances", **_SHOWN)
def unusual(subject: Subject, *, rule: Far | None = None, scope: str | None = None) -> Answer:
    """How far the test rows lie from their ranges."""
    scores, far, trust = subject.run.job(score_rows).result, rule or Far(), subject.trust
    if scores.classes:
        raise DoesNotApply("Ranges are for a number. For classes, use plot.decide().")
    is_in_doubt = trust and not trust.promises_ranges and not subject.target.exposure
    return Answer(
        unusual_sentence(scores, far, scope or scores.scopes[0]),
        lambda: charts.distance_chart(scores, far),
        basis=_unusual_basis(subject, scores, far),
        cautions=[trust.calibration_sentence] if trust and is_in_doubt else [],
    )


def unusual_sentence(scores: Scores, far: Far, scope: str) -> str:
    count, rows = len(scores.pick(far, scope)), f"{len(scores.among(scope)):,} {_ROWS[scope]}"
    where = f"far {far.side}" if far.times > 1 else far.side
    lead = f"In {count:,} of {rows}," if count else f"In none of the {rows} is"
    what = f"{scores.target} is" if count else scores.target
    return f"{lead} {what} {where} the range that the model expects."


def _unusual_basis(subject: Subject, scores: Scores, far: Far) -> str:
    means = f"Far means over {far.times:g} times as far from the prediction as the range's edge."
    if far.times == 1:
        means = f"A range is meant to hold {COVERAGE:.0%} of rows, so some lie outside by chance."
    if exposure := subject.target.exposure:
        means += f" The range is wider where {exposure} is small."
    design, test = design_of(subject.problem, scores), scores.parts == rules.TEST
    is_far, rows = far.selects(scores.distances[test]), counted(int(test.sum()), "test row")
    gaps = np.abs(scores.y - scores.outputs[:, 0])[test][is_far]
    told = f"Such rows are {design.take(test).mean(is_far).in_words(percent)} of the {rows}"
    if len(gaps) >= FEWEST_ROWS:
        told += f", typically {subject.target.change_text(np.median(gaps))} from their prediction"
    return f"{means} {told}. They are unusual, not necessarily wrong."


@view("Gains", plot="decide", is_half=True, **_SHOWN)
def gains(subject: Subject, *, rule: Any = None, scope: str | None = None) -> Answer:
    """Gains for classes; for a number, the rows far outside their range."""
    scores = subject.run.job(score_rows).result
    if scores.classes:
        outcome = _outcome(subject, rule, needs_rule=False)
        told = "" if rule or subject.target.threshold else _NO_RULE
        return Answer(told, lambda: charts.gains_chart(outcome))
    if not subject.include_rows:
        raise DoesNotApply("This chart shows single rows.")
    return Answer(
        figure=lambda: charts.unusual_chart(scores, rule or Far(), scope), title="The rows"
    )


@view("Lift", plot="lift", is_half=True, **_SHOWN)
def lift(subject: Subject, *, rule: Threshold | None = None) -> Answer:
    """How many times as often the likeliest rows are of the class sought."""
    outcome = _outcome(subject, rule, needs_rule=False)
    return Answer(figure=lambda: charts.lift_chart(outcome))


@view("Cost", plot="decision_cost", is_half=True, **_SHOWN)
def cost(subject: Subject, *, rule: Threshold | None = None) -> Answer:
    """The cost of each threshold, at the stored costs."""
    if not (outcome := _outcome(subject, rule, needs_rule=False)).savings:
        raise DoesNotApply("This run has no costs. Enter and store them on the Decide page.")
    return Answer(figure=lambda: charts.cost_chart(outcome))


@view("The threshold on the test rows", **_SHOWN)
def figures(subject: Subject, *, rule: Threshold | None = None) -> Answer:
    outcome = _outcome(subject, rule)
    texts = {
        "Right among those picked": outcome.precision.in_words(percent),
        "Share of the class reached": outcome.recall.in_words(percent),
        "Lift over picking at random": outcome.lift.in_words("{:.1f}×".format),
    }
    texts = texts if 0 < outcome.acted < outcome.rows else {}
    for way, saving in outcome.savings.items():
        if saving.estimate:
            what = f"Saved on {PER_ROWS:,} rows, against acting on {way}"
            texts[what] = saving.in_words(rounded_text)
    table = pd.Series(texts, name="Estimate (95% interval)").rename_axis("Figure").to_frame
    return Answer(
        f"Of {counted(outcome.rows, 'test row')} the threshold picks {outcome.acted:,}, and finds "
        f"{outcome.found:,} of the {outcome.members:,} with {outcome.wanted}.",
        table=table if texts else None,
        basis="The model says which rows are likely, not whether acting changes their outcome.",
    )


def list_sentence(scores: Scores, scope: str, count: int) -> str:
    order = "the likeliest" if scores.classes else "the furthest"
    text = f"{count:,} of {len(scores.among(scope)):,} {_ROWS[scope]}"
    text += f", {order} first." if count > 1 else "."
    if scope == HELD_OUT:
        text += " Training rows are left out, since the model has seen their outcomes."
    if len(scores.rows) < scores.table_rows:
        text += " This large table was sampled; predict the whole file on Export."
    return text


VIEWS = (decision, unusual, gains, lift, cost, figures)


def read_decision(subject: Subject) -> Answer | None:
    """Of a run whose rows are scored. None for classes, until a rule is stored."""
    if not subject.target.classes:
        return unusual(subject)
    return decision(subject) if subject.target.threshold else None


def as_json(subject: Subject) -> dict[str, Any]:
    if not decision.is_ready(subject.run) or subject.run.choice(Threshold) is None:
        return {}
    outcome = _outcome(subject, None)
    found = {
        "threshold": asdict(outcome.threshold) | {"sought": outcome.label},
        "verdict": outcome.verdict,
        "test": {name: getattr(outcome, name) for name in _TEST_FIGURES},
        "list": outcome.reach,
    }
    text = json.dumps(found, default=asdict)
    return {"decision": json.loads(text, parse_constant=lambda not_a_number: None)}
