"""What to predict and how to split; what the checks found, with remedies; what was changed."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, get_args

import streamlit as st

from tabnet_core.data.checks import Finding
from tabnet_core.data.choices import Remedy
from tabnet_core.data.fixes import Fix
from tabnet_core.data.reading.options import KINDS
from tabnet_core.data.reading.result import PLURALS
from tabnet_core.data.review import Review
from tabnet_core.data.splitting import SplitRule
from tabnet_core.data.target import Task
from tabnet_core.display.page.elements import safe, show_note
from tabnet_core.display.page.starting import create_run, start_button
from tabnet_core.errors import quote_some
from tabnet_core.features.table.drafts import Draft
from tabnet_core.features.table.page.reading import overrides
from tabnet_core.features.table.page.state import apply, bound

_SPLITS = {"random": "Random", "group": "By group", "time": "By time"}
_HELP = {
    "target": "The column to predict.",
    "task": "Classification predicts a label, regression a number.",
    "split": "70% of the rows train, 15% tell training when to stop, and 15% test. **Random** "
    "keeps each class's share. **By group** keeps rows with the same value together, such as one "
    "patient's. **By time** tests on the latest rows.",
}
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
    def pick(
        label: str, options: Any, value: Any, edit: Callable[[Any], dict], **look: Any
    ) -> None:
        key = look.pop("key", label.lower())
        binding = bound(draft, key, value, lambda new: Remedy(choices=edit(new)))
        st.selectbox(label, options, **{"help": _HELP.get(key), **look, **binding})

    def new_split(kind: Any) -> dict[str, Any]:
        """One by time starts on the first column of dates; nothing suggests a group as surely."""
        dates = _columns(review, "date") if kind == "time" else []
        return {"split": SplitRule(kind, next(iter(dates), None))}

    rule = review.split
    with st.container(horizontal=True, vertical_alignment="bottom"):
        pick("Target", [*review.summaries], review.target, lambda v: {"target": v, "task": None})
        pick("Task", get_args(Task), review.task, lambda v: {"task": v}, format_func=str.capitalize)
        pick("Split", _SPLITS, rule.kind, new_split, format_func=_SPLITS.get)
        if rule.kind != "random":
            kinds = ("date", "number") if rule.kind == "time" else ("date", "number", "category")
            empty = "The order of rows" if rule.by_row_order else "Choose a column"
            pick(
                f"{rule.kind.capitalize()} column",
                _columns(review, *kinds, chosen=rule.column),
                rule.column,
                lambda column: {"split": SplitRule(rule.kind, column)},
                key="split_column",
                index=None,
                placeholder="Rows that are alike" if rule.alike else empty,
            )
        with st.popover("Weights", icon=":material/weight:"):
            for role, meaning in _WEIGHTS.items():
                chosen, edit = getattr(review.choices, role), partial(_weighing, role)
                numbers = _columns(review, "number", chosen=chosen, fewest=2)
                pick(role.capitalize(), numbers, chosen, edit, index=None, placeholder="None")
                st.caption(meaning)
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
            _line(draft, finding.level, finding.text, finding.remedy)
    for question in review.questions[:1]:
        _ask(draft, question)


def _columns(review: Review, *kinds: str, chosen: str | None = None, fewest: int = 3) -> list[str]:
    """Of these kinds and so many different values, and the one that is chosen already."""
    fitting = {n for n, s in review.summaries.items() if s.kind in kinds and s.distinct >= fewest}
    return [n for n in review.summaries if n == chosen or (n in fitting and n != review.target)]


def _weighing(role: str, name: str | None) -> dict[str, Any]:
    """An exposure settles the task."""
    return {role: name, "task": None} if role == "exposure" else {role: name}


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


def show_findings(draft: Draft, review: Review) -> None:
    # The split's reason and the questions stand beside Analyse.
    listed = [f for f in review.findings if f.level != "error" and f.check != "chosen split"]
    findings, changes = [f for f in listed if f not in review.questions], list(_changes(review))
    for finding in findings[:_MOST_SHOWN]:
        _line(draft, finding.level, finding.text, finding.remedy)
    if rest := findings[_MOST_SHOWN:]:
        with st.expander(f"{len(rest)} more"):
            for finding in rest:
                _line(draft, finding.level, finding.text, finding.remedy)
    if review.found("error"):
        st.caption("The other checks run once the error above is settled.")
    elif not findings and (changes or review.findings or not draft.file):
        _line(draft, "done", "Nothing else needs checking.")
    elif not findings:
        _line(draft, "done", "No ids, placeholders, leaks, duplicates or rare classes were found.")
    if draft.origin and not draft.file:
        for fix in draft.origin.spec.reading.get("fixes", ()):
            _line(draft, "done", Fix.from_json(fix).describe())
    for text, undo in dict(changes).items():
        _line(draft, "done", text, undo)


def _changes(review: Review) -> Iterator[tuple[str, Remedy]]:
    """What the user has changed, each with what undoes it."""
    choices, types = review.choices, review.choices.options.types
    yield from overrides(choices.options)
    for used, how in ((False, "ignored, by your choice"), (True, "used anyway, by your choice")):
        names = [name for name in review.summaries if choices.use.get(name) == used]
        names = [n for n in names if n != review.target and (n in review.left_out) == used]
        yield from _of_columns(names, how, "use")
    for kind in KINDS:
        names = [name for name in types if types[name].kind == kind and name in review.summaries]
        yield from _of_columns(names, f"read as {PLURALS.get(kind, 'labels')}", "types")
    for fix in choices.fixes:
        others = tuple(other for other in choices.fixes if other != fix)
        yield fix.describe(), Remedy(choices={"fixes": others})
    yield from _of_columns(list(review.vouched), "known beforehand, by your answer", "use")
    if choices.weight:
        yield f"Rows are weighted by {choices.weight!r}.", Remedy(choices={"weight": None})
    if choices.exposure:
        text = f"The models predict {review.target!r} per unit of {choices.exposure!r}."
        yield text, Remedy(choices=_weighing("exposure", None))
    if choices.keep_wild:
        yield "Far-out values of the target count.", Remedy(choices={"keep_wild": False})
    if choices.balance_classes and review.task == "classification":
        yield "Every class weighs the same in training.", Remedy(choices={"balance_classes": False})


def _of_columns(names: list[str], how: str, field: str) -> Iterator[tuple[str, Remedy]]:
    """A line each, unless they are many."""
    for group in [names] if len(names) > _MOST_SHOWN else [[name] for name in names]:
        unset: dict[str, Any] = {field: dict.fromkeys(group)}
        yield f"{quote_some(group)} {'is' if len(group) == 1 else 'are'} {how}.", Remedy(**unset)


def _line(draft: Draft, icon: str, text: str, remedy: Remedy | None = None) -> None:
    with st.container(horizontal=True, wrap=False):
        st.markdown(_ICONS[icon], width=18)
        st.markdown(safe(text), width="stretch")
        if remedy:
            # The text is in the key, so that a double click cannot hit the line that moves up.
            key = f"remedy-{hash((text, repr(remedy)))}"
            st.button(safe(remedy.label or "Undo"), key=key, on_click=apply, args=(draft, remedy))
