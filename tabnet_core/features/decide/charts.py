"""Gains, lift and cost against the share of rows acted on; and rows against their ranges."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from tabnet_core.display.labels import plain, shorten
from tabnet_core.display.theme import BLUE, GREY, ORANGE, faded, styled
from tabnet_core.features.decide.choosing import running_counts
from tabnet_core.features.decide.outcome import PER_ROWS, Outcome
from tabnet_core.features.decide.scores import COVERAGE, TEST, UNLABELLED, Scores
from tabnet_core.features.decide.unusual import Far
from tabnet_core.measures.thinning import sample_rows

_HEIGHT, _POINTS, _MOST_DOTS, _FEWEST_FOR_LIFT = 310, 300, 1500, 10
_GUIDE = {"color": GREY, "width": 1.5, "dash": "dot"}


def gains_chart(scores: Scores, outcome: Outcome) -> go.Figure:
    acted, found = _curve(scores, outcome)
    members = max(outcome.members, 1)
    hover = "Acting on %{x:.1%} reaches %{y:.1%}"
    figure = _over_share(outcome, acted, found / members, outcome.found / members, hover)
    figure.add_scatter(x=[0, 1], y=[0, 1], **_guide("At random"))
    title = f"Share of {_label(scores, outcome)} reached"
    return figure.update_yaxes(title=title, tickformat=".0%", range=[-0.02, 1.03])


def lift_chart(scores: Scores, outcome: Outcome) -> go.Figure:
    acted, found = _curve(scores, outcome)
    # The lift of the first few rows is noise, and would set the scale.
    steady = acted >= max(1, min(_FEWEST_FOR_LIFT, outcome.acted))
    lift = found[steady] / acted[steady] * outcome.rows / max(outcome.members, 1)
    hover = "Acting on %{x:.1%}: %{y:.2f} times as often right"
    figure = _over_share(outcome, acted[steady], lift, outcome.lift.estimate, hover)
    figure.add_scatter(x=[0, 1], y=[1, 1], **_guide("At random"))
    return figure.update_yaxes(title="Lift", ticksuffix="×", rangemode="tozero")


def cost_chart(scores: Scores, outcome: Outcome) -> go.Figure:
    """Of a threshold that came from costs. The curve runs from acting on none to acting on all."""
    costs = outcome.threshold.costs
    assert costs is not None

    def cost(acted: Any, found: Any) -> Any:
        total = costs.false_alarm * (acted - found) + costs.miss * (outcome.members - found)
        return total * PER_ROWS / outcome.rows

    acted, found = _curve(scores, outcome)
    curve, hover = cost(acted, found), "Acting on %{x:.1%} costs %{y:,.3r}"
    figure = _over_share(outcome, acted, curve, cost(outcome.acted, outcome.found), hover)
    simplest = min(curve[0], curve[-1])
    figure.add_scatter(x=[0, 1], y=[simplest] * 2, **_guide(f"Acting on {outcome.simplest}"))
    return figure.update_yaxes(title=f"Cost of {PER_ROWS:,} rows", rangemode="tozero")


def _curve(scores: Scores, outcome: Outcome) -> tuple[np.ndarray, np.ndarray]:
    _, acted, found = running_counts(*scores.against_rest(TEST, outcome.threshold.sought))
    wanted = np.r_[np.linspace(0, outcome.rows, _POINTS), outcome.acted]
    cuts = np.unique(np.searchsorted(acted, wanted))
    return acted[cuts], found[cuts]


def _over_share(
    outcome: Outcome, acted: np.ndarray, values: np.ndarray, chosen: float, hover: str
) -> go.Figure:
    hover += "<extra></extra>"
    figure = go.Figure()
    line = {"color": BLUE, "width": 2.5}
    figure.add_scatter(
        x=acted / outcome.rows,
        y=values,
        name="TabNet",
        mode="lines",
        line=line,
        hovertemplate=hover,
    )
    figure.add_scatter(
        x=[outcome.acted / outcome.rows],
        y=[chosen],
        name="Threshold",
        mode="markers",
        marker={"color": ORANGE, "size": 12},
        hovertemplate=hover,
        cliponaxis=False,
    )
    axis = {"title": "Test rows acted on, likeliest first", "tickformat": ".0%"}
    return styled(figure, height=_HEIGHT, xaxis={**axis, "range": [-0.02, 1.02]})


def _guide(name: str) -> dict[str, Any]:
    return {"name": name, "mode": "lines", "line": _GUIDE, "hoverinfo": "skip"}


def _label(scores: Scores, outcome: Outcome) -> str:
    return plain(shorten(scores.classes[outcome.threshold.sought], 16))


def unusual_chart(scores: Scores, far: Far) -> go.Figure:
    """Rows with a dot each: the furthest of those found, over a sample of the others."""
    signed, predicted = scores.distances, scores.outputs[:, 0]
    is_far = far.selects(signed)
    found = np.flatnonzero(is_far)
    others = np.flatnonzero(~is_far & (scores.parts != UNLABELLED))
    groups = {
        "Other rows": (sample_rows(others, _MOST_DOTS, 0), faded(GREY, 0.45), 5),
        "On the list": (found[np.argsort(-np.abs(signed[found]))[:_MOST_DOTS]], ORANGE, 7),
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
    figure.add_scatter(x=ends, y=ends, **_guide("As predicted"))
    # Prices and counts crowd into one corner of even axes.
    least, middle, most = np.quantile(np.r_[scores.y[drawn], predicted[drawn]], [0, 0.5, 1])
    axis = (
        {
            "type": "log",
            "dtick": "D2",
            "tickformat": "~s" if least >= 1 else "~g",
            "minorloglabels": "complete",
        }
        if least > 0 and most > 8 * middle
        else {}
    )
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
    figure = go.Figure()
    for name, shown, colour in (
        ("Other rows", ~far.selects(middles), GREY),
        ("On the list", far.selects(middles), ORANGE),
    ):
        figure.add_bar(
            x=middles[shown], y=counts[shown], name=name, marker_color=colour, width=0.23
        )
    figure.add_vrect(-1, 1, fillcolor=faded(BLUE, 0.12), line_width=0, layer="below")
    title = f"Error (±1: the edge of the {COVERAGE:.0%} range)"
    return styled(
        figure, height=_HEIGHT + 30, barmode="overlay", xaxis_title=title, yaxis_title="Test rows"
    )
