"""The Rankings page from top to bottom: the answer, the table, then details on request."""

import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.current import load_problem
from tabnet_core.display.page.elements import headline, safe, show_warning
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.rankings import stages
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.features.rankings.needed.sentences import needed_basis
from tabnet_core.features.rankings.page import evidence
from tabnet_core.features.rankings.page.agreement import show_agreement
from tabnet_core.features.rankings.page.direction import show_direction
from tabnet_core.features.rankings.page.downloads import show_downloads
from tabnet_core.features.rankings.page.san import show_san
from tabnet_core.features.rankings.page.table import show_table
from tabnet_core.features.rankings.registry import all_methods
from tabnet_core.features.rankings.sentences import answer, basis, cautions, lead
from tabnet_core.runs.job import Job
from tabnet_core.runs.run import Run

_DETAILS = {
    "Groups": evidence.show_group_table,
    "Stability": evidence.show_stability,
    "Raw scores": evidence.show_scores,
    "Agreement": show_agreement,
    "Retraining": evidence.show_retraining,
    "Direction": show_direction,
    "SAN": show_san,
    "Methods": evidence.show_methods,
    "Downloads": show_downloads,
}


def follow_stages(run: Run) -> Findings | None:
    """Show how the unfinished stages stand, and give the findings so far."""
    first_pass: list[Job] = [run.job(stage) for stage in stages.FIRST_PASS]
    needed, repeats = stages.needed_job(run), run.job(stages.repeat_rankings)
    done = [wait_for(job, partial=True) for job in first_pass]
    if done[0]:
        wait_for(needed)
    if all(done):
        wait_for(repeats, partial=True)
    # Read after the waiting has begun, so that a result saved in between runs the page again.
    statuses = [job.status for job in (*first_pass, needed, repeats, run.job(stages.find_needed))]
    return _findings(f"{run.folder} {[(s.requested, s.revision) for s in statuses]}", run)


@st.cache_resource(max_entries=24, ttl="30m", show_spinner=False)
def _findings(stamp: str, _run: Run) -> Findings | None:
    return stages.read_findings(_run, load_problem(_run))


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
