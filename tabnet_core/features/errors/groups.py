"""The model's figures, apart for each group of rows that a column makes."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from tabnet_core.features.errors.estimates import chance_of_excess, mean_interval
from tabnet_core.measures.cells import BLANK, as_levels, cell_text, is_ordered
from tabnet_core.measures.grid import common_levels, cuts_of
from tabnet_core.measures.intervals import Interval
from tabnet_core.measures.threshold import Threshold, predicted_classes

SMALL_GROUP = 30
ERROR, ACTUAL, PREDICTED, BIAS = "Error", "Actual", "Predicted", "Bias"
SELECTED, TRUE_POSITIVES, FALSE_POSITIVES = "Selected", "True positive rate", "False positive rate"

_MOST_GROUPS, _BANDS, _FEW_VALUES = 20, 5, 8
_THIN_BAND = 0.05


def groups_of(cells: pd.Series, bands: int = _BANDS) -> pd.Series:
    """A categorical: levels with the rare ones pooled, or bands of about equally many rows."""
    if not is_ordered(cells):
        return common_levels(as_levels(cells), _MOST_GROUPS)
    if cells.nunique() <= _FEW_VALUES:
        groups = common_levels(as_levels(cells), _MOST_GROUPS)
        rank = {cell_text(cell, 15): i for i, cell in enumerate(np.sort(cells.dropna().unique()))}
        order = sorted(groups.cat.categories, key=lambda level: rank.get(level, len(rank)))
        return groups.cat.reorder_categories(order)
    first, *inner = cuts_of(cells, bands)
    cuts = inner[:-1]
    if not cuts or (cells <= first).sum() >= _THIN_BAND * cells.count():
        cuts = [first, *cuts]
    texts = [cell_text(cut, 15) for cut in cuts]
    between = [f"over {low}, up to {high}" for low, high in pairwise(texts)]
    labels = [f"up to {texts[0]}", *between, f"over {texts[-1]}", BLANK]
    passed = [(cells > cut).to_numpy(dtype=bool, na_value=False) for cut in cuts]
    codes = np.where(cells.isna(), len(labels) - 1, np.sum(passed, axis=0))
    return pd.Series(pd.Categorical.from_codes(codes, labels).remove_unused_categories())


@dataclass(frozen=True, eq=False)
class Figure:
    """The mean of `values` over the rows that are `counted`."""

    values: np.ndarray
    counted: np.ndarray


def class_figures(
    y: np.ndarray, outputs: np.ndarray, sought: int, threshold: Threshold | None
) -> dict[str, Figure]:
    predicted, everyone = predicted_classes(outputs, threshold), np.ones(len(y), dtype=bool)
    return {
        ERROR: Figure(predicted != y, everyone),
        ACTUAL: Figure(y == sought, everyone),
        SELECTED: Figure(predicted == sought, everyone),
        TRUE_POSITIVES: Figure(predicted == sought, y == sought),
        FALSE_POSITIVES: Figure(predicted == sought, y != sought),
    }


def number_figures(y: np.ndarray, predicted: np.ndarray) -> dict[str, Figure]:
    figures = {ERROR: np.abs(predicted - y), ACTUAL: y, PREDICTED: predicted, BIAS: predicted - y}
    return {name: Figure(values, np.ones(len(y), dtype=bool)) for name, values in figures.items()}


@dataclass(frozen=True)
class Gap:
    highest: int
    lowest: int
    is_clear: bool  # beyond chance, allowing for having picked the extremes


class ByGroup:
    def __init__(self, cells: pd.Series, figures: dict[str, Figure], units: np.ndarray) -> None:
        groups = groups_of(cells)
        self.column, self.names = str(cells.name), list(groups.cat.categories)
        self._members = [groups.cat.codes.to_numpy() == code for code in range(len(self.names))]
        self._figures, self._units = figures, units
        self.rows = [int(members.sum()) for members in self._members]
        self.overall = {name: self._mean(f, f.counted) for name, f in figures.items()}
        self.means = {
            name: [self._mean(figure, members) for members in self._members]
            for name, figure in figures.items()
        }
        # The rows behind each mean: a true positive rate rests on the positives alone.
        self.bases = {
            name: [int((figure.counted & members).sum()) for members in self._members]
            for name, figure in figures.items()
        }

    def gap(self, name: str) -> Gap | None:
        """Between the extremes of the groups that are not small, if there are two."""
        firm = [group for group, rows in enumerate(self.bases[name]) if rows >= SMALL_GROUP]
        if len(firm) < 2:
            return None
        lowest, *_, highest = sorted(firm, key=lambda group: self.means[name][group].estimate)
        figure, inside = self._figures[name], self._members[highest]
        rows = figure.counted & (inside | self._members[lowest])
        chance = chance_of_excess(figure.values[rows], inside[rows], self._units[rows])
        return Gap(highest, lowest, chance * len(firm) * (len(firm) - 1) < 0.05)

    def frame(self) -> pd.DataFrame:
        """One row a group, with each figure and its limits."""
        columns: dict[str, list] = {"group": self.names, "rows": self.rows}
        for name, means in self.means.items():
            key = name.lower().replace(" ", "_")
            columns[key] = [mean.estimate for mean in means]
            columns[f"{key}_low"] = [mean.low for mean in means]
            columns[f"{key}_high"] = [mean.high for mean in means]
        return pd.DataFrame(columns)

    def _mean(self, figure: Figure, members: np.ndarray) -> Interval:
        rows = figure.counted & members
        return mean_interval(figure.values[rows], self._units[rows])
