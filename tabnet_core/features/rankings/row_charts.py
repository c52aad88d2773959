"""Inside the models, row by row: signed SHAP values, and SAN's attention."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.data.cells import BLANK
from tabnet_core.data.problem import Problem
from tabnet_core.display import theme
from tabnet_core.display.labels import axis_labels, plain, shorten
from tabnet_core.display.theme import GREY, PINK, faded, height_for, styled
from tabnet_core.features.rankings.charts import MOST_COLUMNS, with_names
from tabnet_core.features.rankings.compute.findings import Findings
from tabnet_core.words import counted

_SWARM_COLUMNS, _SWARM_BINS = 15, 60
_SWARM_DOTS = 2_400  # each is an element that the browser must draw
_MOST_LEVELS, _MOST_COLOURS, _MOST_NAMED_CLASSES = 20, 7, 12
_BELOW = {"orientation": "h", "y": 0, "yref": "container", "yanchor": "bottom", "title": None}


def beeswarm(problem: Problem, shap: pd.DataFrame, narrow: bool = False) -> go.Figure:
    """`shap` comes from `Findings.shap`."""
    names = list(shap.abs().mean().nlargest(_SWARM_COLUMNS).index)
    shap = shap[names][:: -(-len(shap) * len(names) // _SWARM_DOTS)]
    width = np.ptp(shap.to_numpy()) / _SWARM_BINS or 1
    dots = pd.concat(
        _dots(problem, shap[name]).assign(y=place + _swarm_offsets(shap[name], width))
        for place, name in enumerate(names)
    )
    grey, ordered = dots[dots["height"].isna()], dots.dropna(subset="height")
    figure = go.Figure()
    for part, marker, label in (
        (grey, {"color": faded(GREY, 0.8), "symbol": "diamond"}, "Category or blank"),
        (ordered, _coloured(ordered["height"], "Value"), ""),
    ):
        figure.add_scatter(x=part["effect"], y=part["y"], **_style(part, marker, label, "x"))
    figure.data[1].marker.colorbar.update(_BELOW if narrow else {})
    title = "Effect" if narrow else f"Effect on the {shap.attrs['unit']}"
    figure.add_vline(0, line={"color": GREY, "width": 1}).update_xaxes(title=plain(title))
    height = height_for(len(names), per_row=30)
    return with_names(figure, names, narrow, height=height, showlegend=True)


def dependence_plot(
    problem: Problem, shap: pd.DataFrame, name: str, colour_by: str | None = None
) -> go.Figure:
    """A column's effect against its value. Another column as colour shows an interaction."""
    dots, figure = _dots(problem, shap[name]), go.Figure()
    if not problem.encoder[name].is_ordered:
        levels = _commonest(dots["cell"], _MOST_LEVELS)
        order = list(dots["effect"].groupby(levels).mean().sort_values().index)
        x = levels.map(order.index) + np.random.default_rng(0).uniform(-0.25, 0.25, len(levels))
        figure.update_xaxes(tickvals=np.arange(len(order)), ticktext=axis_labels(order, 20))
    else:
        x = problem.X[name].iloc[shap.index].set_axis(dots.index)
        if (blank := dots["height"].isna()).any():
            mean, label = dots["effect"][blank].mean(), counted(blank.sum(), "blank row")
            figure.add_hline(mean, line_dash="dot", line_color=GREY, annotation_text=label)
            x = x.mask(blank)
    groups = [("", pd.Series(True, dots.index), {"color": theme.BLUE})]
    for label, rows, marker in _colour_groups(problem, shap[colour_by]) if colour_by else groups:
        part = dots[rows]
        figure.add_scatter(x=x[rows], y=part["effect"], **_style(part, marker, label, "y"))
    figure.update_xaxes(title=plain(shorten(name, 44)), zeroline=False)
    figure.update_yaxes(title=plain(f"Effect on the {shap.attrs['unit']}"), zerolinecolor=GREY)
    return styled(figure, height=400)


def _dots(problem: Problem, effects: pd.Series) -> pd.DataFrame:
    """`height` runs from 0 for the lowest cells to 1, and is NaN for blanks and categories."""
    name, rows = str(effects.name), effects.index
    column, codes = problem.encoder[name], problem.codes[rows, problem.names.index(name)]
    cells = [shorten(column.text(cell), 60) for cell in problem.X[name].iloc[rows]]
    ranks = pd.Series(codes).rank() * (1 if column.is_ordered else np.nan)
    heights = (ranks - ranks.min()) / ((ranks.max() - ranks.min()) or 1)
    texts = [plain(f"{name} = {cell}") for cell in cells]
    return pd.DataFrame({"effect": [*effects], "cell": cells, "height": heights, "text": texts})


def _style(dots: pd.DataFrame, marker: dict, label: str, effect_axis: str) -> dict[str, object]:
    return {
        "mode": "markers",
        "marker": {"size": 5.5, "opacity": 0.85, **marker},
        "name": plain(shorten(label)),
        "showlegend": bool(label),
        "hovertext": dots["text"],
        "hovertemplate": f"%{{hovertext}}<br>SHAP %{{{effect_axis}:+.3g}}<extra></extra>",
    }


def _swarm_offsets(values: pd.Series, width: float) -> np.ndarray:
    """Dots that share a bin fan out above and below the line."""
    place = values.groupby((values / width).round()).cumcount().to_numpy()
    offsets = (place + 1) // 2 * np.where(place % 2, 1, -1)
    return 0.38 * offsets / max(np.abs(offsets).max(), 6)


def _coloured(heights: pd.Series, title: str) -> dict[str, object]:
    bar = {"thickness": 10, "tickvals": [0, 1], "ticktext": ["Low", "High"]}
    scale = {"color": heights, "colorscale": theme.LOW_TO_HIGH, "cmin": 0, "cmax": 1}
    return scale | {"colorbar": bar | {"title": {"text": plain(shorten(title)), "side": "right"}}}


def _colour_groups(problem: Problem, effects: pd.Series) -> list[tuple[str, pd.Series, dict]]:
    dots, name = _dots(problem, effects), str(effects.name)
    if not problem.encoder[name].is_ordered:
        levels = _commonest(dots["cell"], _MOST_COLOURS)
        found = zip(levels.value_counts().index, theme.CATEGORICAL, strict=False)
        return [(level, levels == level, {"color": colour}) for level, colour in found]
    known = dots["height"].notna()
    return [("", known, _coloured(dots["height"][known], name)), (BLANK, ~known, {"color": GREY})]


def _commonest(levels: pd.Series, most: int) -> pd.Series:
    return levels.where(levels.isin(levels.value_counts().index[:most]), "(other)")


def attention_heatmap(findings: Findings, narrow: bool = False) -> go.Figure:
    """SAN's top columns down, and a sample of rows across, sorted by their target."""
    problem, details = findings.problem, findings.first.rankings["san"].details
    names = findings.order("san")[:MOST_COLUMNS]
    attention = details["attention"][:, [problem.names.index(name) for name in names]]
    order = np.lexsort((attention[:, 0], problem.y[details["rows"]]))
    rows = details["rows"][order]
    cells = go.Heatmap(
        z=attention[order].T,
        zmin=0,
        colorscale=[faded(PINK, 0.03), faded(PINK, 0.75), "#b8337e"],
        colorbar={"thickness": 10, "tickformat": ".0%"},
        customdata=np.tile(problem.source_rows[rows], (len(names), 1)),
        text=[[plain(name)] * len(rows) for name in names],
        hovertemplate="Row %{customdata}, %{text}: %{z:.1%}<extra></extra>",
    )
    figure = go.Figure(cells).update_xaxes(title=f"{len(rows):,} rows, by target", tickvals=[])
    if 0 < len(problem.classes) <= _MOST_NAMED_CLASSES:
        found, starts, counts = np.unique(problem.y[rows], return_index=True, return_counts=True)
        labels = axis_labels([problem.target.labels[code] for code in found], 10 if narrow else 24)
        figure.update_xaxes(tickvals=starts + (counts - 1) / 2, ticktext=labels)
        for start in starts[1:]:
            figure.add_vline(start - 0.5, line={"color": GREY, "width": 1.5})
    return with_names(figure, names, narrow, margin_t=8, yaxis_showgrid=False)
