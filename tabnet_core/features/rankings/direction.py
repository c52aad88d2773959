"""Which way columns push: one model's signed SHAP values for one class."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.display.labels import shorten
from tabnet_core.display.views import position_of
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.measures.cells import cell_text
from tabnet_core.measures.metrics import positive_class

_FEWEST_ROWS_A_LEVEL = 10


def usual_class(problem: Problem) -> Any:
    """The rarer of two classes, as on other pages, or the first of more. None for a number."""
    classes: list = problem.classes or [None]
    return classes[positive_class(problem) if len(classes) == 2 else 0]


@dataclass(frozen=True, eq=False)
class ShapView:
    """The values, beside the cells that they explain."""

    values: pd.DataFrame  # rows × columns
    cells: pd.DataFrame  # the same rows, as the user has them
    codes: pd.DataFrame
    categories: frozenset[str]
    base: float
    unit: str  # what the values add up to

    @classmethod
    def of(cls, findings: Findings, model: str, target: str, label: Any = None) -> Self:
        problem, details = findings.problem, findings.first.rankings[f"shap_{model}"].details
        label = usual_class(problem) if label is None else label
        output = 0 if label is None else position_of("class", label, problem.classes)
        unit = f"predicted {shorten(target)}"
        if problem.is_classification:
            margin = "log-odds" if len(problem.classes) == 2 else "score before softmax"
            scale = "probability" if model == "tabnet" else margin
            unit = f"{scale} of {shorten(label)}"
        return cls(
            values=pd.DataFrame(details["values"][:, :, output], columns=problem.names),
            cells=problem.X.iloc[details["rows"]].reset_index(drop=True),
            codes=pd.DataFrame(problem.codes[details["rows"]], columns=problem.names),
            categories=frozenset(c.name for c in problem.encoder.columns if c.kind == "category"),
            base=float(details["base"][output]),
            unit=unit,
        )

    @cached_property
    def order(self) -> list[str]:
        return list(self.values.abs().mean().sort_values(ascending=False, kind="stable").index)

    def texts(self, name: str) -> pd.Series:
        return pd.Series(map(cell_text, self.cells[name]))

    def heights(self, name: str) -> pd.Series:
        """From 0 for the lowest cells to 1 for the highest; NaN for blanks and categories."""
        ranks = self.codes[name].rank() * (np.nan if name in self.categories else 1)
        return (ranks - ranks.min()) / ((ranks.max() - ranks.min()) or 1)

    def level_means(self, name: str) -> pd.Series:
        """The lowest first. A rare level's mean is unsteady, and its name could point at a row."""
        levels = self.values[name].groupby(self.texts(name))
        return levels.mean()[levels.size() >= _FEWEST_ROWS_A_LEVEL].sort_values()

    def sentence(self) -> str:
        """The strongest column and which way it pushes."""
        name = self.order[0]
        start = f"{shorten(name, 40)} moves the {self.unit} most"
        if not self.values[name].any():
            return f"No column moves the {self.unit}."
        if name in self.categories:
            if (means := self.level_means(name)).nunique() < 2:
                return f"{start}; which way depends on its level."
            low, high = map(shorten, means.index[[0, -1]])
            among = "among common levels, " if len(means) < self.texts(name).nunique() else ""
            return f"{start}: {among}it is highest for {high} and lowest for {low}."
        trend = pd.concat([self.codes[name], self.values[name]], axis=1).corr("spearman").iloc[0, 1]
        if not abs(trend) >= 0.6:
            return f"{start}, but not in one direction."
        return f"{start}: higher values {'raise' if trend > 0 else 'lower'} it."
