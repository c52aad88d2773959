"""What would change it: an aim, and a few small changes that reach it."""

from dataclasses import replace

import numpy as np
import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.current import load_model, load_table
from tabnet_core.display.page.elements import safe, show_answer
from tabnet_core.features.masks import collect_masks
from tabnet_core.features.one_row.explanation import Explained
from tabnet_core.features.one_row.page.address import set_edits
from tabnet_core.features.one_row.page.loading import Case
from tabnet_core.features.one_row.row import Edits
from tabnet_core.features.one_row.suggestions import (
    Aim,
    Suggestion,
    suggest,
    suggestion_text,
    suggestions_answer,
    usual_value,
)
from tabnet_core.measures.threshold import Threshold

_AS_PREDICTED = "Enough to predict it"
_WAYS = ("or more", "or less")
_CHANCES = (5, 10, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90, 95, 99)


def show_changes(case: Case) -> None:
    now, edits = case.now, case.now.row.edits
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        aim = _choose_class(case) if now.facts.classes else _choose_value(case)
        fixed = st.multiselect(
            "Never change",
            now.names,
            placeholder="Columns that cannot change, such as age",
            select_all=False,
            **kept("fixed", now.names, []),
        )
    if aim.is_met(now):
        show_answer(
            f"TabNet already predicts {aim.in_words(now)}{' with your edits' * bool(edits)}."
        )
        st.caption("Choose another aim, or undo an edit." if edits else "Choose another aim.")
        return
    found = _suggested((str(case.run.folder), now.row.number, edits), case, aim, fixed)
    show_answer(suggestions_answer(now, aim, found, len(fixed)))
    for place, suggestion in enumerate(found):
        _show_suggestion(replace(now, output=aim.output), suggestion, place)
    if found:
        st.caption(
            "Each uses only values that your table holds, but the combination may be one that "
            "cannot occur. This is how the model responds, not what would happen in the world."
        )
    elif now.facts.classes:
        st.caption("A rare class may never be the likeliest. Aim for a chance of it instead.")
    else:
        st.caption("Aim for a nearer value.")


def _choose_class(case: Case) -> Aim:
    """It starts on the runner-up."""
    before, classes = case.reference, case.now.facts.classes
    others = [index for index in np.argsort(-before.outputs) if index != before.predicted]
    label = st.selectbox("Aim for", classes, width=170, **kept("aim", classes, classes[others[0]]))
    chances = {_AS_PREDICTED: None, **{f"{chance}%": chance / 100 for chance in _CHANCES}}
    chosen = st.selectbox("With a chance of", chances, width=170, **kept("aim_chance", chances))
    output, chance = classes.index(label), chances[chosen]
    return Aim(output, before.threshold if chance is None else Threshold(output, chance))


def _choose_value(case: Case) -> Aim:
    start = float(case.reference.outputs[0])
    usual = usual_value(start, case.run.job(collect_masks).result.sample.outputs)
    step, binding = abs(float(f"{usual - start:.1g}")), kept("aim", default=usual, resets=["way"])
    value = st.number_input("Aim for", step=step, format="%.10g", width=170, **binding)
    binding = kept("way", _WAYS, _WAYS[value < start])
    way = st.selectbox("Or beyond", _WAYS, width=120, label_visibility="hidden", **binding)
    return Aim(value=value, upward=way == _WAYS[0])


def _apply(edits: Edits) -> None:
    """The aim is written out, since its default may follow the prediction."""
    set_edits(edits, aim=st.session_state["aim"], way=st.session_state.get("way"))


def _show_suggestion(now: Explained, suggestion: Suggestion, place: int) -> None:
    card = st.container(border=True, horizontal=True, vertical_alignment="center")
    with card.container(gap="xxsmall"):
        st.markdown(safe(f"Change {suggestion_text(now, suggestion)}"))
        was, then = (now.amount(each.outputs[now.output]) for each in (now, suggestion))
        st.caption(safe(f"The {now.spoken} goes from {was} to {then}."))
    edits = {**now.row.edits, **suggestion.edits}
    card.button("Apply", key=f"apply-{place}", on_click=_apply, args=(edits,))


@st.cache_resource(max_entries=256, ttl="30m", show_spinner="Trying changes…")
def _suggested(key: object, _case: Case, aim: Aim, fixed: list[str]) -> list[Suggestion]:
    return suggest(load_model(_case.run), _case.now, load_table(_case.run), aim, fixed)
