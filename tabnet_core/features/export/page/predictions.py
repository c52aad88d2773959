"""New rows in, predictions out. The upload's id lives in the address, as `?rows=`."""

from typing import Any

import streamlit as st

from tabnet_core.display.labels import file_name
from tabnet_core.display.page import visitor
from tabnet_core.display.page.address import keep, kept
from tabnet_core.display.page.elements import safe, show_answer, show_error, show_warning
from tabnet_core.display.page.uploads import ask_for_file
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.errors import quote_some
from tabnet_core.features.export.page.downloads import offer
from tabnet_core.features.export.stages import (
    find_upload,
    forget_upload,
    is_own_upload,
    keep_upload,
    output_path,
    predict,
)
from tabnet_core.measures.metrics import plain_number
from tabnet_core.measures.threshold import Threshold
from tabnet_core.runs.job import Job
from tabnet_core.runs.run import Run

_VISIBLE_ROWS = 8
_FORMATS = {"CSV": "csv", "Excel": "xlsx"}
_SEPARATORS = {"Comma": ",", "Semicolon": ";", "Tab": "\t", "Pipe": "|"}


def show_predictions(run: Run) -> None:
    """Rows can be uploaded before the model is trained, and then wait for it."""
    who, upload = visitor.owner(), st.query_params.get("rows", "")

    def replace_upload(_: str, content: bytes) -> dict[str, str]:
        new = keep_upload(run, content, who)
        forget_upload(run, upload, who)
        return {"rows": new}

    label = "A table with the same columns, in any order. Extra columns pass through."
    ask_for_file(label, replace_upload, key="new_rows")
    if find_upload(run, upload) is None:
        if upload:
            st.caption("The rows that this address names are no longer kept.")
        return
    answer, row = st.container(), st.container(horizontal=True, vertical_alignment="center")
    with row:
        button = st.container(width="content")
        job = _choose_job(run, upload)
        if is_own_upload(run, upload, who):
            st.button("Remove these rows", type="tertiary", on_click=_remove, args=(run, upload))
    with answer:
        if job.status.state == "failed":
            show_error(job.status.message)
            st.button("Try again", key="predict_again", on_click=job.request)
            return
        if not wait_for(job):
            return
        show_answer(job.result.summary.sentence)
        for note in job.result.summary.notes:
            st.markdown(safe(note))
        for warning in job.result.summary.warnings:
            show_warning(warning)
    with button:
        name = file_name(run, f"-predictions.{job.parameters['file_format']}")
        offer("Download predictions", name, output_path(job).read_bytes, type="primary")
    _show_preview(job)


def _remove(run: Run, upload: str) -> None:
    forget_upload(run, upload, visitor.owner())
    keep(rows=None)


def _choose_job(run: Run, upload: str) -> Job:
    chosen = st.segmented_control(
        "Format", _FORMATS, required=True, label_visibility="collapsed", **kept("format", _FORMATS)
    )
    reasons = st.checkbox("Add reasons", **kept("reasons", default=False))
    allow_missing = st.checkbox("Treat missing columns as blank", **kept("blank", default=False))
    with st.popover("How to read it", type="tertiary"):
        reading = _choose_reading(upload)
    return run.job(
        predict,
        upload=upload,
        file_format=_FORMATS[chosen],
        allow_missing=allow_missing,
        reading=reading,
        reasons=reasons,
        threshold=run.choice(Threshold),
    )


def _choose_reading(upload: str) -> dict[str, Any]:
    def detected(name: str) -> dict[str, Any]:
        return {"key": f"{name}-{upload}", "placeholder": "Detected"}

    separator = st.selectbox("Separator", _SEPARATORS, None, **detected("separator"))
    chosen = {
        "separator": _SEPARATORS.get(separator or ""),
        "sheet": st.text_input("Sheet", **detected("sheet")).strip() or None,
        "encoding": st.text_input("Encoding", **detected("encoding")).strip() or None,
        "header_row": st.number_input("Header row", 0, value=None, **detected("header")),
        "footer_rows": st.number_input("Footer rows", 0, value=None, **detected("footer")),
    }
    return {name: value for name, value in chosen.items() if value is not None}


def _show_preview(job: Job) -> None:
    summary, preview = job.result.summary, job.result.preview
    shown, ours = preview.copy(), preview[summary.added].select_dtypes("float")
    for name, values in ours.items():
        is_share = str(name).startswith(("probability_", "top_share_"))
        shown[name] = values.map("{:.1%}".format if is_share else plain_number, na_action="ignore")
    height = 32 * (min(len(preview), _VISIBLE_ROWS) + 1) + 3
    st.dataframe(shown, hide_index=True, height=height, row_height=32)
    notes = [
        f"The first {len(preview)} rows." if len(preview) < summary.rows else "",
        "A row's top columns are those that TabNet attended to most, with their share.",
        "A reason says how far a cell moves the prediction from a typical row's."
        * job.parameters["reasons"],
        f"Passed through: {quote_some(summary.extra)}." if summary.extra else "",
    ]
    st.caption(safe(" ".join(notes)))
