"""Which way columns push: one model's signed SHAP values for one class."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from tabnet_core.data.encoding import TableEncoder
from tabnet_core.display.labels import shorten
from tabnet_core.display.views import position_of
from tabnet_core.features.rankings.compute.findings import Findings

_FEWEST_ROWS_A_LEVEL = 10


@dataclass(frozen=True, eq=False)
class SignedShap:
    """The values, beside the cells that they explain."""

    values: pd.DataFrame  # rows × columns
    rows: np.ndarray  # their positions in the problem
    cells: pd.DataFrame  # the same rows, as the user has them
    codes: pd.DataFrame
    encoder: TableEncoder
    base: float
    unit: str  # what the values add up to

    @classmethod
    def of(cls, findings: Findings, model: str, label: Any = None) -> Self:
        problem, details = findings.problem, findings.first.rankings[f"shap_{model}"].details
        target, rows = problem.target, details["rows"]
        output = (
            target.default_class if label is None else position_of("class", label, target.classes)
        )
        unit = shorten(target.quantity(output), 44)
        if not target.classes:
            unit = f"predicted {unit}"
        elif model != "tabnet":
            unit = unit.replace("probability", "log-odds" if target.width == 2 else "score", 1)
        return cls(
            values=pd.DataFrame(details["values"][:, :, output], columns=problem.names, copy=True),
            rows=rows,
            cells=problem.X.iloc[rows].reset_index(drop=True),
            codes=pd.DataFrame(problem.codes[rows], columns=problem.names),
            encoder=problem.encoder,
            base=float(details["base"][output]),
            unit=unit,
        )

    @cached_property
    def order(self) -> list[str]:
        return list(self.values.abs().mean().sort_values(ascending=False, kind="stable").index)

    def texts(self, name: str) -> pd.Series:
        return pd.Series([shorten(self.encoder[name].text(cell), 60) for cell in self.cells[name]])

    def heights(self, name: str) -> pd.Series:
        """From 0 for the lowest cells to 1 for the highest; NaN for blanks and categories."""
        ranks = self.codes[name].rank() * (1 if self.encoder[name].is_ordered else np.nan)
        return (ranks - ranks.min()) / ((ranks.max() - ranks.min()) or 1)

    def level_means(self, name: str) -> pd.Series:
        """The lowest first. A rare level's mean is unsteady, and its name could point at a row."""
        levels = self.values[name].groupby(self.texts(name))
        return levels.mean()[levels.size() >= _FEWEST_ROWS_A_LEVEL].sort_values()

    def sentence(self) -> str:
        """The strongest column and which way it pushes."""
        name = self.order[0]
        start = f"In this model, {shorten(name, 40)} moves the {self.unit} most"
        if not self.values[name].any():
            return f"No column moves the {self.unit}."
        if self.encoder[name].kind == "text":
            return f"{start}, through its words."
        if not self.encoder[name].is_ordered:
            if (means := self.level_means(name)).nunique() < 2:
                return f"{start}; which way depends on its level."
            low, high = map(shorten, means.index[[0, -1]])
            among = "among common levels, " if len(means) < self.texts(name).nunique() else ""
            return f"{start}: {among}it is highest for {high} and lowest for {low}."
        trend = pd.concat([self.codes[name], self.values[name]], axis=1).corr("spearman").iloc[0, 1]
        if not abs(trend) >= 0.6:
            return f"{start}, but not in one direction."
        return f"{start}: higher values {'raise' if trend > 0 else 'lower'} it."
