"""What the Masks and One row pages share."""

import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.elements import show_warning
from tabnet_core.features.masks.stages import collect_masks
from tabnet_core.features.masks.unseen import CLOSED, TWIN_NOTE, unseen_columns
from tabnet_core.features.train import training_headline, training_summary
from tabnet_core.runs.run import Run
from tabnet_core.words import counted

_ENSEMBLE = "Ensemble"


def choose_member(run: Run) -> int | None:
    """A member's position, or None for the ensemble."""
    masks = run.job(collect_masks).result
    if (members := len(masks.sample.masks)) == 1:
        return None
    options = [_ENSEMBLE, *(f"Member {member + 1}" for member in range(members))]
    chosen = st.selectbox(
        "Network",
        options,
        **kept("member", options),
        width=140,
        help=f"The model averages {members} networks, its members. Step 2 of one has nothing "
        "to do with step 2 of another, so steps always come from one member. **Ensemble** takes "
        f"them from member {masks.facts.member + 1}, whose masks are closest to the average.",
    )
    return None if chosen == _ENSEMBLE else options.index(chosen) - 1


def warn_if_untrained(run: Run) -> None:
    summary = training_summary(run)
    if not summary.check.beats_baseline:
        verdict = training_headline(summary, run.spec)
        show_warning(f"{verdict} Its masks may show nothing but noise.")


def show_unseen_columns(run: Run) -> None:
    unseen = unseen_columns(run)
    if count := sum(map(len, unseen.values())):
        with st.expander(f"{counted(count, 'column')} with no attention and no influence"):
            for reason, names in unseen.items():
                st.markdown(f"**{reason.capitalize()}.** {TWIN_NOTE if reason == CLOSED else ''}")
                st.text(", ".join(names))
