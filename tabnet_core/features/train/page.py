"""The Train page: did it learn, the state of every stage, the settings, and the visitor's runs."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import count
from typing import Any

import streamlit as st

from tabnet_core.display.labels import duration, shorten
from tabnet_core.display.page import current, visitor
from tabnet_core.display.page.current import current_run, link_to, load_subject, show_no_run
from tabnet_core.display.page.elements import (
    errors_as_messages,
    safe,
    show_figure,
    show_note,
    show_view,
    show_warning,
    show_words,
)
from tabnet_core.display.page.moving import go_to, keeping_press, this_tab
from tabnet_core.display.page.starting import new_run_button
from tabnet_core.display.page.waiting import describe, redraw, show_progress, show_stopped
from tabnet_core.display.trust import read_trust
from tabnet_core.display.views import Subject
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.train import views
from tabnet_core.features.train.compute import pretrain, train
from tabnet_core.features.train.views import DEVICES, device_name, tabnet_settings
from tabnet_core.runs.run import Job, Run
from tabnet_core.runs.spec import RunSpec
from tabnet_core.runs.status import Status
from tabnet_core.runs.store import Store
from tabnet_core.words import counted

_REDRAW_SECONDS = visitor.poll_seconds(1.0)
_BADGES = {
    "absent": ":gray-badge[Not started]",
    "queued": ":gray-badge[:material/schedule: Waiting]",
    "blocked": ":gray-badge[:material/pause: On hold]",
    "running": ":blue-badge[:material/play_arrow: Running]",
    "done": ":green-badge[:material/check: Done]",
    "failed": ":red-badge[:material/error: Failed]",
    "damaged": ":red-badge[:material/error: Damaged]",
    "cancelled": ":orange-badge[:material/stop: Cancelled]",
    "interrupted": ":orange-badge[:material/warning: Interrupted]",
}


def show_page(limit_cost: Callable[[Subject], str]) -> None:
    """`limit_cost` says what `max_columns` costs in score. Masks knows, and builds on Train."""
    if (run := current_run()) is None:
        show_no_run()
    else:
        # A damaged result must not hide the list below, where its run can be deleted.
        with st.container(), errors_as_messages():
            _show_run(load_subject(run), limit_cost)
    _show_runs()


def _show_run(subject: Subject, limit_cost: Callable[[Subject], str]) -> None:
    run = subject.run
    with st.container():
        _show_training(subject)
    with st.container(horizontal=True, vertical_alignment="center", key="used"):
        st.caption(safe(views.what_it_used(run)))
        link_to("data", "See its table", icon=":material/table:", table=None)
    is_active = any(job.status.active for job in run.jobs())
    follow = st.fragment(_list_stages, run_every=_REDRAW_SECONDS if is_active else None)
    follow(run, is_active, _basis(run))
    st.subheader("Settings", anchor=False)
    cost = ""
    with suppress(TabNetLensError):  # Damaged masks must not hide the form.
        cost = "" if subject.warning else limit_cost(subject)
    _show_settings(run, cost)


def _show_training(subject: Subject) -> None:
    job = subject.run.job(train)
    if job.status.state == "absent":
        subject.run.start()
    status = job.status
    if status.active:
        _follow_training(subject)
    elif status.done:
        _show_result(subject)
        _show_curves(subject)
        _show_calibration(subject)
    else:
        show_stopped(job, status)
        _show_curves(subject)


@st.fragment(run_every=_REDRAW_SECONDS)
def _follow_training(subject: Subject) -> None:
    job = subject.run.job(train)
    if not (status := job.status).active:
        redraw()
    show_progress(job, status)
    _show_curves(subject)


def _show_result(subject: Subject) -> None:
    show_words(answer := views.training(subject), lead=True)
    for note in answer.notes:
        show_note(note)
    with st.container(horizontal=True, gap="xsmall"):
        link_to("summary", "Read the summary", icon=":material/summarize:")
        link_to("masks", "See which columns it used", icon=":material/grid_view:")
        link_to("rankings", "See which columns matter", icon=":material/leaderboard:")
        link_to("comparison", "Compare it with XGBoost", icon=":material/compare_arrows:")


def _show_curves(subject: Subject) -> None:
    job = subject.run.job(train)
    if (trained := job.result_so_far) and len(history := trained.history):
        for column, curve in zip(st.columns(2, gap="medium"), views.CURVES, strict=True):
            with column:
                show_view(curve, subject)
        if not job.status.done:
            st.caption(safe(f"Device: {views.device_name(history['device'].iloc[-1])}"))
    if (found := subject.run.job(pretrain).result_so_far) and len(found.history):
        st.subheader(views.pretraining.title, anchor=False)
        show_view(views.pretraining, subject, key="reconstruction")


def _show_calibration(subject: Subject) -> None:
    check = views.ranges if subject.run.spec.task == "regression" else views.probabilities
    if not (answer := check(subject)).sentence:
        return
    words, chart = st.columns(2, gap="medium")
    words.subheader(answer.title, anchor=False)
    words.markdown(safe(answer.sentence))
    with chart:
        show_figure(answer, key="calibration")


def _basis(run: Run) -> str:
    """It changes when cross-validation ends, and the headline must follow."""
    return trust.basis if (trust := read_trust(run)) else ""


def _list_stages(run: Run, was_active: bool, basis: str) -> None:
    statuses = [(job, job.status) for job in run.jobs()]
    is_active = any(status.active for _, status in statuses)
    if is_active != was_active or basis != _basis(run):
        redraw()
    unfinished = [job for job, status in statuses if status.stopped or status.state == "absent"]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Stages", anchor=False)
        if any(job.stage.automatic for job in unfinished):
            st.button("Resume all", on_click=run.start, **visitor.owner_only(run))
        if is_active and visitor.owns(run):
            st.button("Stop all", on_click=run.cancel)
    # Pages ask for many small jobs; once done, those are of no interest here.
    lines = [
        _stage_line(job, status)
        for job, status in statuses
        if job.stage.automatic or job.stage.slow or not status.done
    ]
    st.container(border=True, key="stages").markdown("  \n".join(lines))


def _stage_line(job: Job, status: Status) -> str:
    detail = duration(status.seconds) if status.done else status.message
    detail = describe(job, status) if status.active else detail
    line = f"{_BADGES[status.state]} {job.stage.title}"
    return f"{line} :gray[· {safe(detail)}]" if detail else line


_PRESETS = {
    "default": ("Default", "Closes needless columns."),
    "fast": ("Fast", "One quick fit."),
    "thorough": ("Thorough", "More time, for accuracy."),
    "paper": ("Paper", "One network, as published."),
}


@dataclass(frozen=True)
class _Number:
    name: str
    label: str
    help: str
    least: float
    most: float
    step: float = 1

    def ask(self, chosen: Any, **options: Any) -> float | None:
        kind = type(self.step)
        value = None if chosen is None else kind(chosen)
        # A run from the command line or from tuning may lie outside the form's range.
        reach = [self.least, self.most] + ([] if value is None else [value])
        options["help"] = f"{self.help} In Python: `{self.name}`."
        options["format"] = "%g" if kind is float else None
        return st.number_input(self.label, min(reach), max(reach), value, self.step, **options)


_LIMIT = _Number(
    "max_columns",
    "Most columns a prediction may read",
    "Each prediction then rests on this many cells of its row, chosen step by step.",
    1,
    100,
)
_NUMBERS = (
    _Number("n_steps", "Decision steps", "Each step has its own mask.", 1, 10),
    _Number("n_d", "Decision width", "What each step passes to the output.", 1, 256),
    _Number("n_a", "Attention width", "What each step passes to the next mask.", 1, 256),
    _Number("n_members", "Ensemble members", "More give steadier masks, in more time.", 1, 32),
    _Number("gamma", "Gamma", "At 1, steps avoid reusing a column the most.", 1.0, 5.0, 0.1),
    _Number("lambda_sparse", "Sparsity weight", "Higher gives narrower masks.", 0.0, 1.0, 0.001),
    _Number("n_shared", "Shared layers", "GLU layers that all steps share.", 0, 5),
    _Number("n_independent", "Own layers", "GLU layers of each step alone.", 0, 5),
    _Number("max_epochs", "Most epochs", "Passes over the training rows.", 1, 10_000),
    _Number("patience", "Patience", "Epochs without a gain before it stops.", 1, 10_000),
    _Number("batch_size", "Batch size", "Rows in each update.", 2, 65_536),
    _Number("learning_rate", "Learning rate", "The size of the updates.", 1e-5, 1.0, 0.001),
)


def _show_settings(run: Run, cost_of_limit: str) -> None:
    # The key holds the run, so that opening another one shows its settings.
    with st.form(f"settings-{run.id}"):
        spec = partial(_checked, _read_form(run, cost_of_limit))
        label = "Train as a new run"
        new_run_button(label, run, spec, key="train_again", in_form=True, type="primary")


def _checked(spec: RunSpec) -> RunSpec:
    if set(spec.exclude) >= set(spec.columns):
        raise TabNetLensError("Every column is excluded. Leave TabNet at least one.")
    if spec.tabnet.get("n_shared") == spec.tabnet.get("n_independent") == 0:
        raise TabNetLensError("Shared layers and Own layers are both 0. Set one to 1 or more.")
    if spec.tabnet.get("preset") == "paper" and _LIMIT.name in spec.tabnet:
        raise TabNetLensError(
            "The Paper preset reads every column. Empty the limit, or choose another."
        )
    if spec.device not in ("auto", "cpu"):
        from tabnet_core.training.devices import choose_device

        try:
            choose_device(spec.device)
        except TabNetLensError as error:
            name = device_name(spec.device)
            raise TabNetLensError(
                f"This machine has no {name} that PyTorch can use. Set Device to Automatic."
            ) from error
    return spec


def _read_form(run: Run, cost_of_limit: str) -> RunSpec:
    spec = run.spec
    earlier = spec.tabnet.get("preset", "default")
    preset = st.radio(
        "Preset",
        _PRESETS,
        index=list(_PRESETS).index(earlier) if earlier in _PRESETS else 0,
        format_func=lambda name: _PRESETS[name][0],
        captions=[caption for _, caption in _PRESETS.values()],
        horizontal=True,
    )
    pretrain = st.toggle(
        "Pretrain first",
        spec.pretrain,
        help="TabNet first learns to fill in hidden cells, also from rows whose target is blank. "
        "It helps most when few rows have a target.",
    )
    exclude = st.multiselect(
        "Columns kept from every model",
        spec.columns,
        spec.exclude,
        placeholder="None",
        help="They have no influence on any model or ranking, but stay in the table as filters.",
    )
    limit = _LIMIT.ask(spec.tabnet.get(_LIMIT.name), placeholder="No limit", width=240)
    st.caption(safe(cost_of_limit))
    with st.expander("Expert settings"):
        chosen = _read_expert_settings(run)
    given = chosen.tabnet | {"preset": preset, _LIMIT.name: limit}
    tabnet = {name: value for name, value in given.items() if value is not None}
    return replace(chosen, tabnet=tabnet, pretrain=pretrain, exclude=tuple(exclude))


def _read_expert_settings(run: Run) -> RunSpec:
    st.caption("An empty field takes the preset's choice. Grey values are this run's.")
    spec, used, chosen = run.spec, tabnet_settings(run), dict(run.spec.tabnet)
    cells = (cell for _ in count() for cell in st.columns(4))

    def field(name: str) -> dict[str, Any]:
        return {"key": f"{name}-{run.id}", "placeholder": used.get(name, "From the preset")}

    for number in _NUMBERS:
        with next(cells):
            chosen[number.name] = number.ask(chosen.get(number.name), **field(number.name))
    kinds, devices = ["sparsemax", "entmax"], {spec.device: spec.device} | DEVICES
    first = kinds.index(chosen["mask_type"]) if chosen.get("mask_type") in kinds else None
    chosen["mask_type"] = next(cells).selectbox("Mask function", kinds, first, **field("mask_type"))
    return replace(
        spec,
        tabnet=chosen,
        device=next(cells).selectbox("Device", devices, format_func=devices.__getitem__),
        seed=next(cells).number_input(
            "Seed", 0, 2**32 - 1, spec.seed, help="Decides the split and the starting weights."
        ),
    )


_PAGE_SIZE = 8


def _show_runs() -> None:
    runs = current.own_runs()
    # Nobody can be shown to own a damaged run, so a shared server leaves those to its host.
    unreadable = {} if visitor.is_hosted() else Store().unreadable()
    if not runs and not unreadable:
        return
    st.subheader("Your runs", anchor=False)
    listing = st.container(gap="xsmall", key="runs")
    page = st.pagination(-(-len(runs) // _PAGE_SIZE)) if len(runs) > _PAGE_SIZE else 1
    with listing:
        for run in runs[(page - 1) * _PAGE_SIZE : page * _PAGE_SIZE]:
            _show_entry(run)
        for run_id, reason in unreadable.items():
            with st.container(horizontal=True, vertical_alignment="center"):
                show_warning(f"Run {run_id[:6]} cannot be opened. {reason}")
                _dialog_button("Delete", run_id, partial(_confirm_delete, run_id, run_id[:6]))
    if visitor.is_hosted():
        st.caption(
            "This browser lists only its own runs. Anyone who has a run's address can open it, "
            "and whoever runs this server can read your tables."
        )


def _show_entry(run: Run) -> None:
    is_open = run.id == current.run_id()
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.markdown(f"**{safe(shorten(run.spec.name, 60))}**")
            facts = (
                f"{datetime.fromtimestamp(run.created):%d %b %Y, %H:%M}",
                counted(run.rows, "row"),
                f"predicts {shorten(run.spec.target)}",
                f"split {run.spec.split.describe()}",
                _outcome(run),
            )
            st.caption(safe(" · ".join(facts)))
        if is_open:
            st.badge("Open now")
        else:
            opening = partial(go_to, current.opening_page(run), run=run.id, table=None)
            st.button("Open", key=f"open-{run.id}", on_click=opening)
        _dialog_button("Rename", run.id, partial(_ask_name, run))
        _dialog_button("Delete", run.id, partial(_confirm_delete, run.id, run.spec.name))


def _dialog_button(label: str, run_id: str, dialog: Callable[[], None]) -> None:
    """The press is kept, or the dialog would close whenever a stage ends."""
    key = f"{label.lower()}-{run_id}"
    st.button(label, **keeping_press(key))
    if this_tab().pressed == key:
        dialog()


def _close_dialog() -> None:
    this_tab().pressed = None


def _outcome(run: Run) -> str:
    status = run.job(train).status
    if run.job(pretrain).status.state == "running":
        return "pretraining"
    if not status.done:
        return {"absent": "not started", "blocked": "on hold"}.get(status.state, status.state)
    with suppress(TabNetLensError):
        if trust := read_trust(run):
            return trust.short
    return "damaged"


@st.dialog("Rename this run", on_dismiss=_close_dialog)
def _ask_name(run: Run) -> None:
    with st.form("rename", border=False), errors_as_messages():
        name = st.text_input("Name", run.spec.name, max_chars=200)
        if st.form_submit_button("Save", type="primary"):
            run.rename(name)
            _close_dialog()
            st.rerun()


@st.dialog("Delete this run?", on_dismiss=_close_dialog)
def _confirm_delete(run_id: str, name: str) -> None:
    st.markdown(f"This stops **{safe(name)}** and removes its table, models and results for good.")
    if st.button("Delete for good", type="primary"):
        with errors_as_messages(), st.spinner("Deleting…"):
            Store().delete(run_id)
            _close_dialog()
            if run_id == current.run_id():
                go_to(run=None)
            st.rerun()
