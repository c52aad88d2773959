"""The Rankings page from top to bottom: the answer, the table, then details on request."""

import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.text import headline, safe, show_warning
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.features.rankings.needed.sentences import needed_basis
from tabnet_core.features.rankings.page.agreement import show_agreement
from tabnet_core.features.rankings.page.direction import show_direction
from tabnet_core.features.rankings.page.downloads import show_downloads
from tabnet_core.features.rankings.page.evidence import (
    show_group_table,
    show_methods,
    show_scores,
    show_stability,
)
from tabnet_core.features.rankings.page.retraining import show_retraining
from tabnet_core.features.rankings.page.san import show_san
from tabnet_core.features.rankings.page.table import show_table
from tabnet_core.features.rankings.registry import all_methods
from tabnet_core.features.rankings.sentences import answer, basis, cautions, lead
from tabnet_core.features.rankings.stages import FIRST_PASS, needed_job, repeat_rankings
from tabnet_core.runs.run import Run

_DETAILS = {
    "Groups": show_group_table,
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
    if first_pass_done[0]:
        wait_for(needed_job(run))
    if all(first_pass_done):
        wait_for(run.job(repeat_rankings), partial=True)


def show_answer(findings: Findings) -> None:
    headline(lead(findings), needed_basis(findings.needs) if findings.needs else basis(findings))
    for caution in cautions(findings):
        show_warning(caution)
    for key, reason in findings.first.skipped.items():
        method = all_methods().get(key)
        if method and method.applies_to(findings.problem):
            show_warning(f"{method.label} gave no ranking. {reason}")


def show_ranks(findings: Findings) -> None:
    st.subheader("Ranks by method", anchor=False)
    if findings.needs:
        st.caption(safe(f"{answer(findings)} {basis(findings)}"))
    show_table(findings)


def show_details(run: Run, findings: Findings) -> None:
    st.subheader("More detail", anchor=False)
    options = kept("view", _DETAILS, None)
    if view := st.pills("More detail", list(_DETAILS), label_visibility="collapsed", **options):
        _DETAILS[view](run, findings)
