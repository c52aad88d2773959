"""Predictions for rows that their members never trained on, and how good they are."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax


@dataclass(frozen=True)
class HeldOut:
    rows: np.ndarray  # positions among the examples that they come from
    logits: np.ndarray  # (members that held each row out, outputs, rows); values for regression
    targets: np.ndarray
    weights: np.ndarray

    @property
    def outputs(self) -> np.ndarray:
        """(rows, outputs): those members' mean probabilities, or value."""
        each = self.logits if self.logits.shape[1] == 1 else softmax(self.logits, axis=1)
        return each.mean(axis=0).T.astype(float)

    def losses(self) -> np.ndarray:
        return training_losses(self.targets, self.outputs)

    def loss(self) -> float:
        loss = np.average(self.losses(), weights=self.weights)
        return float(np.nan_to_num(loss, nan=np.inf, posinf=np.inf))

    def metric(self) -> float:
        """R², AUC for two classes, or accuracy for more."""
        y, outputs = self.targets, self.logits.shape[1]
        if outputs == 1:
            return float(1 - self.losses().mean() / y.var()) if y.var() > 0 else np.nan
        if outputs == 2:
            return float(_auc(y, self.outputs[:, 1]))
        return float(np.mean(self.outputs.argmax(1) == y))


def training_losses(y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Each row's squared error or log loss: what every model here stops on."""
    if outputs.shape[1] == 1:
        return (outputs[:, 0] - y) ** 2
    return -np.log(outputs[np.arange(len(y)), y].clip(min=1e-9))


def _auc(y: np.ndarray, scores: np.ndarray) -> float:
    """By ranks, so that one class alone or a diverged network gives NaN instead of an error."""
    from scipy.stats import rankdata

    positives, negatives = int(y.sum()), int((1 - y).sum())
    if not positives or not negatives:
        return np.nan
    return (rankdata(scores)[y == 1].mean() - (positives + 1) / 2) / negatives
