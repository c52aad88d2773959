"""Each topic in a card, which fills in as its stages end."""

from dataclasses import replace

import streamlit as st

from tabnet_core.display.page.current import link_to, load_subject, require_run
from tabnet_core.display.page.elements import errors_as_messages, safe, show_figure, show_words
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.display.views import Answer, DoesNotApply, Subject, View
from tabnet_core.features import comparison, effects, rankings
from tabnet_core.features.summary import views
from tabnet_core.features.train import train
from tabnet_core.runs.stage import Stage


def show_page() -> None:
    subject = load_subject(require_run())
    if not wait_for(subject.run.job(train)):
        return
    show_words(views.verdict(subject), lead=True)
    _show_card(views.quality, subject, {"comparison": "TabNet vs XGBoost"}, comparison.compare)
    if not subject.warning:
        pages = {"rankings": "Rankings", "effects": "Effects"}
        _show_card(views.columns, subject, pages, effects.measure_effects, *rankings.VERDICT_STAGES)
        left, right = st.columns(2)
        with left:
            _show_card(views.weakness, subject, {"errors": "Errors"})
        with right:
            _show_card(views.action, subject, {"decide": "Decide"})
    with st.container(border=True, gap="xsmall"), errors_as_messages():
        st.markdown("##### :orange[:material/warning:] Cautions", anchors=False)
        show_words(views.cautions(subject))
    link_to("export", "Download this as the first page of a report", icon=":material/download:")


def _show_card(view: View, subject: Subject, pages: dict[str, str], *further: Stage) -> None:
    """`pages` say more, and the `further` stages add to the view. Damage costs only this card."""
    with st.container(border=True, gap="xsmall", height="stretch"), errors_as_messages():
        try:
            answer = view(subject) if view.is_ready(subject.run) else Answer()
        except DoesNotApply as reason:
            answer = Answer(str(reason))
        is_beside = view is views.quality
        words, picture = (
            st.columns(2, gap="medium") if is_beside else (st.container(), st.container())
        )
        with words:
            st.markdown(f"##### {view.title}", anchors=False)
            st.markdown(safe(answer.sentence))
            show_words(replace(answer, sentence=""))
            with st.container(horizontal=True, gap="xsmall"):
                for page, title in pages.items():
                    link_to(page, title, icon=":material/arrow_forward:")
        with picture:
            show_figure(answer, key=f"summary-{next(iter(pages))}")
        jobs = map(subject.run.job, (*view.after, *further))
        if job := next((job for job in jobs if not job.status.done), None):
            wait_for(job)
