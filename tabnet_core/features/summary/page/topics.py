"""Each topic in a card, which fills in as its stages end."""

from functools import partial

import streamlit as st

from tabnet_core.display.page.current import link_to, load_problem
from tabnet_core.display.page.elements import headline, is_narrow, safe, show_chart
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.summary.digest import NO_CAUSE, Finding, Topic, read_digest
from tabnet_core.runs.run import Run


def show_summary(run: Run) -> None:
    digest = read_digest(run, load_problem(run), narrow=is_narrow())
    headline(digest.answer)
    quality, columns, weakness, decision = (partial(_show_topic, run, *f) for f in digest.findings)
    quality()
    columns()
    for place, show in zip(st.columns(2), (weakness, decision), strict=True):
        with place:
            show()
    with st.container(border=True, gap="xsmall"):
        st.markdown("##### :orange[:material/warning:] Cautions", anchors=False)
        st.markdown(_as_list([*digest.cautions, NO_CAUSE]))
    link_to("export", "Download this as the first page of a report", icon=":material/download:")


def _show_topic(run: Run, topic: Topic, finding: Finding) -> None:
    beside = finding.figure and not topic.is_wide
    with st.container(border=True, gap="xsmall", height="stretch"):
        words, picture = st.columns(2, gap="medium") if beside else (st.container(), st.container())
        with words:
            st.markdown(f"##### {topic.title}", anchors=False)
            st.markdown(f"{safe(' '.join(finding.lines))}\n\n{_as_list(finding.points)}")
            with st.container(horizontal=True, gap="xsmall"):
                for page, title in topic.pages.items():
                    link_to(page, title, icon=":material/arrow_forward:")
        if finding.figure:
            with picture:
                key = f"summary-{next(iter(topic.pages))}"
                show_chart(finding.figure, key=key, alt=topic.title)
                if finding.caption:
                    st.caption(safe(finding.caption))
        unfinished = (job for job in map(run.job, topic.stages) if not job.status.done)
        if job := next(unfinished, None):
            wait_for(job)


def _as_list(texts: list[str]) -> str:
    return "\n".join(f"- {safe(text)}" for text in texts)
