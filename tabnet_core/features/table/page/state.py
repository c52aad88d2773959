"""The table on the page: an upload, a sample, the draft that `?table=` names, or the open run's.

Widgets are set from it, and their callbacks write to a draft on disk. A run never changes.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from tabnet_core.data.choices import Remedy
from tabnet_core.data.reading.result import Reading
from tabnet_core.data.review import FixedTable, Review, review_table
from tabnet_core.data.samples import SAMPLES, Sample
from tabnet_core.display.labels import shorten
from tabnet_core.display.page import current, visitor
from tabnet_core.display.page.address import unless_polling
from tabnet_core.display.page.elements import errors_as_messages, safe, show_note
from tabnet_core.display.page.moving import go_to, heading_for
from tabnet_core.display.page.starting import ask_for_file
from tabnet_core.features.table.drafts import Draft, create_draft, open_draft, uploads_of
from tabnet_core.runs.files import to_json
from tabnet_core.runs.run import Run

_READING = "Reading and checking the table…"
_FORMATS = (
    "CSV or other delimited text, Excel, ODS, Parquet, Feather, JSON, ARFF, SPSS, Stata or SAS, "
    "also gzipped or zipped."
)


def current_draft() -> Draft | None:
    if chosen := heading_for("table"):
        draft = open_draft(chosen)
        if draft and draft.owner == visitor.owner():
            return draft
        show_note("The upload that this address names is not kept here. Its runs have their own.")
    if run := current.current_run():
        with errors_as_messages():
            return _draft_of_run(run)
    return None


def _draft_of_run(run: Run) -> Draft:
    """With a tick wherever the run differs from what the checks would choose."""
    draft, spec = Draft.of_run(run, visitor.owner()), run.spec
    review = load_review(draft)
    differing = {*review.inputs} ^ {*spec.columns}
    vouched = {*review.doubtful} - {*spec.doubtful}
    use = {name: name in spec.columns for name in review.summaries if name in differing | vouched}
    keep_wild = draft.choices.keep_wild or bool(review.set_aside and not spec.set_aside)
    ticked = Remedy(use=use, choices={"keep_wild": keep_wild})
    return replace(draft, choices=draft.choices.after(ticked))


def select_draft(draft: Draft) -> None:
    go_to(table=draft.id)


def apply(draft: Draft, remedy: Remedy) -> None:
    """To the choices as they are now: an earlier callback or another tab may have moved them."""
    if latest := open_draft(draft.id):
        latest.with_choices(latest.choices.after(remedy))
    elif draft.origin:
        select_draft(draft.with_choices(draft.choices.after(remedy)))


def bound(draft: Draft, key: str, value: Any, edit: Callable[[Any], Remedy]) -> Any:
    """The arguments that make a widget show `value`, and apply `edit` of its new one."""
    st.session_state[key] = value
    write = unless_polling(lambda: apply(draft, edit(st.session_state[key])))
    return {"key": key, "on_change": write}


def load_review(draft: Draft) -> Review:
    """Cached in three layers, so that a new target does not read the file again."""
    return _review(key_of(draft, draft.choices), draft)


def key_of(draft: Draft, *choices: object) -> str:
    """The same for an upload and for the runs that link to its file."""
    if draft.file:
        file = draft.file.stat()
        return to_json([file.st_ino, file.st_mtime_ns, file.st_size, *choices])
    return to_json([draft.origin and (draft.origin.id, draft.origin.is_shared), *choices])


@st.cache_resource(max_entries=16, ttl="30m", show_spinner=_READING)
def _review(key: str, _draft: Draft) -> Review:
    choices = _draft.choices
    fixed = _fixed(key_of(_draft, choices.options, choices.fixes), _draft)
    others = set(fixed.summaries) - {fixed.target(choices.target)}
    can_split = choices.split and others.issuperset(choices.split.names)
    return review_table(fixed, choices if can_split else replace(choices, split=None))


@st.cache_resource(max_entries=8, ttl="30m", show_spinner=_READING)
def _fixed(key: str, _draft: Draft) -> FixedTable:
    reading = _reading(key_of(_draft, _draft.choices.options), _draft)
    return FixedTable.of(reading, _draft.choices.fixes)


@st.cache_resource(max_entries=8, ttl="30m", show_spinner=False)
def _reading(key: str, _draft: Draft) -> Reading:
    return _draft.read()


def show_source(draft: Draft | None) -> None:
    if draft is None:
        st.markdown("Upload a table with one row for each case, and a column you want to predict.")
    upload, samples = st.columns([3, 2], vertical_alignment="center")
    owner = visitor.owner()
    with upload:
        ask_for_file(
            "Upload a table",
            lambda name, content: {"table": create_draft(name, content, owner).id},
            key="upload",
            label_visibility="collapsed",
        )
    st.session_state["sample"] = draft.sample if draft and draft.sample in SAMPLES else None
    samples.selectbox(
        "Sample",
        SAMPLES,
        index=None,
        format_func=lambda name: SAMPLES[name].title,
        key="sample",
        on_change=unless_polling(lambda: _take_sample(SAMPLES.get(st.session_state["sample"]))),
        placeholder="Or pick a sample",
        label_visibility="collapsed",
    )
    if draft is None:
        st.caption(_FORMATS)
        _show_recent()
        _show_samples()


def _take_sample(sample: Sample | None) -> None:
    if sample is not None:
        content = sample.load().to_csv(index=False).encode()
        select_draft(create_draft(sample.title, content, visitor.owner(), sample.key))


def _show_recent() -> None:
    if recent := [draft for draft in uploads_of(visitor.owner()) if not draft.sample]:
        st.subheader("Continue with a table", anchor=False)
        with st.container(horizontal=True):
            for draft in recent:
                label = safe(shorten(draft.name, 32))
                st.button(label, key=f"recent-{draft.id}", on_click=select_draft, args=(draft,))


def _show_samples() -> None:
    st.subheader("No table at hand?", anchor=False)
    real = [sample for sample in SAMPLES.values() if sample.file]
    for column, sample in zip(st.columns(len(real), border=True), real, strict=True):
        take = partial(_take_sample, sample)
        column.button(sample.title, key=f"sample-{sample.key}", on_click=take, width="stretch")
        column.caption(safe(sample.description))
    st.caption("The list above also has Syn1 to Syn6: generated tables with known true columns.")


def show_standing(draft: Draft) -> None:
    """Whether these are the open run's choices."""
    if draft.origin and not draft.is_saved:
        name = safe(shorten(draft.origin.spec.name, 60))
        st.caption(f"The choices of the run **{name}**. Change any, and Analyse makes a new run.")
    elif current.run_id():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Until you press Analyse, other pages show the open run.", width="content")
            current.link_to("data", "See that run's table", table=None)
