"""What the Masks and One row pages share."""

import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.loading import load_table
from tabnet_core.display.page.text import safe, show_warning
from tabnet_core.features.masks.stages import read_masks
from tabnet_core.features.masks.unseen import unseen_columns, unseen_note
from tabnet_core.features.masks.view import MaskView
from tabnet_core.features.train import training_headline, training_summary
from tabnet_core.runs.run import Run

_ENSEMBLE = "Ensemble"
_MOST_NAMED_IN_A_NOTE = 3


def load_masks(run: Run) -> MaskView:
    return read_masks(run, load_table(run))


def choose_member(view: MaskView) -> int | None:
    """A member's position, or None for the ensemble."""
    if view.members == 1:
        return None
    options = [_ENSEMBLE, *(f"Member {member + 1}" for member in range(view.members))]
    chosen = st.selectbox(
        "Network",
        options,
        **kept("member", options),
        width=140,
        help=f"The model averages {view.members} networks, its members. Step 2 of one has nothing "
        "to do with step 2 of another, so steps always come from one member. **Ensemble** takes "
        f"them from member {view.facts.member + 1}, whose masks are closest to the average.",
    )
    return None if chosen == _ENSEMBLE else options.index(chosen) - 1


def warn_if_untrained(run: Run) -> None:
    summary = training_summary(run)
    if not summary.check.beats_baseline:
        show_warning(
            f"{training_headline(summary, run.spec)} Its masks may show nothing but noise."
        )


def show_unseen_columns(run: Run, view: MaskView) -> None:
    unseen = unseen_columns(run, view.facts)
    if not unseen:
        return
    row = st.container(horizontal=True, vertical_alignment="center")
    row.caption(safe(unseen_note(unseen, _MOST_NAMED_IN_A_NOTE)))
    if max(map(len, unseen.values())) > _MOST_NAMED_IN_A_NOTE:
        with row.popover("List them", type="tertiary"):
            for reason, names in unseen.items():
                st.markdown(f"**{reason.capitalize()}**")
                st.text(", ".join(names))
