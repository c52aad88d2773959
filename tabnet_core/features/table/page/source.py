"""Where a table comes from: an upload, a sample, or an earlier upload."""

import streamlit as st

from tabnet_core.data.samples import SAMPLES, Sample
from tabnet_core.display.labels import shorten
from tabnet_core.display.page import visitor
from tabnet_core.display.page.address import unless_polling
from tabnet_core.display.page.current import link_to, run_id
from tabnet_core.display.page.elements import safe
from tabnet_core.display.page.uploads import ask_for_file
from tabnet_core.features.table.drafts import Draft, create_draft, drafts_of
from tabnet_core.features.table.page.state import select_draft

_FORMATS = (
    "CSV or other delimited text, Excel, ODS, Parquet, Feather, JSON, ARFF, SPSS, Stata or SAS, "
    "also gzipped or zipped."
)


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
    if recent := [
        draft for draft in drafts_of(visitor.owner()) if not (draft.sample or draft.origin)
    ][:4]:
        st.subheader("Continue with a table", anchor=False)
        with st.container(horizontal=True):
            for draft in recent:
                label = safe(shorten(draft.name, 32))
                st.button(label, key=f"recent-{draft.id}", on_click=select_draft, args=(draft,))


def _show_samples() -> None:
    st.subheader("No table at hand?", anchor=False)
    real = [sample for sample in SAMPLES.values() if sample.file]
    for column, sample in zip(st.columns(len(real), border=True), real, strict=True):
        column.button(
            sample.title,
            key=f"sample-{sample.key}",
            on_click=_take_sample,
            args=(sample,),
            width="stretch",
        )
        column.caption(safe(sample.description))
    st.caption(
        "The list above also has Syn1 to Syn6: generated tables whose true columns are known."
    )


def show_standing(draft: Draft) -> None:
    """Whether these are the open run's choices."""
    with st.container(horizontal=True, vertical_alignment="center"):
        if draft.origin and draft.borrowed:
            name = safe(shorten(draft.origin.name, 60))
            st.caption(
                f"The choices of the run **{name}**. Change any, and Analyse makes a new run."
            )
        elif run_id():
            st.caption(
                "Until you press Analyse, the other pages show the open run.", width="content"
            )
            link_to("data", "See that run's table", table=None)
