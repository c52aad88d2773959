"""A threshold for one class. The address holds what is tried, and the run what is stored."""

import math
from functools import partial

import streamlit as st

from tabnet_core.display.page import visitor
from tabnet_core.display.page.address import kept
from tabnet_core.display.page.elements import (
    errors_as_messages,
    headline,
    safe,
    show_chart,
    show_warning,
)
from tabnet_core.features.decide import charts, sentences
from tabnet_core.features.decide.choosing import choose_threshold, usual_budget
from tabnet_core.features.decide.outcome import Outcome
from tabnet_core.features.decide.page.listing import show_list
from tabnet_core.features.decide.scores import Scores
from tabnet_core.measures.threshold import Budget, Costs, Threshold
from tabnet_core.runs.run import Run

_AIMS = ("Budget", "Costs")
_USUAL_COSTS = Costs(false_alarm=1.0, miss=5.0)
_MOST_ROWS, _MOST_COST = 10**9, 1e12


def show_classes(run: Run, scores: Scores) -> None:
    top, stored = st.container(), None
    with top, errors_as_messages():
        stored = run.choice(Threshold)
    with st.container(horizontal=True):
        sought, aim = _ask_class(scores, stored), _ask_aim(scores, stored)
    threshold = choose_threshold(scores, sought, aim)
    outcome = Outcome(scores, threshold)
    with top:
        detail = f"{sentences.rule_sentence(outcome)} {sentences.evidence(outcome)}"
        headline(sentences.answer(outcome), detail)
    if outcome.members:
        drawn = charts.outcome_charts(outcome).items()
        for place, (title, figure) in zip(st.columns(2), drawn, strict=True):
            with place:
                show_chart(figure, key=title.lower(), alt=f"{title} by the share of rows acted on")
    with st.container():
        for caution in sentences.threshold_cautions(outcome):
            show_warning(caution)
    _offer_storing(run, scores, threshold, stored)
    _show_figures(outcome)
    show_list(run, scores, threshold)


def _ask_class(scores: Scores, stored: Threshold | None) -> int:
    usual = scores.classes[stored.sought if stored else scores.usual_sought]
    options = kept("class", scores.classes, usual)
    return scores.classes.index(st.selectbox("Class to find", scores.classes, width=190, **options))


def _ask_aim(scores: Scores, stored: Threshold | None) -> Budget | Costs:
    budget = (stored and stored.budget) or usual_budget(scores)
    costs = (stored and stored.costs) or _USUAL_COSTS
    usual = _AIMS[bool(stored and stored.costs)]
    aim = st.segmented_control("Decide by", _AIMS, required=True, **kept("by", _AIMS, usual))
    if aim == "Budget":
        return Budget(
            _ask_rows("Rows I can act on", "budget", budget.rows, "Such as calls you can make."),
            _ask_rows("Out of", "among", budget.out_of, "The rows that you will choose among."),
        )
    return Costs(
        _ask_cost("Cost of a false alarm", "false_alarm", costs.false_alarm, "acting in vain"),
        _ask_cost("Cost of a miss", "miss", costs.miss, "not acting on a row of the class"),
    )


def _ask_rows(label: str, name: str, usual: int, meaning: str) -> int:
    options = kept(name, default=usual, within=(1, _MOST_ROWS))
    step = 10 ** max(0, len(str(usual)) - 2)
    return st.number_input(label, 1, _MOST_ROWS, step=step, help=meaning, width=170, **options)


def _ask_cost(label: str, name: str, usual: float, of: str) -> float:
    options = kept(name, default=usual, within=(0, _MOST_COST))
    meaning = f"What you lose by {of}, in any unit."
    return st.number_input(
        label, 0.0, _MOST_COST, step=1.0, format="%g", help=meaning, width=170, **options
    )


def _offer_storing(run: Run, scores: Scores, shown: Threshold, stored: Threshold | None) -> None:
    guard = visitor.owner_only(run)
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        if shown != stored:
            store = partial(run.choose, shown)
            st.button("Use this threshold", type="primary", on_click=store, **guard)
        if stored is None:
            st.markdown("Until then, predictions give the most probable class.")
            return
        rule = safe(stored.rule(scores.classes[stored.sought]))
        lead = ":green[:material/check:] Stored:" if shown == stored else "Until then,"
        st.markdown(f"{lead} predictions, the report and the command line act on {rule}.")
        st.button("Forget it", type="tertiary", on_click=partial(run.forget, Threshold), **guard)


def _show_figures(outcome: Outcome) -> None:
    with st.container(horizontal=True):
        for name, (interval, text) in sentences.key_figures(outcome).items():
            if not math.isnan(interval.estimate):
                with st.container(gap=None, width=170):
                    st.metric(name, text(interval.estimate))
                    if not math.isnan(interval.low):
                        st.caption(f"95% interval {text(interval.low)} to {text(interval.high)}")
    st.caption(sentences.limits_sentence(outcome))
    with st.expander("Beside acting on all, on none or at random"):
        st.table(sentences.strategies(outcome))
