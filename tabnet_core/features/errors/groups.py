"""The model's figures, apart for each group of rows that a column makes."""

from itertools import combinations, pairwise
from typing import NamedTuple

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


def figures_of(
    y: np.ndarray, outputs: np.ndarray, sought: int, threshold: Threshold | None
) -> dict[str, pd.Series]:
    """Each figure is the mean of a series, which is indexed by the rows that count towards it."""
    if outputs.shape[1] == 1:
        bias = pd.Series(outputs[:, 0] - y)
        return {ERROR: bias.abs(), ACTUAL: pd.Series(y), PREDICTED: bias + y, BIAS: bias}
    predicted = pd.Series(predicted_classes(outputs, threshold))
    is_member, is_selected = pd.Series(y == sought), predicted == sought
    return {
        ERROR: predicted != y,
        ACTUAL: is_member,
        SELECTED: is_selected,
        TRUE_POSITIVES: is_selected[is_member],
        FALSE_POSITIVES: is_selected[~is_member],
    }


class Gap(NamedTuple):
    higher: int
    lower: int
    is_clear: bool  # beyond chance, allowing for the number of pairs


class ByGroup:
    """`means` and `bases` hold, by figure, each group's value and the rows that it rests on."""

    def __init__(self, cells: pd.Series, figures: dict[str, pd.Series], units: np.ndarray) -> None:
        groups = groups_of(cells).cat
        self.column, self.names = str(cells.name), list(groups.categories)
        codes, self._units = groups.codes.to_numpy(), units
        self._values = {
            name: [values[codes[values.index] == code] for code in range(len(self.names))]
            for name, values in figures.items()
        }
        self.overall = {name: self._mean(values) for name, values in figures.items()}
        self.means = {name: list(map(self._mean, parts)) for name, parts in self._values.items()}
        self.bases = {name: list(map(len, parts)) for name, parts in self._values.items()}

    def gap(self, name: str) -> Gap | None:
        """The widest clear one between groups that are not small, or else that of the extremes."""
        means = self.means[name]
        firm = [group for group, rows in enumerate(self.bases[name]) if rows >= SMALL_GROUP]
        pairs = list(combinations(sorted(firm, key=lambda group: -means[group].estimate), 2))
        pairs.sort(key=lambda pair: means[pair[1]].estimate - means[pair[0]].estimate)
        for higher, lower in pairs:
            # Testing every pair would be slow, and among many, overlapping ones seldom pass.
            if (higher, lower) == pairs[0] or means[higher].low > means[lower].high:
                both = pd.concat([self._values[name][higher], self._values[name][lower]])
                is_higher = np.arange(len(both)) < self.bases[name][higher]
                chance = chance_of_excess(both.to_numpy(), is_higher, self._units[both.index])
                if chance * len(pairs) < 0.025:
                    return Gap(higher, lower, is_clear=True)
        return Gap(*pairs[0], is_clear=False) if pairs else None

    def frame(self) -> pd.DataFrame:
        """One row a group, with each figure and its limits."""
        columns: dict[str, list] = {"group": self.names, "rows": self.bases[ERROR]}
        for name, means in self.means.items():
            key = name.lower().replace(" ", "_")
            columns[key] = [mean.estimate for mean in means]
            columns[f"{key}_low"] = [mean.low for mean in means]
            columns[f"{key}_high"] = [mean.high for mean in means]
        return pd.DataFrame(columns)

    def _mean(self, values: pd.Series) -> Interval:
        return mean_interval(values.to_numpy(), self._units[values.index])
