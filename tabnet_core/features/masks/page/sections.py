"""The tabs below the heatmaps. Only the open one is computed."""

import numpy as np
import streamlit as st

from tabnet_core.display.mask_scale import share_text
from tabnet_core.display.page.address import kept
from tabnet_core.display.page.elements import safe, show_answer, show_chart, show_note, show_tabs
from tabnet_core.display.theme import category_colour
from tabnet_core.features.masks import sentences
from tabnet_core.features.masks.charts import summaries
from tabnet_core.features.masks.charts.heatmaps import group_heatmaps
from tabnet_core.features.masks.groups import two_groups
from tabnet_core.features.masks.page.checks import show_faithfulness
from tabnet_core.features.masks.page.filters import choose_rows
from tabnet_core.features.masks.view import MaskView
from tabnet_core.runs.run import Run
from tabnet_core.words import counted


@st.fragment
def show_sections(run: Run, view: MaskView) -> None:
    sections = {
        "Steps × columns": lambda: _show_steps(view),
        "Clusters": lambda: _show_clusters(view),
        "Two groups": lambda: _show_groups(view),
        "Members": lambda: _show_members(view),
        "Faithfulness": lambda: show_faithfulness(run),
    }
    show_tabs("section", sections)


def _show_steps(view: MaskView) -> None:
    show_answer(sentences.steps_answer(view))
    show_chart(summaries.steps_chart(view), key="steps", alt="Each step's mean mask.")
    st.caption(
        f"Mean masks over {counted(len(view), 'row')}. An empty cell is a column that the step "
        "never used. A member's aggregate weights each step by its share of that row's decision."
    )


def _show_clusters(view: MaskView) -> None:
    show_answer(sentences.clusters_answer(view))
    if len(view.clusters.rules) == 1:
        return
    show_chart(summaries.clusters_chart(view), key="clusters", alt="Each cluster's mean mask.")
    cards, found = st.container(horizontal=True), view.clusters.labels[view.rows]
    for label, size in zip(*np.unique_counts(found), strict=True):
        attends, which, results = map(safe, sentences.describe_cluster(view, label))
        with cards.container(border=True, gap="xxsmall", width=440, height="stretch"):
            dot = f':color[■]{{foreground="{category_colour(label)}"}}'
            st.markdown(f"{dot} **Cluster {label + 1}** · {share_text(size / len(view))} of rows")
            st.markdown(attends)
            st.caption(f"{which} {results}")
    st.caption(
        "Clusters and their rules come from the whole model's aggregate masks, over all sampled "
        "rows. To see one alone, filter the rows by Cluster."
    )


def _show_groups(chosen: MaskView) -> None:
    labels, steps = chosen.facets, range(len(chosen.step_shares))
    masks = {"Aggregate": None, **{f"Step {step + 1}": step for step in steps}}
    by, first, second, which = st.columns([3, 4, 4, 2.4], gap="medium")
    binding = kept("compare_by", labels, resets=["group_a", "group_b"])
    label = by.selectbox("Compare by", labels, **binding)
    # A filter on the very thing that is compared would leave one side without rows.
    view = chosen.without(label)
    with first:
        a = choose_rows(view, label, "Group A", "group_a", "first")
    with second:
        b = choose_rows(view, label, "Group B", "group_b", "second")
    step = masks[which.selectbox("Mask", masks, **kept("compared_mask", masks))]
    groups = two_groups(view, a, b)
    one, other = groups.values()
    shared = len(np.intersect1d(one.rows, other.rows))
    if not len(one) or not len(other):
        show_note("One group has no rows. Widen it, or choose something else to compare by.")
        return
    if shared == len(one) == len(other):
        show_note("Both groups hold the same rows. Change one, or compare by something else.")
        return
    by_name = {"group A": one.mask(step), "group B": other.mask(step)}
    show_answer(sentences.groups_answer(view.names, by_name))
    show_chart(summaries.groups_chart(view, by_name), key="means", alt="Both groups' mean masks.")
    show_chart(group_heatmaps(view, groups, step), key="groups", alt="Both groups' masks.")
    notes = [f"The groups hold {len(one):,} and {len(other):,} of the sampled rows."]
    if shared:
        notes.append(f"They have {counted(shared, 'row')} in common, which makes them look alike.")
    if len(view) > len(chosen):
        notes.append(f"The filter on {label} is set aside here, so that both sides have rows.")
    st.caption(safe(" ".join(notes)))


def _show_members(view: MaskView) -> None:
    if view.members == 1:
        show_note("This model is one network. Train with more members to see how far masks vary.")
        return
    show_answer(sentences.members_answer(view))
    left, right = st.columns([5, 3], gap="medium")
    with left:
        show_chart(summaries.members_chart(view), key="members", alt="Each member's mean mask.")
    with right:
        show_chart(summaries.overlap_chart(view), key="overlaps", alt="Each pair's overlap.")
        st.caption(
            "Members start from different random weights. Where they differ, the data leave the "
            "choice open, as between two columns that say the same."
        )
