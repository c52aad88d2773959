"""Signed SHAP values: all columns as a beeswarm, and one column against its own values."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tabnet_core.display.labels import axis_labels, plain, shorten
from tabnet_core.display.theme import (
    BLUE,
    GREY,
    LOW_TO_HIGH,
    category_colour,
    faded,
    height_for,
    styled,
)
from tabnet_core.features.rankings.charts.common import name_axis
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.models.shapley import ShapValues

_SWARM_COLUMNS, _SWARM_ROWS, _SWARM_BINS = 15, 500, 60
_MOST_LEVELS, _MOST_COLOURS = 20, 7
FEWEST_ROWS_A_LEVEL = 10
_BLANK = "(blank)"
_LOW_HIGH = {"thickness": 10, "tickvals": [0, 1], "ticktext": ["Low", "High"]}


@dataclass(frozen=True, eq=False)
class ShapView:
    """One model's values for one class, beside the cells that they explain."""

    values: pd.DataFrame  # rows × columns
    cells: pd.DataFrame  # the same rows, as the user has them
    codes: pd.DataFrame
    categories: frozenset[str]
    base: float
    unit: str  # what the values add up to

    @classmethod
    def of(cls, findings: Findings, model: str, output: int, target: str) -> Self:
        problem, details = findings.problem, findings.first.rankings[f"shap_{model}"].details
        shap, rows = ShapValues.from_arrays(details), details["rows"]
        unit = f"predicted {shorten(target)}"
        if problem.is_classification:
            margin = "log-odds" if len(problem.classes) == 2 else "score before softmax"
            scale = "probability" if model == "tabnet" else margin
            unit = f"{scale} of {shorten(problem.classes[output])}"
        return cls(
            values=pd.DataFrame(shap.values[:, :, output], columns=problem.names),
            cells=problem.X.iloc[rows].reset_index(drop=True),
            codes=pd.DataFrame(problem.codes[rows], columns=problem.names),
            categories=frozenset(c.name for c in problem.encoder.columns if c.kind == "category"),
            base=float(shap.base[output]),
            unit=unit,
        )

    @property
    def order(self) -> list[str]:
        return list(self.values.abs().mean().sort_values(ascending=False, kind="stable").index)

    def texts(self, name: str) -> pd.Series:
        cells = self.cells[name]
        shown = [
            f"{c:.6g}" if isinstance(c, float) else str(c).removesuffix(" 00:00:00") for c in cells
        ]
        return pd.Series(shown).where(cells.notna(), _BLANK)

    def heights(self, name: str) -> pd.Series:
        """From 0 for the lowest cells to 1 for the highest; NaN for blanks and categories."""
        ranks = self.codes[name].rank() * (np.nan if name in self.categories else 1)
        return (ranks - ranks.min()) / ((ranks.max() - ranks.min()) or 1)


def direction_sentence(view: ShapView) -> str:
    """The strongest column and which way it pushes."""
    name = view.order[0]
    values, start = view.values[name], f"{shorten(name, 40)} moves the {view.unit} most"
    if not values.any():
        return f"No column moves the {view.unit}."
    if name in view.categories:
        levels = values.groupby(view.texts(name))
        # A rare level's mean is unsteady, and its name could point at a single row.
        means = levels.mean()[levels.size() >= FEWEST_ROWS_A_LEVEL]
        if len(means) < 2:
            return f"{start}; which way depends on its level."
        up, down = shorten(means.idxmax()), shorten(means.idxmin())
        return f"{start}: {up} raises it most, and {down} lowers it most."
    trend = pd.concat([view.codes[name], values], axis=1).corr("spearman").iloc[0, 1]
    if not abs(trend) >= 0.6:
        return f"{start}, but not in one direction."
    return f"{start}: higher values {'raise' if trend > 0 else 'lower'} it."


def beeswarm(view: ShapView) -> go.Figure:
    names, shown = view.order[:_SWARM_COLUMNS], slice(0, None, -(-len(view.values) // _SWARM_ROWS))
    width = np.ptp(view.values[names].to_numpy()) / _SWARM_BINS or 1
    dots = pd.concat(
        pd.DataFrame(
            {
                "x": view.values[name][shown],
                "y": place + _swarm_offsets(view.values[name][shown], width),
                "height": view.heights(name)[shown],
                "text": [plain(f"{name} = {text}") for text in view.texts(name)[shown]],
            }
        )
        for place, name in enumerate(names)
    )
    ordered = dots["height"].notna().to_numpy()
    markers: dict[str, tuple[pd.DataFrame, dict[str, object]]] = {
        "Category or blank": (dots[~ordered], {"color": faded(GREY, 0.7), "symbol": "diamond"}),
        "Number": (dots[ordered], _coloured(dots["height"][ordered], "Value")),
    }
    figure = go.Figure()
    for label, (part, marker) in markers.items():
        figure.add_scatter(
            x=part["x"],
            y=part["y"],
            mode="markers",
            marker={"size": 5, **marker},
            name=label,
            showlegend="colorbar" not in marker,
            hovertext=part["text"],
            hovertemplate="%{hovertext}<br>SHAP %{x:+.3g}<extra></extra>",
        )
    figure.update_xaxes(title=f"Effect on the {plain(view.unit)}")
    figure.add_vline(0, line={"color": GREY, "width": 1})
    figure.update_yaxes(**name_axis(names))
    return styled(figure, height=height_for(len(names), per_row=32), showlegend=True)


def _swarm_offsets(values: pd.Series, width: float) -> np.ndarray:
    """Dots that share a bin fan out above and below the line."""
    place = values.groupby((values / width).round()).cumcount().to_numpy()
    offsets = (place + 1) // 2 * np.where(place % 2, 1, -1)
    return 0.38 * offsets / max(np.abs(offsets).max(), 6)


def _coloured(heights: pd.Series, title: str) -> dict[str, object]:
    bar = {**_LOW_HIGH, "title": {"text": plain(shorten(title)), "side": "right"}}
    return {"color": heights, "colorscale": LOW_TO_HIGH, "cmin": 0, "cmax": 1, "colorbar": bar}


def dependence_plot(view: ShapView, name: str, colour_by: str | None = None) -> go.Figure:
    """A column's effect against its value. Another column as colour shows an interaction."""
    values, texts = view.values[name], view.texts(name)
    figure = go.Figure()
    if name in view.categories:
        levels = _commonest(texts, _MOST_LEVELS)
        order = list(values.groupby(levels).mean().sort_values().index)
        x = levels.map(order.index) + np.random.default_rng(0).uniform(-0.25, 0.25, len(levels))
        figure.update_xaxes(tickvals=np.arange(len(order)), ticktext=axis_labels(order, 20))
    else:
        x = view.cells[name].where(view.codes[name].notna())
        if (blank := view.codes[name].isna()).any():
            label = f"Mean of the {blank.sum():,} blank rows"
            figure.add_hline(
                values[blank].mean(), line_dash="dot", line_color=GREY, annotation_text=label
            )
    for label, rows, marker in _colour_groups(view, colour_by):
        figure.add_scatter(
            x=x[rows],
            y=values[rows],
            mode="markers",
            marker={"size": 6, "opacity": 0.75, **marker},
            name=plain(shorten(label)),
            showlegend=bool(label),
            hovertext=texts[rows].map(plain),
            hovertemplate="%{hovertext}<br>SHAP %{y:+.3g}<extra></extra>",
        )
    figure.update_xaxes(title=plain(shorten(name, 60)), zeroline=False)
    figure.update_yaxes(
        title=f"Effect on the {plain(view.unit)}", zeroline=True, zerolinecolor=GREY
    )
    return styled(figure, height=400)


def _colour_groups(view: ShapView, name: str | None) -> list[tuple[str, pd.Series, dict]]:
    if name is None:
        return [("", pd.Series(True, view.values.index), {"color": BLUE})]
    if name in view.categories:
        levels = _commonest(view.texts(name), _MOST_COLOURS)
        found = enumerate(levels.value_counts().index)
        return [(level, levels == level, {"color": category_colour(i)}) for i, level in found]
    heights = view.heights(name)
    known = heights.notna()
    return [("", known, _coloured(heights[known], name)), (_BLANK, ~known, {"color": GREY})]


def _commonest(levels: pd.Series, most: int) -> pd.Series:
    return levels.where(levels.isin(levels.value_counts().index[:most]), "(other)")
