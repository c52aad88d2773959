"""Masks averaged over rows: by step, by cluster, by group and by member."""

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.labels import fixed_margins
from tabnet_core.display.mask_scale import category_axis, share_cells
from tabnet_core.display.theme import BLUE, GREY, category_colour, faded, height_for, styled
from tabnet_core.features.masks.agreement import overlaps
from tabnet_core.features.masks.view import MaskView

_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "x", "star", "triangle-down")
# Across a table of shares: cells with their figures in them, and steps with a full heading.
_MOST_PRINTED, _MOST_SPELLED_OUT = 7, 4
_LEGEND_ACROSS = 4
_SHARE_AXIS = {"title": "Mean share of attention", "tickformat": ".0%", "rangemode": "tozero"}


def steps_chart(view: MaskView) -> go.Figure:
    brief = view.narrow or len(view.step_shares) > _MOST_SPELLED_OUT
    step_title = "<b>{}</b><br>{:.0%}" if brief else "<b>Step {}</b><br>{:.0%} of the decision"
    means = {
        step_title.format(step + 1, share): view.masks[step].mean(axis=0)
        for step, share in enumerate(view.step_shares)
    }
    if view.members > 1 and not brief:
        own = view.member_aggregates[view.member].mean(axis=0)
        means[f"<b>Aggregate</b><br>member {view.member + 1}"] = own
    whole = "<b>Whole</b><br>model" if brief else "<b>Aggregate</b><br>whole model"
    means[whole] = view.member_aggregates.mean(axis=(0, 1))
    return _mean_masks(view, means, "Step, and its share of the decision" if brief else "")


def clusters_chart(view: MaskView) -> go.Figure:
    labels = view.clusters.labels[view.rows]
    means = {
        f"<b>{label + 1}</b>": view.aggregate[labels == label].mean(axis=0)
        for label in np.unique(labels)
    }
    return _mean_masks(view, means, "Cluster")


def _mean_masks(view: MaskView, means: dict[str, np.ndarray], title: str) -> go.Figure:
    shares = np.column_stack(list(means.values()))[view.columns]
    figure = _share_table(shares, list(means), view.labels, title)
    if view.narrow and len(means) > _MOST_PRINTED:
        figure.data = figure.data[:1]
    return figure


def overlap_chart(view: MaskView) -> go.Figure:
    numbers = [str(member + 1) for member in range(view.members)]
    shares = overlaps(view.member_aggregates)
    figure = _share_table(shares, numbers, [f"Member {n}" for n in numbers], "Overlap with member")
    if view.members <= _MOST_PRINTED:
        return figure
    # The figures would collide, so a scale takes their place. It spans the pairs alone.
    figure.data = figure.data[:1]
    figure.update_traces(
        z=np.where(np.eye(view.members), np.nan, shares),
        zauto=True,
        colorscale=[faded(BLUE, 0.1), faded(BLUE, 1)],
        colorbar={
            "orientation": "h",
            "thickness": 8,
            "y": 0,
            "yanchor": "top",
            "tickformat": ".0%",
        },
        showscale=True,
        hoverongaps=False,
    )
    return figure.update_layout(
        height=92 + 16 * view.members, margin_b=48, xaxis_dtick=1 + view.members // 9
    )


def _share_table(shares: np.ndarray, across: list[str], down: list[str], title: str) -> go.Figure:
    top = 8 + 18 * (1 + ("<br>" in across[0]) + bool(title))
    heading = {"side": "top", "title": {"text": title, "standoff": 4, "font": {"size": 12}}}
    return styled(
        go.Figure(share_cells(shares, across, down)),
        height=height_for(len(down)),
        margin=fixed_margins(down, top=top),
        xaxis=category_axis(len(across)) | heading,
        yaxis=category_axis(len(down), down=True),
    )


def members_chart(view: MaskView) -> go.Figure:
    return groups_chart(view, {f"member {i}": m for i, m in enumerate(view.member_aggregates, 1)})


def groups_chart(view: MaskView, groups: dict[str, np.ndarray]) -> go.Figure:
    """A dot for the mean of each group's masks, on a bar that spans them."""
    labels = view.labels
    shares = np.array([masks.mean(axis=0)[view.columns] for masks in groups.values()])
    are_few = len(groups) <= len(_SYMBOLS)  # more could not be told apart in a legend
    span = go.Bar(
        y=labels,
        base=shares.min(axis=0),
        x=np.ptp(shares, axis=0),
        orientation="h",
        width=0.2,
        marker_color=faded(GREY, 0.35),
        hoverinfo="skip",
        showlegend=False,
    )
    markers = [
        go.Scatter(
            x=shares[place],
            y=labels,
            name=name[0].upper() + name[1:],
            mode="markers",
            marker={"color": category_colour(place), "size": 9, "symbol": _SYMBOLS[place]}
            if are_few
            else {"color": faded(BLUE, 0.5), "size": 7},
            showlegend=are_few,
            cliponaxis=False,
            hovertemplate="%{y}: %{x:.1%}",
        )
        for place, name in enumerate(groups)
    ]
    names = category_axis(len(labels), down=True) | {"showgrid": True}
    legend_lines = -(-len(groups) // (2 if view.narrow else _LEGEND_ACROSS)) if are_few else 0
    height = height_for(len(labels), around=80 + 24 * legend_lines)
    return styled(go.Figure([span, *markers]), height=height, xaxis=_SHARE_AXIS, yaxis=names)
