"""Whether the masks deserve trust: did the model learn, and do they point at what it uses?"""

import streamlit as st

from tabnet_core.display.page.elements import safe, show_answer, show_chart, show_warning
from tabnet_core.display.page.waiting import on_request, wait_for
from tabnet_core.features.masks import verdicts
from tabnet_core.features.masks.charts.faithfulness import faithfulness_chart
from tabnet_core.features.masks.page.common import warn_if_untrained
from tabnet_core.features.masks.stages import check_faithfulness, faithfulness_job
from tabnet_core.features.train import training_summary
from tabnet_core.measures.baseline import score_text
from tabnet_core.runs.run import Run

_PASSED, _LIMITED = ":green[:material/check_circle:]", ":orange[:material/info:]"


def show_checks(run: Run) -> None:
    """A check that passes takes a few words; one that fails takes a warning."""
    job, check = faithfulness_job(run), training_summary(run).check
    notes = []
    warn_if_untrained(run)
    if check.beats_baseline:
        notes.append(f"{_PASSED} **Beats the baseline:** {safe(score_text(check))}.")
    if wait_for(job) and (result := job.result).has_choice:
        verdict = verdicts.against_random(result)
        if result.beats_random:
            label = "Faithful" if result.nears_shap else "Partly faithful"
            notes.append(f"{_PASSED} **{label}:** {safe(verdict[0].lower() + verdict[1:])}")
        else:
            show_warning(f"{verdict} Trust SHAP over these masks; see Faithfulness below.")
        if result.has_controls:
            icon = _PASSED if result.tells_rows_apart else _LIMITED
            notes.append(f"{icon} {safe(verdicts.against_controls(result))}")
    with st.container(horizontal=True, gap="xxsmall"):
        for note in notes:
            st.caption(f"{note} &emsp;", width="content")


def show_faithfulness(run: Run) -> None:
    job, is_classification = faithfulness_job(run), run.spec.task == "classification"
    if not job.status.done:
        st.caption("This check has not finished. The top of the page says how it stands.")
        return
    result = job.result
    show_answer(verdicts.both(result))
    if not result.has_choice:
        return
    if not result.has_controls:
        on_request(run.job(check_faithfulness, again=True), "Check again, with the controls")
    figures = verdicts.random_figures, verdicts.control_figures
    st.markdown(safe(" ".join(tell(result, is_classification) for tell in figures)))
    alt = "How far the prediction moves as more columns are replaced, for each way to choose."
    show_chart(faithfulness_chart(result, is_classification), key="faithfulness", alt=alt)
    apart = (
        " Masks that tell rows apart stay above another row's mask and one ranking as far as the "
        "upright line, which marks how many columns a typical row uses."
    )
    st.caption(
        f"In each of {result.moves.shape[2]:,} test rows, the chosen columns take their values "
        "from random training rows. With faithful masks the most attended columns come close "
        f"to SHAP's choice.{apart if result.has_controls else ''} Bars are 95% intervals. The "
        "check is of the whole model: filters and the choice of member do not change it."
    )
