"""The Export page: the files that leave, predictions for new rows, and importing a run."""

from functools import partial
from typing import Any

import streamlit as st

from tabnet_core.data.target import Threshold
from tabnet_core.display.labels import file_name
from tabnet_core.display.page import visitor
from tabnet_core.display.page.address import keep, kept
from tabnet_core.display.page.current import load_subject, load_table
from tabnet_core.display.page.downloads import offer
from tabnet_core.display.page.elements import (
    errors_as_messages,
    headline,
    safe,
    show_answer,
    show_error,
    show_view,
    show_warning,
)
from tabnet_core.display.page.starting import ask_for_file, create_run, start_button
from tabnet_core.display.page.waiting import redraw, wait_for
from tabnet_core.errors import quote_some
from tabnet_core.features.export.newer_run import importance_shift, measure_shift, with_new_rows
from tabnet_core.features.export.report import report_html
from tabnet_core.features.export.script import TABLE_ENDING, run_script, script_table
from tabnet_core.features.export.stages import (
    find_upload,
    forget_upload,
    is_own_upload,
    keep_upload,
    output_path,
    predict,
)
from tabnet_core.features.train import train
from tabnet_core.runs.archive import SUFFIX, pack_run, unpack_run
from tabnet_core.runs.run import Job, Run
from tabnet_core.runs.store import Store
from tabnet_core.words import counted, listed, number_text

_MODEL_ENDING = "-model.safetensors"
_USING_THE_MODEL = """from tabnet_core import load_model, read_table

model = load_model({file!r})
rows = read_table("new-rows.csv")
predictions, masks = model.predict(rows), model.explain(rows).aggregate"""


def show_export(run: Run) -> None:
    load_table(run)  # A damaged table is said here; a download could only fail in silence.
    with st.container():  # What comes and goes above an uploader would rebuild it.
        if warning := load_subject(run).warning:
            show_error(warning)
        show_readiness(run)
    with st.container():
        if run.spec.earlier_rows and wait_for(run.job(measure_shift)):
            show_view(importance_shift, load_subject(run))
    report, whole = st.columns(2, border=True)
    with report:
        show_report(run)
    with whole:
        show_run_file(run)
    with st.container(border=True):
        st.subheader("Predict new rows", anchor=False)
        with errors_as_messages():
            show_predictions(run)
    if run.job(train).status.done:
        show_python(run)


def show_readiness(run: Run) -> None:
    is_active = any(job.status.active for job in run.automatic_jobs())
    follow = st.fragment(_readiness, run_every=visitor.poll_seconds(2.0) if is_active else None)
    follow(run, (is_active, run.job(train).status.done))


def _readiness(run: Run, drawn_when: tuple[bool, bool]) -> None:
    statuses = {job.stage.title: job.status for job in run.automatic_jobs()}
    is_active = any(status.active for status in statuses.values())
    if (is_active, statuses[train.title].done) != drawn_when:
        redraw()
    if unfinished := [title for title, status in statuses.items() if not status.done]:
        state = "Still to come" if is_active else "Not finished, and can be resumed on Train"
        done = len(statuses) - len(unfinished)
        headline(
            f"{run.spec.name} has {done} of its {len(statuses)} stages done.",
            f"A report or run file holds what is done when you download it. "
            f"{state}: {listed(unfinished)}.",
        )
    else:
        headline(
            f"{run.spec.name} is complete, and ready to take with you.",
            f"It predicts {run.spec.target} from {counted(len(run.spec.columns), 'column')} of "
            f"{counted(run.rows, 'row')}.",
        )


def show_report(run: Run) -> None:
    st.subheader("Report", anchor=False)
    offered = st.container()
    include_rows = st.checkbox(
        "Include rows of my table",
        help="Adds the first rows, the cells behind the masks, and charts with a dot for each row.",
    )
    with offered:
        st.markdown(
            "One HTML file that opens offline, with the answers and interactive charts of these "
            "pages. It holds summaries of the columns that the run uses, and "
            + ("cells of single rows." if include_rows else "no rows.")
        )
        build = partial(report_html, run, include_rows=include_rows)
        # A button follows its box only after the redraw, so it says itself what it gives.
        label = "Download the report" + " with rows" * include_rows
        offer(label, file_name(run, "-report.html"), build, type="primary")


def show_run_file(run: Run) -> None:
    st.subheader("The run", anchor=False)
    offered = st.container()
    include_upload = not run.is_shared and st.checkbox(
        "Include my whole upload",
        help="Adds the columns that were left out, such as ids, and the file as you uploaded it, "
        "with its other sheets.",
    )
    with offered:
        held = "your upload, in all its columns" if include_upload else "the columns that it uses"
        st.markdown(
            f"One file with the run's models, every result, and every row of {held}. "
            "Import it on another machine to open these pages there."
        )
        build = partial(pack_run, run, include_upload=include_upload)
        offer(
            "Download the run" + " with the upload" * include_upload, file_name(run, SUFFIX), build
        )


def show_python(run: Run) -> None:
    """Of a run whose model is trained."""
    model, script = st.columns(2, border=True)
    with model:
        st.subheader("Model", anchor=False)
        st.markdown(
            "The trained TabNet, for `load_model`. It holds the names of the columns and of their "
            "levels, but no rows. Opening it runs no code."
        )
        name = file_name(run, _MODEL_ENDING)
        offer("Download the model", name, run.model_path("tabnet").read_bytes)
    with script:
        st.subheader("Script", anchor=False)
        st.markdown(
            "Reproduces this run in Python. Its table holds every row of the columns that the run "
            "uses. Keep the two files together."
        )
        with st.container(horizontal=True):
            offer("Download the script", file_name(run, "-reproduce.py"), partial(run_script, run))
            offer("Download its table", file_name(run, TABLE_ENDING), partial(script_table, run))
    with st.expander("Show the Python code"):
        st.caption("Using the model")
        st.code(_USING_THE_MODEL.format(file=name), "python")
        st.caption("The script")
        st.code(run_script(run), "python")


_VISIBLE_ROWS = 8
_FORMATS = {"CSV": "csv", "Excel": "xlsx"}
_SEPARATORS = {"Comma": ",", "Semicolon": ";", "Tab": "\t", "Pipe": "|"}


def show_predictions(run: Run) -> None:
    """Rows can be uploaded before the model is trained, and then wait for it."""
    who, upload = visitor.owner(), st.query_params.get("rows", "")

    choices = {name: st.query_params.get(name) for name in ("format", "reasons", "blank")}

    def replace_upload(_: str, content: bytes) -> dict[str, str | None]:
        new = keep_upload(run, content, who)
        forget_upload(run, upload, who)
        return {"rows": new, **choices}

    label = "A table with the same columns, in any order. Extra columns pass through."
    ask_for_file(label, replace_upload, key="new_rows")
    if (source := find_upload(run, upload)) is None:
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
        summary, check = job.result.summary, job.result.summary.check
        if check:
            (show_answer if check["holds"] else show_error)(check["sentence"])
        for warning in summary.warnings:
            if warning != check.get("sentence"):
                show_warning(warning)
        st.markdown(safe(" ".join([summary.sentence, *summary.notes])))
        if check.get("details"):
            st.caption(safe(" ".join(check["details"])))
    with button:
        name = file_name(run, f"-predictions.{job.parameters['file_format']}")
        offer("Download predictions", name, output_path(job).read_bytes, type="primary")
    _show_preview(job)
    if check.get("labelled_rows"):
        start_button(
            "Train again with these rows",
            lambda owner: create_run(*with_new_rows(run, source, job.parameters["reading"]), owner),
            key="train_again",
            page="export",
            icon=":material/refresh:",
            help="A new run on the old and the new rows, with the same choices.",
        )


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
        shown[name] = values.map("{:.1%}".format if is_share else number_text, na_action="ignore")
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


def show_import() -> None:
    st.subheader("Import a run", anchor=False)
    owner = visitor.owner()
    ask_for_file(
        f"A `{SUFFIX}` file from this page or from the command line",
        lambda _, content: {"run": unpack_run(content, Store(), owner).id, "table": None},
        key="import_run",
        page="summary",
    )
