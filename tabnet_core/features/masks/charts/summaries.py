"""Masks averaged over rows: by step, by cluster, by group and by member."""

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.labels import axis_labels
from tabnet_core.display.margins import fixed_margins
from tabnet_core.display.mask_scale import category_axis, share_cells
from tabnet_core.display.theme import (
    BLUE,
    GREY,
    OLIVE,
    VIOLET,
    category_colour,
    faded,
    height_for,
    styled,
)
from tabnet_core.features.masks.agreement import overlaps
from tabnet_core.features.masks.view import MaskView

_SHAPES = ("circle", "square", "diamond", "triangle-up", "cross", "x", "star", "triangle-down")
_SYMBOLS = (*_SHAPES, *(f"{shape}-open" for shape in _SHAPES))
_MOST_LABELLED_MEMBERS = 8
_LEGEND_ACROSS = 4
_SHARE_AXIS = {"title": "Mean share of attention", "tickformat": ".0%", "rangemode": "tozero"}


def steps_chart(view: MaskView, columns: np.ndarray) -> go.Figure:
    means = {
        f"<b>Step {step + 1}</b><br>{share:.0%} of the decision": view.masks[step].mean(axis=0)
        for step, share in enumerate(view.step_shares)
    }
    if view.members > 1:
        own = view.member_aggregates[view.member].mean(axis=0)
        means[f"<b>Aggregate</b><br>member {view.member + 1}"] = own
    means["<b>Aggregate</b><br>whole model"] = view.member_aggregates.mean(axis=(0, 1))
    return _mean_masks(view, means, columns)


def clusters_chart(view: MaskView, columns: np.ndarray) -> go.Figure:
    labels = view.clusters.labels[view.rows]
    means = {
        f"<b>Cluster {label + 1}</b>": view.aggregate[labels == label].mean(axis=0)
        for label in np.unique(labels)
    }
    return _mean_masks(view, means, columns)


def _mean_masks(view: MaskView, means: dict[str, np.ndarray], columns: np.ndarray) -> go.Figure:
    shares = np.column_stack(list(means.values()))[columns]
    return _share_table(shares, list(means), _labels(view, columns), height_for(len(columns)))


def overlap_chart(view: MaskView) -> go.Figure:
    members = [f"Member {member + 1}" for member in range(view.members)]
    numbers = [str(member + 1) for member in range(view.members)]
    shares = overlaps(view.member_aggregates)
    has_figures = view.members <= _MOST_LABELLED_MEMBERS
    height = height_for(len(members), per_row=36 if has_figures else 20)
    figure = _share_table(shares, numbers, members, height)
    if not has_figures:
        _by_colour_alone(figure, shares)
    return figure.update_layout(xaxis_title={"text": "Overlap with member", "standoff": 6})


def _by_colour_alone(figure: go.Figure, shares: np.ndarray) -> None:
    """Where the figures would collide. The scale spans the pairs, without the diagonal's 100%."""
    pairs = np.where(np.eye(len(shares)), np.nan, shares)
    bar = {"orientation": "h", "thickness": 8, "y": 0, "yanchor": "top", "tickformat": ".0%"}
    figure.data = figure.data[:1]
    figure.update_traces(
        z=pairs,
        zmin=np.floor(10 * np.nanmin(pairs)) / 10,
        zmax=np.ceil(10 * np.nanmax(pairs)) / 10,
        colorscale=[faded(BLUE, 0.1), faded(BLUE, 1)],
        colorbar=bar,
        showscale=True,
        hoverongaps=False,
    )
    figure.update_layout(margin_b=48)


def _share_table(shares: np.ndarray, across: list[str], down: list[str], height: int) -> go.Figure:
    return styled(
        go.Figure(share_cells(shares, across, down)),
        height=height,
        margin=fixed_margins(down, top=44),
        xaxis=category_axis(len(across)) | {"side": "top"},
        yaxis=category_axis(len(down), down=True),
    )


def groups_chart(view: MaskView, means: list[np.ndarray], columns: np.ndarray) -> go.Figure:
    """`means` are the mean masks of groups A and B."""
    dots = {"Group A": (means[0], VIOLET), "Group B": (means[1], OLIVE)}
    return _dots(view, dots, columns)


def members_chart(view: MaskView, columns: np.ndarray) -> go.Figure:
    dots = {
        f"Member {member + 1}": (mean, category_colour(member))
        for member, mean in enumerate(view.member_aggregates.mean(axis=1))
    }
    return _dots(view, dots, columns)


def _dots(
    view: MaskView, dots: dict[str, tuple[np.ndarray, str]], columns: np.ndarray
) -> go.Figure:
    """A dot for each mean mask, on a bar that spans them: a long bar is a disagreement."""
    labels = _labels(view, columns)
    shares = np.array([mean[columns] for mean, _ in dots.values()])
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
            name=name,
            mode="markers",
            marker={"color": colour, "size": 9, "symbol": _SYMBOLS[place % len(_SYMBOLS)]},
            cliponaxis=False,
            hovertemplate="%{y}: %{x:.1%}",
        )
        for place, (name, (_, colour)) in enumerate(dots.items())
    ]
    figure = go.Figure([span, *markers])
    names = category_axis(len(labels), down=True) | {"showgrid": True}
    legend_lines = -(-len(dots) // _LEGEND_ACROSS)
    height = height_for(len(labels), around=80 + 24 * legend_lines)
    return styled(figure, height=height, xaxis=_SHARE_AXIS, yaxis=names)


def _labels(view: MaskView, columns: np.ndarray) -> list[str]:
    return axis_labels([view.names[column] for column in columns], 26)
