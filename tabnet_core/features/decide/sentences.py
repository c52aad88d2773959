"""What a decision achieves, in plain text."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from tabnet_core.features.decide.listing import Listing
from tabnet_core.features.decide.outcome import PER_ROWS, Outcome
from tabnet_core.features.decide.scores import VALIDATION, Scores
from tabnet_core.features.decide.unusual import Far, Unusual
from tabnet_core.measures.intervals import COVERAGE, Interval
from tabnet_core.measures.threshold import Budget, Costs, Threshold
from tabnet_core.words import counted, percent

_FEW_ROWS = 20


def answer(outcome: Outcome) -> str:
    if outcome.verdict != "untested":
        budget = outcome.threshold.budget
        return _of_budget(outcome, budget) if budget else _of_costs(outcome)
    if 0 < outcome.members < outcome.rows:
        return "No test row reaches the threshold, so this budget is too small to test."
    how_many = "every" if outcome.members else "no"
    return f"This decision cannot be tested, because {how_many} test row has {outcome.wanted}."


def _of_budget(outcome: Outcome, budget: Budget) -> str:
    if budget.share == 1:
        return "This budget covers every row, so no model is needed to choose among them."
    reached = _reached(outcome.precision.estimate * budget.rows)
    by_chance = _reached(outcome.members / outcome.rows * budget.rows)
    claim = (
        f"{budget.rows:,} of {budget.out_of:,} rows should reach about {reached} with "
        f"{outcome.wanted}, against {by_chance} by picking at random"
    )
    if outcome.verdict == "pays":
        return f"Acting on {claim}."
    if outcome.verdict == "unclear":
        return f"The model may not pay: acting on {claim}, which could be luck."
    return f"The model does not pay: acting on {claim}."


def _of_costs(outcome: Outcome) -> str:
    rows, way = f"{PER_ROWS:,} rows", f"acting on {outcome.simplest}"
    saved = outcome.savings[outcome.simplest].estimate
    if outcome.verdict == "pays":
        none, every = (amount(saving.estimate) for saving in outcome.savings.values())
        return (
            f"The model pays: on every {rows} it saves {none} against acting on none, and {every} "
            "against acting on all."
        )
    if outcome.verdict == "unclear":
        return (
            f"The model may not pay: on every {rows} it saves {amount(saved)} against {way}, "
            "which could be luck."
        )
    compared = f"costs {amount(-saved)} less on every {rows}" if saved else "costs no more"
    return f"The model does not pay at these costs: {way} {compared}."


def rule_sentence(outcome: Outcome) -> str:
    """The threshold, and what it was chosen for."""
    threshold = outcome.threshold
    if budget := threshold.budget:
        aim = f"keeps to a budget of {budget.rows:,} in {counted(budget.out_of, 'row')}"
    else:
        assert threshold.costs is not None
        aim = f"costs least when {costs_text(threshold.costs)}"
    rows = counted(int((outcome.scores.parts == VALIDATION).sum()), "validation row")
    return f"Act on {threshold.rule(outcome.label)}: on {rows}, that {aim}."


def costs_text(costs: Costs) -> str:
    return f"a false alarm costs {costs.false_alarm:,.10g} and a miss {costs.miss:,.10g}"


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
        f"{savings}All figures are from test rows, which played no part in choosing the threshold. "
        "The model says which rows are likely, not whether acting changes their outcome."
    )


def threshold_cautions(outcome: Outcome) -> list[str]:
    threshold = outcome.threshold
    member, chance = outcome.scores.against_rest(VALIDATION, threshold.sought)
    if member.sum() < _FEW_ROWS:
        few = f"{counted(int(member.sum()), 'validation row')} with {outcome.wanted}"
    elif threshold.budget and (above := int((chance >= threshold.value).sum())) < _FEW_ROWS:
        few = f"{counted(above, 'validation row')} above it"
    else:
        return []
    return [f"The threshold is rough: it rests on {few}."]


def strategies(outcome: Outcome) -> pd.DataFrame:
    """The model beside the ways of doing without it, on the test rows."""
    rows, members = outcome.rows, outcome.members
    ways: dict[str, tuple[float, float]] = {
        "By the model": (outcome.acted, outcome.found),
        "As many at random": (outcome.acted, outcome.acted * members / rows),
        "On all": (rows, members),
        "On none": (0, 0),
    }
    acted, found = np.transpose(list(ways.values()))
    table = {
        "Rows": acted,
        "Found": found,
        "False alarms": acted - found,
        "Missed": members - found,
    }
    texts = pd.DataFrame(table, pd.Index(ways, name="Acting")).map("{:,.0f}".format)
    if outcome.savings:
        texts[f"Cost of {PER_ROWS:,} rows"] = list(map(amount, outcome.cost(acted, found)))
    return texts


def key_figures(outcome: Outcome) -> dict[str, tuple[Interval, Callable[[float], str]]]:
    figures: dict[str, tuple[Interval, Callable[[float], str]]] = {
        "Right among those picked": (outcome.precision, percent),
        "Share of the class reached": (outcome.recall, percent),
    }
    if not outcome.savings:
        return figures | {"Lift over picking at random": (outcome.lift, lambda x: f"{x:.1f}×")}
    savings = {f"Saved against {way}": (s, amount) for way, s in outcome.savings.items()}
    if not 0 < outcome.threshold.value <= 1:  # The rule is to act on none or on all.
        return {name: figure for name, figure in savings.items() if figure[0].estimate}
    return figures | savings


def unusual_answer(unusual: Unusual) -> str:
    scores = unusual.scores
    count, rows = int(unusual.is_far.sum()), int(np.isfinite(scores.y).sum())
    lead = (
        f"{count:,} of {rows:,} rows {'has' if count == 1 else 'have'}" if count else "No row has"
    )
    where = f"far {unusual.far.side}" if unusual.far.times > 1 else unusual.far.side
    their = "their" if count > 1 else "its"
    return f"{lead} {their} {scores.target} {where} the range that the model expects."


def unusual_evidence(unusual: Unusual) -> str:
    times = unusual.far.times
    means = f"Far means over {times:g} times as far from the prediction as the range's edge."
    if times == 1:
        means = f"A range is meant to hold {COVERAGE:.0%} of rows, so some lie outside by chance."
    rows = counted(len(unusual.scores.test_units), "test row")
    if not len(unusual.gaps):
        return f"{means} No such row is among the {rows}."
    part, gap = unusual.share.in_words(percent), amount(float(np.median(unusual.gaps)))
    return f"{means} Such rows are {part} of the {rows}, typically {gap} from their prediction."


def range_sentence(unusual: Unusual) -> str:
    held = f"The {COVERAGE:.0%} ranges hold {unusual.held.in_words(percent)} of the test rows."
    return f"{held} A row outside is unusual, not wrong: the table may lack what explains it."


def range_cautions(unusual: Unusual) -> list[str]:
    found = []
    if not unusual.scores.has_own_ranges:
        found.append(
            "This model has no ranges of its own, so every row gets the same width, from the "
            "errors on validation rows. Train it again, on more rows if these were few, for "
            "ranges that follow the row."
        )
    if unusual.held.high < COVERAGE:
        found.append(
            f"The ranges are too narrow: they hold {percent(unusual.held.estimate)} of the test "
            f"rows, and should hold {COVERAGE:.0%}."
        )
    return found


def list_sentence(scores: Scores, rule: Threshold | Far, listing: Listing) -> str:
    count = len(listing.picked)
    if not count:
        return f"Out of {counted(listing.among, 'row')}, none is on the list."
    order = "the furthest" if isinstance(rule, Far) else "the likeliest"
    text = f"{count:,} of {counted(listing.among, 'row')}{f', {order} first' if count > 1 else ''}."
    if listing.past_budget:
        text += f" The budget leaves off {listing.past_budget:,} more at or above the threshold."
    elif isinstance(rule, Threshold) and rule.budget and count < rule.budget.rows:
        text += " No more of them reach the threshold."
    if len(scores.rows) < scores.table_rows:
        text += (
            f" These are from a sample of {len(scores.rows):,} of the table's "
            f"{scores.table_rows:,} rows; predict the whole file on Export."
        )
    return text


def amount(value: float) -> str:
    """Three digits, which is more than any of these estimates can bear."""
    rounded = float(f"{value:.3g}")
    return (f"{rounded:,.0f}" if abs(rounded) >= 100 else f"{rounded:zg}").replace("-", "−")


def _reached(rows: float) -> str:
    return f"{rows:,.0f}" if rows >= 10 else f"{rows:.2g}"
