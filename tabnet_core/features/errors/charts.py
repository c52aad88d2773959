"""The charts of the Errors page: errors with their intervals, by segment, group and period."""

import textwrap
from dataclasses import astuple
from functools import partial
from typing import Any
from unicodedata import east_asian_width

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.data.cells import FEWEST_ROWS, as_date
from tabnet_core.data.intervals import Interval
from tabnet_core.data.target import Target
from tabnet_core.display.labels import axis_labels, plain, shorten
from tabnet_core.display.theme import BAD, BLUE, GREY, SKY, colour_of, faded, height_for, styled
from tabnet_core.features.errors.compute.drift import Drift
from tabnet_core.features.errors.compute.groups import RIVALS, SMALL_GROUP, ByGroup
from tabnet_core.features.errors.compute.stages import Errors, OverTime
from tabnet_core.words import counted

_PART_COLOURS = {"Training": GREY, "Validation": SKY, "Test": BLUE}


def with_limits(target: Target, mean: Interval) -> str:
    return mean.in_words(partial(target.format, unit=False))


def _marks(target: Target, means: list[Interval], along: str, colour: str) -> dict[str, Any]:
    """Estimates with whiskers along the x or the y axis."""
    estimates, lows, highs = np.reshape([(m.estimate, m.low, m.high) for m in means], (-1, 3)).T
    whiskers = {"array": highs - estimates, "arrayminus": estimates - lows, "width": 3}
    return {
        along: estimates,
        f"error_{along}": whiskers | {"color": colour, "thickness": 1.5},
        "hovertext": [plain(with_limits(target, mean)) for mean in means],
        "hoverinfo": "text",
    }


def _value_axis(target: Target, title: str) -> dict[str, Any]:
    rates = {"tickformat": ".3~%"} if target.classes else {}
    return {"title": plain(title), "rangemode": "tozero", "showgrid": True, **rates}


def _error_title(target: Target) -> str:
    unit = f" ({target.unit})" if target.unit else ""
    title = f"Error in {shorten(target.quantity(), 24)}{unit}"
    return "Wrong predictions" if target.classes else title


def segments_chart(target: Target, result: Errors, *, narrow: bool = False) -> go.Figure:
    """A rule stands above its bar, where it has the chart's whole width."""
    segments = result.segments
    texts = [f"{rank}. {s.rule} · {s.confirming_rows:,} rows" for rank, s in enumerate(segments, 1)]
    means, title = [segment.error for segment in segments], _error_title(target)
    if result.allows_for_size:
        # In the target's units, the bars would mostly show which rows are dear.
        means = [Interval(*np.divide(astuple(s.error), s.usual or np.nan)) for s in segments]
        means, title = [*means, Interval(1, 1, 1)], "Times the usual error at that size"
        texts.append("Other rows with predictions of the same size")
    else:
        means.append(result.error)
        texts.append(f"All test rows · {counted(len(result.y), 'row')}")
    is_wide = any(east_asian_width(character) in "WF" for character in "".join(texts))
    lines = [textwrap.wrap(text, (52 if narrow else 140) // (1 + is_wide)) for text in texts]
    places = np.cumsum([22 + 16 * len(wrapped) for wrapped in lines])  # in pixels
    bars = go.Bar(
        y=places,
        width=14,
        orientation="h",
        marker_color=[faded(BAD, 0.6)] * len(segments) + [faded(GREY, 0.4)],
        **_marks(target, means, "x", GREY),
    )
    label = {"x": 0, "xref": "paper", "xanchor": "left", "yanchor": "bottom", "align": "left"}
    if result.allows_for_size:
        bars.hovertext = [*(plain(with_limits(target, s.error)) for s in segments), ""]
    return styled(
        go.Figure(bars),
        height=int(places[-1]) + 72,
        margin={"t": 4},
        xaxis=_value_axis(target, title),
        yaxis={"visible": False, "range": [places[-1] + 14, 8], "fixedrange": True},
        annotations=[
            {"text": "<br>".join(map(plain, text)), "y": y - 7, "showarrow": False, **label}
            for text, y in zip(lines, places, strict=True)
        ],
    )


def groups_chart(
    target: Target, split: ByGroup, figure: str, *, fewest: int, narrow: bool
) -> go.Figure:
    """Each label gives the rows that the figure rests on. Small groups have open marks."""
    bases = split.bases[figure]
    shown = [g for g, rows in enumerate(bases) if rows >= fewest]
    names = axis_labels([split.names[group] for group in shown], 21 if narrow else 34)
    symbols = ["circle-open" if bases[group] < SMALL_GROUP else "circle" for group in shown]
    marks = go.Scatter(
        y=[f"{name} ({counted(bases[g], 'row')})" for name, g in zip(names, shown, strict=True)],
        mode="markers",
        marker={"color": BLUE, "size": 9, "symbol": symbols},
        cliponaxis=False,
        **_marks(target, [split.means[figure][group] for group in shown], "x", faded(BLUE, 0.6)),
    )
    chart = styled(
        go.Figure(marks),
        height=height_for(len(shown), per_row=28),
        xaxis=_value_axis(target, figure),
        yaxis={"type": "category", "range": [len(shown) - 0.5, -0.5], "dtick": 1},
    )
    if not np.isnan(overall := split.overall[figure].estimate):
        note = {"annotation_text": "All test rows", "annotation_position": "top"}
        chart.add_vline(overall, line={"color": GREY, "dash": "dot", "width": 1.5}, **note)
    return chart


def time_chart(target: Target, time: OverTime) -> go.Figure:
    figure = go.Figure()
    for part, colour in _PART_COLOURS.items():
        periods = [p for p in time.periods if p.part == part and p.rows >= FEWEST_ROWS]
        figure.add_scatter(
            x=[as_date(period.middle) if time.is_dated else period.middle for period in periods],
            name=part,
            mode="lines+markers",
            line={"color": colour},
            **_marks(target, [period.error for period in periods], "y", faded(colour, 0.6)),
        )
    xaxis = {"title": plain(shorten(time.column, 40))}
    return styled(figure, xaxis=xaxis, yaxis=_value_axis(target, _error_title(target)))


def drift_chart(drift: Drift, *, narrow: bool = False) -> go.Figure:
    labels, figure = axis_labels(drift.groups, 21 if narrow else 34), go.Figure()
    for part, shares in (("Training", drift.before), ("Test", drift.after)):
        colour = faded(_PART_COLOURS[part], 0.8)
        figure.add_bar(y=labels, x=shares, name=f"{part} rows", marker_color=colour)
    return styled(
        figure.update_traces(orientation="h", hovertemplate="%{x:.1%}"),
        height=height_for(len(labels), per_row=28),
        xaxis={"title": "Share of the rows", "tickformat": ".3~%", "showgrid": True},
        yaxis={"type": "category", "autorange": "reversed", "dtick": 1},
    )


def slices_chart(slices: pd.DataFrame, metric: str, *, narrow: bool = False) -> go.Figure:
    """Both scores on each band, beside their paired difference."""
    names, joint = axis_labels(slices["slice"], 16 if narrow else 26), "<br>" if narrow else " "
    labels = [f"{name}{joint}({rows:,})" for name, rows in zip(names, slices["rows"], strict=True)]
    figure = go.Figure()
    for (key, name), symbol in zip(RIVALS.items(), ("circle", "diamond"), strict=True):
        marker = {"size": 10, "symbol": symbol, "opacity": 0.85, "color": colour_of(key)}
        figure.add_scatter(x=slices[key], name=name, marker=marker)
    gain, low, high = (slices[name] for name in ("gain", "low", "high"))
    whiskers = {"array": high - gain, "arrayminus": gain - low, "color": GREY, "width": 0}
    lead = {"name": "TabNet's lead", "marker": {"size": 9, "color": GREY}, "showlegend": False}
    zero = {"zeroline": True, "zerolinecolor": GREY}
    figure.add_scatter(x=gain, xaxis="x2", error_x=whiskers, **lead)
    return styled(
        figure.update_traces(y=labels, mode="markers", hovertemplate="%{y}: %{x:.4~g}"),
        height=height_for(len(labels), per_row=34, around=120),
        xaxis={"title": metric, "domain": [0, 0.47], "showgrid": True},
        xaxis2={"title": lead["name"], "domain": [0.53, 1], **zero},
        yaxis={"type": "category", "range": [len(labels) - 0.5, -0.5], "dtick": 1},
    )
