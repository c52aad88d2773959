"""The Rankings page from top to bottom: the answer, the table, then a tab for each question."""

import streamlit as st

from tabnet_core.display.page.text import headline, show_warning
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.features.rankings.page.agreement import show_agreement
from tabnet_core.features.rankings.page.direction import show_direction
from tabnet_core.features.rankings.page.downloads import show_downloads
from tabnet_core.features.rankings.page.evidence import show_methods, show_scores, show_stability
from tabnet_core.features.rankings.page.retraining import show_retraining
from tabnet_core.features.rankings.page.san import show_san
from tabnet_core.features.rankings.registry import all_methods
from tabnet_core.features.rankings.sentences import answer, basis, cautions
from tabnet_core.features.rankings.stages import FIRST_PASS, repeat_rankings
from tabnet_core.runs.run import Run

_TABS = {
    "Stability": show_stability,
    "Raw scores": show_scores,
    "Agreement": show_agreement,
    "Retraining": show_retraining,
    "Direction": show_direction,
    "SAN": show_san,
    "Methods": show_methods,
    "Downloads": show_downloads,
}


def follow_stages(run: Run) -> None:
    """Show how the unfinished stages stand. The page runs again with each new result."""
    first_pass_done = [wait_for(run.job(stage), partial=True) for stage in FIRST_PASS]
    if all(first_pass_done):
        wait_for(run.job(repeat_rankings), partial=True)


def show_answer(findings: Findings) -> None:
    headline(answer(findings), basis(findings))
    for caution in cautions(findings):
        show_warning(caution)
    for key, reason in findings.first.skipped.items():
        method = all_methods().get(key)
        if method and method.applies_to(findings.problem):
            show_warning(f"{method.label} gave no ranking. {reason}")


def show_tabs(run: Run, findings: Findings) -> None:
    tabs = st.tabs(list(_TABS), key="view", bind="query-params")
    for tab, show in zip(tabs, _TABS.values(), strict=True):
        if tab.open:
            with tab:
                show(run, findings)
