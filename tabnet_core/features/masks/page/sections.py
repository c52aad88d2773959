"""The tabs below the heatmaps. Only the open one is computed."""

import numpy as np
import streamlit as st

from tabnet_core.display.page.figures import show_chart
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
from tabnet_core.features.masks.page.checks import show_faithfulness
from tabnet_core.features.masks.page.filters import choose_rows, facet_labels
from tabnet_core.features.masks.view import MaskView
from tabnet_core.runs.run import Run


@st.fragment
def show_sections(run: Run, view: MaskView, columns: np.ndarray) -> None:
    sections = {
        "Steps × columns": _show_steps,
        "Clusters": _show_clusters,
        "Two groups": _show_groups,
        "Members": _show_members,
        "Faithfulness": show_faithfulness,
    }
    tabs = st.tabs(list(sections), key="section", bind="query-params")
    for tab, show in zip(tabs, sections.values(), strict=True):
        if tab.open:
            with tab:
                show(run, view, columns)


def _answer(sentence: str) -> None:
    st.markdown(f"**{safe(sentence)}**")


def _show_steps(run: Run, view: MaskView, columns: np.ndarray) -> None:
    _answer(sentences.steps_answer(view))
    show_chart(steps_chart(view, columns), key="steps", alt="Each step's mean mask.")
    st.caption(
        f"Mean masks over {len(view):,} rows. An empty cell is a column that the step never used. "
        "A member's aggregate weights each step by its share of that row's decision."
    )


def _show_clusters(run: Run, view: MaskView, columns: np.ndarray) -> None:
    _answer(sentences.clusters_answer(view))
    if len(view.clusters.rules) == 1:
        return
    words, chart = st.columns([4, 5], gap="medium")
    found = np.unique(view.clusters.labels[view.rows], return_counts=True)
    for label, size in zip(*found, strict=True):
        attends, which, results = map(safe, sentences.describe_cluster(view, label))
        with words.container(border=True, gap="xxsmall"):
            dot = f':color[■]{{foreground="{category_colour(label)}"}}'
            st.markdown(f"{dot} **Cluster {label + 1}** · {size / len(view):.0%} of rows")
            st.markdown(attends)
            st.caption(f"{which} {results}")
    with chart:
        show_chart(clusters_chart(view, columns), key="clusters", alt="Each cluster's mean mask.")
        st.caption(
            "Clusters and their rules come from the whole model's aggregate masks, over all "
            "sampled rows. To see one alone, filter the rows by Cluster."
        )


def _show_groups(run: Run, view: MaskView, columns: np.ndarray) -> None:
    masks = ["Aggregate", *(f"Step {step + 1}" for step in range(len(view.step_shares)))]
    by, first, second, which = st.columns([3, 4, 4, 2.4], gap="medium")
    label = by.selectbox("Compare by", facet_labels(view), key="compare_by")
    with first:
        a = choose_rows(view, label, "Group A", f"group-{run.id}", "first")
    with second:
        b = choose_rows(view, label, "Group B", f"group-{run.id}", "second")
    place = masks.index(which.selectbox("Mask", masks, key="compared_mask"))
    groups = {
        f"{name}: {condition or 'all rows'}": view.where([condition] if condition else [])
        for name, condition in (("A", a), ("B", b))
    }
    if not all(map(len, groups.values())):
        show_note(
            "One of the groups has no rows. Widen it, or choose something else to compare by."
        )
        return
    step = place - 1 if place else None
    means = [group.mask(step).mean(axis=0) for group in groups.values()]
    _answer(sentences.groups_answer(view.names, *means))
    show_chart(group_heatmaps(groups, columns, step), key="groups", alt="Both groups' masks.")
    show_chart(groups_chart(view, means, columns), key="means", alt="Both groups' mean masks.")
    sizes = " and ".join(f"{len(group):,}" for group in groups.values())
    st.caption(f"The groups hold {sizes} of the sampled rows; the dots are means over all of them.")


def _show_members(run: Run, view: MaskView, columns: np.ndarray) -> None:
    if view.members == 1:
        show_note("This model is one network. Train with more members to see how far masks vary.")
        return
    _answer(sentences.members_answer(view))
    left, right = st.columns([5, 3], gap="medium")
    with left:
        show_chart(members_chart(view, columns), key="members", alt="Each member's mean mask.")
    with right:
        show_chart(overlap_chart(view), key="overlaps", alt="The overlap of each pair of members.")
        st.caption(
            "Members learn from the same rows but start from different random weights. Where they "
            "differ, the data leave the choice open, as between two columns that say the same."
        )
