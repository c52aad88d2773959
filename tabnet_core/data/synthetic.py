"""Syn1 to Syn6 of the TabNet paper: tables whose true features are known for every row."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tabnet_core.errors import TabNetLensError

COLUMNS = [f"x{number}" for number in range(1, 12)]
SWITCH = "x11"


@dataclass(frozen=True)
class _Rule:
    columns: list[str]
    formula: Callable[[pd.DataFrame], pd.Series]


_PRODUCT = _Rule(COLUMNS[:2], lambda x: x.x1 * x.x2)
_SQUARES = _Rule(COLUMNS[2:6], lambda x: x.x3**2 + x.x4**2 + x.x5**2 + x.x6**2 - 4)
_CURVES = _Rule(
    COLUMNS[6:10], lambda x: -10 * np.sin(0.2 * x.x7) + x.x8.abs() + x.x9 + np.exp(-x.x10) - 2.4
)

# The rule where x11 is negative, and the rule elsewhere.
_RULES = {
    "syn1": (_PRODUCT, _PRODUCT),
    "syn2": (_SQUARES, _SQUARES),
    "syn3": (_CURVES, _CURVES),
    "syn4": (_PRODUCT, _SQUARES),
    "syn5": (_PRODUCT, _CURVES),
    "syn6": (_SQUARES, _CURVES),
}
NAMES = list(_RULES)


@dataclass(frozen=True, eq=False)
class Synthetic:
    X: pd.DataFrame
    y: pd.Series  # 0 or 1, named "y"
    probability: np.ndarray  # the true P(y = 1): no model can score better than this
    truth: pd.DataFrame  # booleans like X: the features that each row's target depends on

    @property
    def table(self) -> pd.DataFrame:
        return self.X.assign(y=self.y)


def make_synthetic(name: str, rows: int = 10_000, seed: int = 0) -> Synthetic:
    negative, positive = _rules_of(name)
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.standard_normal((rows, len(COLUMNS))), columns=COLUMNS)
    is_negative = X[SWITCH] < 0
    probability = 1 / (1 + np.exp(np.where(is_negative, negative.formula(X), positive.formula(X))))
    truth = pd.DataFrame(False, index=X.index, columns=COLUMNS)
    truth.loc[is_negative, negative.columns] = True
    truth.loc[~is_negative, positive.columns] = True
    truth[SWITCH] = negative is not positive
    y = pd.Series((rng.random(rows) < probability).astype(int), name="y")
    return Synthetic(X, y, probability, truth)


def describe_truth(name: str) -> str:
    negative, positive = (", ".join(rule.columns) for rule in _rules_of(name))
    if negative == positive:
        return f"Only {negative} matter."
    return f"{negative} matter where {SWITCH} is negative, and {positive} elsewhere."


def _rules_of(name: str) -> tuple[_Rule, _Rule]:
    if name not in _RULES:
        raise TabNetLensError(f"There is no synthetic table {name!r}. Use one of syn1 to syn6.")
    return _RULES[name]
