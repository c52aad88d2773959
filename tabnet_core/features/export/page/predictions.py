"""New rows in, predictions out. The upload's id lives in the address, as `?rows=`."""

from typing import Any

import streamlit as st

from tabnet_core.data.reading.limits import MAX_FILE_BYTES, MEGABYTE
from tabnet_core.display.page.text import safe, show_error, show_warning
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.errors import quote_some
from tabnet_core.features.export.names import file_name
from tabnet_core.features.export.page.downloads import offer
from tabnet_core.features.export.predictions import Summary
from tabnet_core.features.export.stages import (
    find_upload,
    forget_upload,
    keep_upload,
    output_path,
    predict,
)
from tabnet_core.runs.job import Job
from tabnet_core.runs.run import Run

_VISIBLE_ROWS = 8
_FORMATS = {"CSV": "csv", "Excel": "xlsx"}
_SEPARATORS = {"Comma": ",", "Semicolon": ";", "Tab": "\t", "Pipe": "|"}


def show_predictions(run: Run) -> None:
    key = f"new_rows-{st.session_state.get('new_rows_taken', 0)}"
    with st.container(key="new_rows"):
        st.file_uploader(
            "A table with the same columns, in any order. Extra columns pass through.",
            key=key,
            on_change=_take_upload,
            args=(run, key),
            max_upload_size=MAX_FILE_BYTES // MEGABYTE,
        )
    upload = st.query_params.get("rows") or st.session_state.get("rows", "")
    if find_upload(run, upload) is None:
        return
    st.session_state["rows"] = st.query_params["rows"] = upload
    answer, row = st.container(), st.container(horizontal=True, vertical_alignment="center")
    with row:
        button = st.container(width="content")
        job = _choose_job(run, upload)
        st.button("Remove these rows", type="tertiary", on_click=_remove, args=(run, upload))
    with answer:
        if job.status.state == "failed":
            show_error(job.status.message)
            st.button("Try again", key="predict_again", on_click=job.request)
            return
        if not wait_for(job):
            return
        _show_summary(job.result.summary)
    with button:
        name = file_name(run, f"-predictions.{job.parameters['file_format']}")
        offer("Download predictions", name, output_path(job).read_bytes, type="primary")

    _show_preview(job)


def _take_upload(run: Run, key: str) -> None:
    if file := st.session_state.get(key):
        # A new key empties the widget once its file is on disk.
        st.session_state["new_rows_taken"] = st.session_state.get("new_rows_taken", 0) + 1
        forget_upload(run, st.session_state.get("rows", ""))
        st.query_params["rows"] = keep_upload(run, file.getvalue())


def _remove(run: Run, upload: str) -> None:
    forget_upload(run, upload)
    st.query_params.pop("rows", None)


def _choose_job(run: Run, upload: str) -> Job:
    chosen = st.segmented_control(
        "Format", _FORMATS, default="CSV", required=True, label_visibility="collapsed"
    )
    allow_missing = st.checkbox("Treat missing columns as blank", key=f"missing-{upload}")
    with st.popover("How to read it", type="tertiary"):
        reading = _choose_reading(upload)
    return run.job(
        predict,
        upload=upload,
        file_format=_FORMATS[chosen],
        allow_missing=allow_missing,
        reading=reading,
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


def _show_summary(summary: Summary) -> None:
    st.markdown(f"**{safe(summary.sentence)}**")
    for warning in summary.warnings:
        show_warning(warning)


def _show_preview(job: Job) -> None:
    summary, preview = job.result.summary, job.result.preview
    shares = {
        name: st.column_config.NumberColumn(format="percent")
        for name in summary.added
        if name.startswith(("probability_", "top_share_"))
    }
    height = 32 * (min(len(preview), _VISIBLE_ROWS) + 1) + 3
    st.dataframe(preview, hide_index=True, column_config=shares, height=height, row_height=32)
    notes = [
        f"The first {len(preview)} rows." if len(preview) < summary.rows else "",
        "A row's top columns are those that TabNet attended to most, with their share.",
        f"Passed through: {quote_some(summary.extra)}." if summary.extra else "",
    ]
    st.caption(safe(" ".join(notes)))
