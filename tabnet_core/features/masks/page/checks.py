"""Whether the masks deserve trust: did the model learn, and do they point at what it uses?"""

import numpy as np
import streamlit as st

from tabnet_core.display.page.figures import show_chart
from tabnet_core.display.page.text import safe, show_warning
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.masks.charts.faithfulness import faithfulness_chart
from tabnet_core.features.masks.page.common import warn_if_untrained
from tabnet_core.features.masks.sentences import faithfulness_answer, faithfulness_verdict
from tabnet_core.features.masks.stages import check_faithfulness
from tabnet_core.features.masks.view import MaskView
from tabnet_core.features.train import training_summary
from tabnet_core.measures.baseline import score_text
from tabnet_core.runs.run import Run

_PASSED = ":green[:material/check_circle:]"


def show_checks(run: Run) -> None:
    """A check that passes takes a few words; one that fails takes a warning."""
    job, check = run.job(check_faithfulness), training_summary(run).check
    passed = []
    warn_if_untrained(run)
    if check.beats_baseline:
        passed.append(f"**Beats the baseline:** {safe(score_text(check))}.")
    if wait_for(job) and (result := job.result).has_choice:
        verdict = faithfulness_verdict(result)
        if result.gain_over_random.side > 0:
            label = "Faithful" if result.nears_shap else "Partly faithful"
            passed.append(f"**{label}:** {safe(verdict[0].lower() + verdict[1:])}")
        else:
            show_warning(f"{verdict} Trust SHAP over these masks; see Faithfulness below.")
    if passed:
        st.caption(" &emsp; ".join(f"{_PASSED} {text}" for text in passed))


def show_faithfulness(run: Run, view: MaskView, columns: np.ndarray) -> None:
    if not run.job(check_faithfulness).status.done:
        st.caption("This check has not finished. The top of the page says how it stands.")
        return
    result, is_classification = run.job(check_faithfulness).result, bool(view.facts.classes)
    if not result.has_choice:
        st.markdown(safe(faithfulness_verdict(result)))
        return
    st.markdown(f"**{safe(faithfulness_answer(result, is_classification))}**")
    show_chart(
        faithfulness_chart(result, is_classification),
        key="faithfulness",
        alt="How far the prediction moves as more columns are replaced, for four ways to choose.",
    )
    st.caption(
        f"In each of {result.moves.shape[2]:,} test rows, the chosen columns take their values "
        "from random training rows. With faithful masks the most attended columns come close "
        "to SHAP's choice, and the least attended stay flat. Bars are 95% intervals. The check "
        "is of the whole model: filters and the choice of member do not change it."
    )
