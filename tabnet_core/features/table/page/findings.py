"""What the checks found, each with its remedy, and the remedies already applied."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from tabnet_core.data.checks.finding import Finding
from tabnet_core.data.choices import Choices
from tabnet_core.data.fixes import Fix
from tabnet_core.data.reading.options import KINDS
from tabnet_core.data.reading.result import PLURALS
from tabnet_core.data.review import Review
from tabnet_core.display.page.elements import safe
from tabnet_core.errors import quote_some
from tabnet_core.features.table.drafts import Draft
from tabnet_core.features.table.page.reading import overrides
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
    done = list(_changes(review))
    if review.found("error"):
        st.caption("The other checks run once the error above is settled.")
    elif not findings and (done or draft.is_stored_table):
        _line("done", "Nothing is left to check.")
    elif not findings:
        _line("done", "No ids, placeholders, leaks, duplicates or rare classes were found.")
    if draft.origin and draft.is_stored_table:
        for fix in draft.origin.reading.get("fixes", ()):
            _line("done", Fix.from_json(fix).describe())
    for position, (text, undo) in enumerate(done):
        _line("done", text, "Undo", f"undo-{position}-{hash(text)}", partial(change, draft, undo))


def _changes(review: Review) -> Iterator[tuple[str, Callable[[Choices], Choices]]]:
    """What the user has changed, each with the edit that undoes it."""
    choices = review.choices
    yield from overrides(choices.options)
    for used, how in ((False, "ignored, by your choice"), (True, "used anyway, by your choice")):
        names = [name for name in choices.use if choices.use[name] == used]
        for group in _lines_of(names):
            yield f"{_subject(group)} {how}.", partial(_without_ticks, group)
    for kind in KINDS:
        types = choices.options.types
        names = [name for name in types if types[name].kind == kind and name in review.summaries]
        for group in _lines_of(names):
            how = f"read as {PLURALS.get(kind, 'labels')}"
            yield f"{_subject(group)} {how}.", partial(_without_types, group)
    for fix in choices.fixes:
        yield fix.describe(), partial(_without_fix, fix)
    if choices.balance_classes and review.task == "classification":
        yield "Every class weighs the same in training.", partial(replace, balance_classes=False)


def _lines_of(names: list[str]) -> list[list[str]]:
    return [names] if len(names) > _MOST_SHOWN else [[name] for name in names]


def _subject(names: list[str]) -> str:
    return f"{quote_some(names)} {'is' if len(names) == 1 else 'are'}"


def _without_ticks(names: list[str], choices: Choices) -> Choices:
    return replace(choices, use=_apart_from(names, choices.use))


def _without_types(names: list[str], choices: Choices) -> Choices:
    types = _apart_from(names, choices.options.types)
    return replace(choices, options=replace(choices.options, types=types))


def _apart_from(names: list[str], by_name: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in by_name.items() if name not in names}


def _without_fix(fix: Fix, choices: Choices) -> Choices:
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
