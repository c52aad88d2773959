"""Figures apart for each band of a column: one model's, and TabNet's against XGBoost's."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from tabnet_core.data.design import Design
from tabnet_core.data.intervals import Interval
from tabnet_core.data.metrics import Metric
from tabnet_core.data.problem import Problem
from tabnet_core.data.target import Target

SMALL_GROUP = 30
ERROR = "Error"
RIVALS = {"tabnet": "TabNet", "xgboost": "XGBoost"}


def figures_of(
    target: Target, y: np.ndarray, outputs: np.ndarray, sought: int
) -> dict[str, pd.Series]:
    """Each figure is the mean of a series, which is indexed by the rows that count towards it."""
    errors, predicted = pd.Series(target.errors(y, outputs)), pd.Series(target.predicted(outputs))
    actual = pd.Series(target.actual(y, sought))
    if not target.classes:
        return {ERROR: errors, "Actual": actual, "Predicted": predicted, "Bias": predicted - actual}
    is_selected = predicted == sought
    return {
        ERROR: errors,
        "Actual": actual,
        "Selected": is_selected,
        "True positive rate": is_selected[actual],
        "False positive rate": is_selected[~actual],
    }


class Gap(NamedTuple):
    higher: int
    lower: int
    is_clear: bool  # beyond chance, allowing for the number of pairs


class ByGroup:
    """`means` and `bases` hold, by figure, each band's value and the rows that it rests on."""

    def __init__(self, bands: pd.Series, figures: dict[str, pd.Series], design: Design) -> None:
        groups = bands.cat.remove_unused_categories().cat
        self.column, self.names = str(bands.name), list(groups.categories)
        self.overall: dict[str, Interval] = {}
        self.means: dict[str, list[Interval]] = {}
        self.bases: dict[str, list[int]] = {}
        self._rows = {}
        for name, series in figures.items():
            rows, values = series.index.to_numpy(), series.to_numpy()
            own, codes = design.take(rows), groups.codes.to_numpy()[rows]
            self._rows[name] = values, codes, own
            self.overall[name] = own.mean(values)
            self.means[name] = [own.mean(values, codes == code) for code in range(len(self.names))]
            self.bases[name] = np.bincount(codes[codes >= 0], minlength=len(self.names)).tolist()

    def gap(self, name: str) -> Gap | None:
        """The widest clear one between groups that are not small, or else that of the extremes."""
        means, (values, codes, design) = self.means[name], self._rows[name]
        firm = [group for group, rows in enumerate(self.bases[name]) if rows >= SMALL_GROUP]
        pairs = list(combinations(sorted(firm, key=lambda group: -means[group].estimate), 2))
        pairs.sort(key=lambda pair: means[pair[1]].estimate - means[pair[0]].estimate)
        for higher, lower in pairs:
            # Testing every pair would be slow, and among many, overlapping ones seldom pass.
            if (higher, lower) == pairs[0] or means[higher].low > means[lower].high:
                both = np.isin(codes, [higher, lower])
                p_value = design.take(both).excess_p_value(values[both], codes[both] == higher)
                if p_value * len(pairs) < 0.025:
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


def score_by_slice(
    problem: Problem, outputs: dict[str, np.ndarray], bands: pd.Series, metric: Metric
) -> pd.DataFrame:
    """Both scores, and TabNet's gain with its interval, in each band of the test rows.

    `side` is the gain's sign where that is clear, allowing for the number of bands, and else 0.
    """
    records = []
    for label in bands.cat.remove_unused_categories().cat.categories:
        inside = (bands == label).to_numpy()
        rows, own = problem.split.test[inside], {name: outputs[name][inside] for name in RIVALS}
        design, sought = problem.design.take(rows), problem.target.default_class
        bootstrap = design.bootstrap(metric, problem.y[rows], own, sought, most_resamples=200)
        gain, scores = bootstrap.gain(*RIVALS), [bootstrap.score(name).estimate for name in RIVALS]
        limits = (gain.low, gain.high) if len(rows) >= SMALL_GROUP else (np.nan, np.nan)
        records.append((label, len(rows), *scores, gain.estimate, *limits))
    found = pd.DataFrame(records, columns=["slice", "rows", *RIVALS, "gain", "low", "high"])
    widening = scipy.special.ndtri(1 - 0.025 / max(found["low"].count(), 1)) / scipy.special.ndtri(
        0.975
    )  # Bonferroni's
    is_clear = found["gain"].abs() > widening * (found["high"] - found["low"]) / 2
    return found.assign(side=np.sign(found["gain"]) * is_clear)
