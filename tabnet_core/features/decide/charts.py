"""Gains, lift and cost against the share of rows acted on; and rows against their ranges."""

import numpy as np
import plotly.graph_objects as go

from tabnet_core.data.design import sample_rows
from tabnet_core.data.intervals import COVERAGE
from tabnet_core.display.labels import plain, shorten
from tabnet_core.display.theme import BLUE, GREY, ORANGE, faded, styled
from tabnet_core.features.decide.rules import (
    PER_ROWS,
    TEST,
    Far,
    Outcome,
    Scores,
    running_counts,
)

_HEIGHT, _POINTS, _MOST_DOTS, _FEWEST_FOR_LIFT = 310, 300, 1500, 10
_GUIDE = {"mode": "lines", "line": {"color": GREY, "dash": "dot"}, "hoverinfo": "skip"}
_LOGARITHMIC = {"type": "log", "dtick": "D2", "minorloglabels": "complete"}


def gains_chart(outcome: Outcome) -> go.Figure:
    acted, found = _curve(outcome)
    figure = _over_share(outcome, acted, found / max(outcome.members, 1), "reaches %{y:.1%}")
    figure.add_scatter(x=[0, 1], y=[0, 1], name="At random", **_GUIDE)
    title = f"Share of {plain(shorten(outcome.label, 16))} reached"
    return figure.update_yaxes(title=title, tickformat=".0%", range=[-0.02, 1.03])


def lift_chart(outcome: Outcome) -> go.Figure:
    acted, found = _curve(outcome)
    # The lift of the first few rows is noise, and would set the scale.
    steady = acted >= max(1, min(_FEWEST_FOR_LIFT, outcome.acted))
    lift = found[steady] / acted[steady] * outcome.rows / max(outcome.members, 1)
    figure = _over_share(outcome, acted[steady], lift, "is right %{y:.2f} times as often")
    figure.add_scatter(x=[0, 1], y=[1, 1], name="At random", **_GUIDE)
    return figure.update_yaxes(title="Lift", ticksuffix="×", rangemode="tozero")


def cost_chart(outcome: Outcome) -> go.Figure:
    """Of a threshold that came from costs. The curve runs from acting on none to acting on all."""
    acted, found = _curve(outcome)
    costs, name = outcome.cost(acted, found), f"Acting on {outcome.simplest}"
    figure = _over_share(outcome, acted, costs, "costs %{y:,.3r}")
    figure.add_scatter(x=[0, 1], y=[min(costs[[0, -1]])] * 2, name=name, **_GUIDE)
    title = f"Cost of {PER_ROWS:,} rows"
    return figure.update_yaxes(title=title, rangemode="tozero", separatethousands=True)


def _curve(outcome: Outcome) -> tuple[np.ndarray, np.ndarray]:
    """The test rows acted on and found, at the threshold and at evenly spaced others."""
    _, acted, found = running_counts(*outcome.scores.against_rest(TEST, outcome.threshold.sought))
    wanted = np.r_[np.linspace(0, outcome.rows, _POINTS), outcome.acted]
    cuts = np.unique(np.searchsorted(acted, wanted))
    return acted[cuts], found[cuts]


def _over_share(outcome: Outcome, acted: np.ndarray, values: np.ndarray, hover: str) -> go.Figure:
    shares, at = acted / outcome.rows, acted == outcome.acted
    line = go.Scatter(x=shares, y=values, name="TabNet", mode="lines", line_color=BLUE)
    mark = go.Scatter(x=shares[at], y=values[at], name="Threshold", mode="markers")
    mark.update(marker={"color": ORANGE, "size": 12}, cliponaxis=False)
    is_chosen = outcome.threshold.budget or outcome.threshold.costs
    figure = go.Figure([line, mark] if is_chosen else [line])
    figure.update_traces(hovertemplate=f"Acting on %{{x:.1%}} {hover}<extra></extra>")
    axis = {"title": "Test rows acted on, likeliest first", "tickformat": ".0%"}
    return styled(figure, height=_HEIGHT, xaxis={**axis, "range": [-0.02, 1.02]})


def unusual_chart(scores: Scores, far: Far, scope: str | None) -> go.Figure:
    """Rows with a dot each: the furthest of those found, over a sample of the others."""
    found, predicted = scores.pick(far, scope), scores.outputs[:, 0]
    others = np.setdiff1d(scores.among(scope), found)
    groups = {
        "Other rows": (sample_rows(others, _MOST_DOTS, 0), faded(GREY, 0.45), 5),
        "On the list": (found[:_MOST_DOTS], ORANGE, 7),
    }
    figure = go.Figure()
    for name, (rows, colour, size) in groups.items():
        figure.add_scatter(
            x=predicted[rows],
            y=scores.y[rows],
            customdata=scores.rows[rows],
            name=name,
            mode="markers",
            marker={"color": colour, "size": size},
            hovertemplate="Row %{customdata}: %{y:,.4r}, predicted %{x:,.4r}<extra></extra>",
        )
    drawn = np.concatenate([rows for rows, _, _ in groups.values()])
    ends = [predicted[drawn].min(), predicted[drawn].max()]
    figure.add_scatter(x=ends, y=ends, name="As predicted", **_GUIDE)
    # Prices and counts crowd into one corner of even axes.
    least, middle, most = np.quantile(np.r_[scores.y[drawn], predicted[drawn]], [0, 0.5, 1])
    is_skewed = least > 0 and most > 8 * middle
    axis = _LOGARITHMIC | {"tickformat": "~s" if least >= 1 else "~g"} if is_skewed else {}
    target = plain(shorten(scores.target, 24))
    return styled(
        figure,
        height=_HEIGHT + 30,
        xaxis={"title": f"Predicted {target}", **axis},
        yaxis={"title": f"Actual {target}", **axis},
    )


def distance_chart(scores: Scores, far: Far) -> go.Figure:
    """The test rows in bins, so that no single row shows. The end bins hold all beyond them."""
    edges = np.arange(-4, 4.01, 0.25)
    counts, _ = np.histogram(scores.distances[scores.parts == TEST].clip(-3.9, 3.9), edges)
    middles = edges[:-1] + 0.125
    is_far, figure = far.selects(middles), go.Figure()
    for name, bins, colour in (("Other rows", ~is_far, GREY), ("On the list", is_far, ORANGE)):
        figure.add_bar(x=middles[bins], y=counts[bins], name=name, marker_color=colour, width=0.23)
    figure.add_vrect(-1, 1, fillcolor=faded(BLUE, 0.12), line_width=0, layer="below")
    title = f"Error (±1: the edge of the {COVERAGE:.0%} range)"
    return styled(
        figure, height=_HEIGHT + 30, barmode="overlay", xaxis_title=title, yaxis_title="Test rows"
    )
