"""Models whose truth is known, because they are formulas."""

import numpy as np


class Formula:
    def __init__(self, function):
        self.function = function

    def predict(self, X):
        return np.asarray(self.function(X), dtype=float)


class Chance(Formula):
    """The formula gives the probability of "yes"."""

    classes_ = np.array(["no", "yes"])

    def predict_proba(self, X):
        return np.column_stack([1 - self.predict(X), self.predict(X)])
