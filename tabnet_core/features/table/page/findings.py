"""What the checks found, each with its remedy, and the remedies already applied."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from tabnet_core.data.checks.finding import Finding
from tabnet_core.data.choices import Choices
from tabnet_core.data.fixes import Fix
from tabnet_core.data.review import Review
from tabnet_core.display.page.text import safe
from tabnet_core.features.table.drafts import Draft
from tabnet_core.features.table.page.state import apply, change

_ICONS = {
    "warning": ":orange[:material/warning:]",
    "note": ":blue[:material/info:]",
    "done": ":green[:material/check_circle:]",
}
_MOST_SHOWN = 6


def show_findings(draft: Draft, review: Review) -> None:
    findings = list(enumerate(review.found("warning") + review.found("note")))
    for position, finding in findings[:_MOST_SHOWN]:
        _show_finding(draft, position, finding)
    if rest := findings[_MOST_SHOWN:]:
        with st.expander(f"{len(rest)} more"):
            for position, finding in rest:
                _show_finding(draft, position, finding)
    if review.found("error"):
        st.caption("The other checks run once the error above is settled.")
    elif not findings:
        _line("done", "No ids, placeholders, leaks, duplicates or rare classes were found.")
    for position, fix in enumerate(review.choices.fixes):
        undo = partial(change, draft, partial(_without, fix))
        _line("done", fix.describe(), "Undo", f"undo-{position}", undo)
    if review.choices.balance_classes and review.task == "classification":
        undo = partial(change, draft, lambda choices: replace(choices, balance_classes=False))
        _line("done", "Every class weighs the same in training.", "Undo", "undo-balance", undo)


def _without(fix: Fix, choices: Choices) -> Choices:
    return replace(choices, fixes=tuple(other for other in choices.fixes if other != fix))


def _show_finding(draft: Draft, position: int, finding: Finding) -> None:
    if remedy := finding.remedy:
        # The text is in the key, so that a double click cannot hit the finding that moves up.
        key = f"remedy-{position}-{hash(finding.text)}"
        _line(finding.level, finding.text, remedy.label, key, partial(apply, draft, remedy))
    else:
        _line(finding.level, finding.text)


def _line(
    icon: str, text: str, label: str = "", key: str = "", action: Callable[[], None] | None = None
) -> None:
    with st.container(horizontal=True, wrap=False):
        st.markdown(_ICONS[icon], width=18)
        st.markdown(safe(text), width="stretch")
        if action:
            st.button(safe(label), key=key, on_click=action)
