"""The tabs below the heatmaps. Only the open one is computed."""

import numpy as np
import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.figures import show_chart
from tabnet_core.display.page.screen import is_narrow
from tabnet_core.display.page.sections import show_answer, show_tabs
from tabnet_core.display.page.text import safe, show_note
from tabnet_core.display.theme import category_colour
from tabnet_core.features.masks import sentences
from tabnet_core.features.masks.charts.heatmaps import group_heatmaps
from tabnet_core.features.masks.charts.summaries import (
    clusters_chart,
    groups_chart,
    members_chart,
    overlap_chart,
    steps_chart,
)
from tabnet_core.features.masks.groups import two_groups
from tabnet_core.features.masks.page.checks import show_faithfulness
from tabnet_core.features.masks.page.explorer import Selection
from tabnet_core.features.masks.page.filters import choose_rows
from tabnet_core.words import counted


@st.fragment
def show_sections(chosen: Selection) -> None:
    sections = {
        "Steps × columns": lambda: _show_steps(chosen),
        "Clusters": lambda: _show_clusters(chosen),
        "Two groups": lambda: _show_groups(chosen),
        "Members": lambda: _show_members(chosen),
        "Faithfulness": lambda: show_faithfulness(chosen.run),
    }
    show_tabs("section", sections)


def _show_steps(chosen: Selection) -> None:
    view = chosen.view
    show_answer(sentences.steps_answer(view))
    chart = steps_chart(view, chosen.columns, is_narrow())
    show_chart(chart, key="steps", alt="Each step's mean mask.")
    st.caption(
        f"Mean masks over {counted(len(view), 'row')}. An empty cell is a column that the step "
        "never used. A member's aggregate weights each step by its share of that row's decision."
    )


def _show_clusters(chosen: Selection) -> None:
    view = chosen.view
    show_answer(sentences.clusters_answer(view))
    if len(view.clusters.rules) == 1:
        return
    words, picture = st.columns([4, 5], gap="medium")
    found = np.unique(view.clusters.labels[view.rows], return_counts=True)
    for label, size in zip(*found, strict=True):
        attends, which, results = map(safe, sentences.describe_cluster(view, label))
        with words.container(border=True, gap="xxsmall"):
            dot = f':color[■]{{foreground="{category_colour(label)}"}}'
            st.markdown(f"{dot} **Cluster {label + 1}** · {size / len(view):.0%} of rows")
            st.markdown(attends)
            st.caption(f"{which} {results}")
    with picture:
        chart = clusters_chart(view, chosen.columns, is_narrow())
        show_chart(chart, key="clusters", alt="Each cluster's mean mask.")
        st.caption(
            "Clusters and their rules come from the whole model's aggregate masks, over all "
            "sampled rows. To see one alone, filter the rows by Cluster."
        )


def _show_groups(chosen: Selection) -> None:
    labels, steps = chosen.view.facets, range(len(chosen.view.step_shares))
    masks = {"Aggregate": None, **{f"Step {step + 1}": step for step in steps}}
    by, first, second, which = st.columns([3, 4, 4, 2.4], gap="medium")
    binding = kept("compare_by", labels, resets=["group_a", "group_b"])
    label = by.selectbox("Compare by", labels, **binding)
    # A filter on the very thing that is compared would leave one side without rows.
    view = chosen.view.without(label)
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
    dots = dict(zip(("Group A", "Group B"), by_name.values(), strict=True))
    chart = groups_chart(view, dots, chosen.columns, is_narrow())
    show_chart(chart, key="means", alt="Both groups' mean masks.")
    chart = group_heatmaps(groups, chosen.columns, step, chosen.rows, is_narrow())
    show_chart(chart, key="groups", alt="Both groups' masks.")
    notes = [f"The groups hold {len(one):,} and {len(other):,} of the sampled rows."]
    if shared:
        notes.append(f"They have {counted(shared, 'row')} in common, which makes them look alike.")
    if len(view) > len(chosen.view):
        notes.append(f"The filter on {label} is set aside here, so that both sides have rows.")
    st.caption(safe(" ".join(notes)))


def _show_members(chosen: Selection) -> None:
    view = chosen.view
    if view.members == 1:
        show_note("This model is one network. Train with more members to see how far masks vary.")
        return
    show_answer(sentences.members_answer(view))
    left, right = st.columns([5, 3], gap="medium")
    with left:
        chart = members_chart(view, chosen.columns, is_narrow())
        show_chart(chart, key="members", alt="Each member's mean mask.")
    with right:
        show_chart(overlap_chart(view), key="overlaps", alt="The overlap of each pair of members.")
        st.caption(
            "Members start from different random weights. Where they differ, the data leave the "
            "choice open, as between two columns that say the same."
        )
