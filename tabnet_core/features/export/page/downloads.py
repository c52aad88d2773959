"""The report, and the files that carry a run elsewhere."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from tabnet_core.display.labels import file_name
from tabnet_core.display.page import visitor
from tabnet_core.display.page.elements import headline
from tabnet_core.display.page.waiting import redraw
from tabnet_core.features.export.report.document import report_html
from tabnet_core.features.export.script import TABLE_ENDING, run_script, script_table
from tabnet_core.features.train import train
from tabnet_core.runs.archive import SUFFIX, pack_run
from tabnet_core.runs.original import original_of
from tabnet_core.runs.run import Run
from tabnet_core.words import counted, listed

_MODEL_ENDING = "-model.safetensors"
_USING_THE_MODEL = """from tabnet_core import load_model, read_table

model = load_model({file!r})
rows = read_table("new-rows.csv")
predictions, masks = model.predict(rows), model.explain(rows).aggregate"""


def offer(label: str, name: str, content: Callable[[], bytes | str], **options: Any) -> None:
    """The file is built when the button is pressed, beside the page and without holding it up."""
    st.download_button(
        label, content, name, on_click="ignore", icon=":material/download:", **options
    )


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
    st.markdown(
        "One HTML file that opens offline, with the answers and interactive charts of these "
        "pages, and the settings behind them."
    )
    button = st.container()
    include_rows = st.checkbox(
        "Include rows of my table",
        help="Adds the first rows, the cells behind the masks, and charts with a dot for each "
        "row. Without this the report holds column names, classes and summaries only.",
    )
    with button:
        build = partial(report_html, run, include_rows=include_rows)
        offer("Download the report", file_name(run, "-report.html"), build, type="primary")


def show_run_file(run: Run) -> None:
    st.subheader("The whole run", anchor=False)
    st.markdown(
        "One file with the table, the models and every result. Import it on another machine "
        "to open all these pages there."
    )
    offer("Download the run", file_name(run, SUFFIX), partial(pack_run, run))
    also = ", and the whole file that it came from" if original_of(run) else ""
    st.caption(f"It holds every row of your table{also}.")


def show_python(run: Run) -> None:
    """Of a run whose model is trained."""
    model, script = st.columns(2, border=True)
    with model:
        st.subheader("Model", anchor=False)
        st.markdown("The trained TabNet, for `load_model`. Opening it runs no code.")
        name = file_name(run, _MODEL_ENDING)
        offer("Download the model", name, run.model_path("tabnet").read_bytes)
    with script:
        st.subheader("Script", anchor=False)
        st.markdown("Reproduces this run in Python. Keep the two files together.")
        with st.container(horizontal=True):
            offer("Download the script", file_name(run, "-reproduce.py"), partial(run_script, run))
            offer("Download its table", file_name(run, TABLE_ENDING), partial(script_table, run))
    with st.expander("Show the Python code"):
        st.caption("Using the model")
        st.code(_USING_THE_MODEL.format(file=name), "python")
        st.caption("The script")
        st.code(run_script(run), "python")
