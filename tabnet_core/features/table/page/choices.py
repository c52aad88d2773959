"""What to predict and how to split; what the checks found, with remedies; what was changed."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from tabnet_core.data.checks.finding import Finding
from tabnet_core.data.choices import Choices, Remedy
from tabnet_core.data.fixes import Fix
from tabnet_core.data.reading.options import KINDS
from tabnet_core.data.reading.result import PLURALS
from tabnet_core.data.review import Review
from tabnet_core.data.splitting import SplitRule
from tabnet_core.display.page.elements import safe, show_note
from tabnet_core.display.page.starting import create_run, start_button
from tabnet_core.errors import quote_some
from tabnet_core.features.table.drafts import Draft
from tabnet_core.features.table.page.reading import overrides
from tabnet_core.features.table.page.state import apply, bound, change

_SPLITS = {"random": "Random", "group": "By group", "time": "By time"}
_SPLIT_HELP = (
    "70% of the rows train, 15% tell training when to stop, and 15% test. **Random** keeps each "
    "class's share. **By group** keeps rows with the same value together, such as one patient's. "
    "**By time** tests on the latest rows."
)
_WEIGHTS = {
    "weight": "How many cases each row stands for, as in a survey.",
    "exposure": "The time or size that a count was taken over. The models then predict a rate.",
}
_ICONS = {
    "warning": ":orange[:material/warning:]",
    "note": ":blue[:material/info:]",
    "done": ":green[:material/check_circle:]",
}
_MOST_SHOWN = 6


def show_question(draft: Draft, review: Review) -> None:
    rule = review.split
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Target",
            list(review.summaries),
            help="The column to predict.",
            **bound(draft, "target", review.target, lambda c, v: replace(c, target=v, task=None)),
        )
        st.selectbox(
            "Task",
            ("classification", "regression"),
            format_func=str.capitalize,
            help="Classification predicts a label, regression a number.",
            **bound(draft, "task", review.task, lambda c, v: replace(c, task=v)),
        )
        st.selectbox(
            "Split",
            _SPLITS,
            format_func=_SPLITS.__getitem__,
            help=_SPLIT_HELP,
            **bound(draft, "split", rule.kind, lambda c, v: _with_split(c, v, review)),
        )
        if rule.kind != "random":
            _pick_split_column(draft, review, rule)
        _pick_weights(draft, review)
        start_button(
            "Analyse",
            lambda owner: create_run(review.table, draft.spec(review), owner, draft.file),
            key="analyse",
            type="primary",
            width=170,
            disabled=bool(review.found("error") or review.questions),
        )
    if draft.choices.split and not review.choices.split:
        is_target = review.target in draft.choices.split.names
        why = f"{review.target} is now the target" if is_target else "its column is gone"
        show_note(f"The split is chosen afresh, because {why}.")
    for finding in review.findings:
        if finding.check == "chosen split":
            _show_finding(draft, -1, finding)
    for question in review.questions[:1]:
        _ask(draft, question)


def _pick_weights(draft: Draft, review: Review) -> None:
    numbers = [
        n for n, one in review.summaries.items() if one.kind == "number" and n != review.target
    ]
    with st.popover("Weights", icon=":material/weight:"):
        for role, meaning in _WEIGHTS.items():
            chosen = getattr(review.choices, role)
            st.selectbox(
                role.capitalize(),
                list(dict.fromkeys([*numbers, *filter(None, [chosen])])),
                index=None,
                placeholder="None",
                **bound(draft, role, chosen, partial(_with_weights, role)),
            )
            st.caption(meaning)


def _with_weights(role: str, choices: Choices, name: str | None = None) -> Choices:
    task = None if role == "exposure" else choices.task
    return choices.after(Remedy("", choices={role: name, "task": task}))


def _ask(draft: Draft, question: Finding) -> None:
    """Whether a column is known beforehand is not in the table."""
    it = "it" if len(question.columns) == 1 else "them"
    with st.container(border=True):
        asked = f"Would you know {quote_some(question.columns)} at the time of predicting?"
        st.markdown(f"{_ICONS['warning']} **{safe(asked)}**")
        st.markdown(safe(f"{question.text} Answer this to analyse the table."))
        with st.container(horizontal=True):
            for label, is_used in ((f"No, leave {it} out", False), (f"Yes, use {it}", True)):
                remedy = Remedy(label, use=dict.fromkeys(question.columns, is_used))
                key = f"answer-{is_used}-{hash(question.text)}"
                st.button(label, key=key, on_click=apply, args=(draft, remedy))


def _pick_split_column(draft: Draft, review: Review, rule: SplitRule) -> None:
    columns = _split_columns(review, rule.kind)
    if rule.column and rule.column not in columns:
        columns.append(rule.column)
    st.selectbox(
        "Group column" if rule.kind == "group" else "Time column",
        columns,
        index=None,
        placeholder=(
            "Rows that are alike"
            if rule.alike
            else "The order of rows"
            if rule.by_row_order
            else "Choose a column"
        ),
        **bound(
            draft,
            "split_column",
            rule.column,
            lambda choices, column: replace(choices, split=SplitRule(rule.kind, column)),
        ),
    )


def _split_columns(review: Review, kind: str) -> list[str]:
    kinds = ("date", "number") if kind == "time" else ("date", "number", "category")
    return [
        name
        for name, summary in review.summaries.items()
        if name != review.target and summary.kind in kinds and summary.distinct > 2
    ]


def _with_split(choices: Choices, kind: Any, review: Review) -> Choices:
    """A split by time starts on the first column of dates; nothing suggests a group as surely."""
    dates = (name for name in _split_columns(review, kind) if review.summaries[name].kind == "date")
    return replace(choices, split=SplitRule(kind, next(dates, None) if kind == "time" else None))


def show_findings(draft: Draft, review: Review) -> None:
    # The split's reason and the questions stand beside Analyse.
    listed = [f for f in review.findings if f.level != "error" and f.check != "chosen split"]
    findings = list(enumerate(found for found in listed if found not in review.questions))
    for position, finding in findings[:_MOST_SHOWN]:
        _show_finding(draft, position, finding)
    if rest := findings[_MOST_SHOWN:]:
        with st.expander(f"{len(rest)} more"):
            for position, finding in rest:
                _show_finding(draft, position, finding)
    done = list(_changes(review))
    if review.found("error"):
        st.caption("The other checks run once the error above is settled.")
    elif not findings and (done or review.findings or not draft.file):
        _line("done", "Nothing else needs checking.")
    elif not findings:
        _line("done", "No ids, placeholders, leaks, duplicates or rare classes were found.")
    if draft.origin and not draft.file:
        for fix in draft.origin.spec.reading.get("fixes", ()):
            _line("done", Fix.from_json(fix).describe())
    for position, (text, undo) in enumerate(done):
        _line("done", text, "Undo", f"undo-{position}-{hash(text)}", partial(change, draft, undo))


def _changes(review: Review) -> Iterator[tuple[str, Callable[[Choices], Choices]]]:
    """What the user has changed, each with the edit that undoes it."""
    choices = review.choices
    yield from overrides(choices.options)
    for used, how in ((False, "ignored, by your choice"), (True, "used anyway, by your choice")):
        names = [name for name in review.summaries if choices.use.get(name) == used]
        names = [n for n in names if n != review.target and (n in review.left_out) == used]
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
    if review.vouched:
        text = f"{_subject(list(review.vouched))} known beforehand, by your answer."
        yield text, partial(_without_ticks, list(review.vouched))
    if choices.weight:
        text = f"Rows are weighted by {choices.weight!r}."
        yield text, partial(_with_weights, "weight")
    if choices.exposure:
        text = f"The models predict {review.target!r} per unit of {choices.exposure!r}."
        yield text, partial(_with_weights, "exposure")
    if choices.keep_wild:
        yield "Far-out values of the target count.", partial(replace, keep_wild=False)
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
