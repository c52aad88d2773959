"""What every model offers. Rankings, folds, tuning and stages know models only by this."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem
from tabnet_core.training.progress import Callback


class Model(ABC):
    """A fitted model. A subclass is a dataclass, and one line in `registry.MODELS` names it."""

    fit_seconds: float = 0.0
    device: str = "cpu"
    threads: int = 1
    note: str = ""  # what it chose on the validation rows, as a sentence
    is_cut_short: bool = False  # it was still improving when its budget ran out

    @classmethod
    @abstractmethod
    def fit(cls, problem: Problem, seed: int = 0, progress: Callback | None = None) -> Self:
        """Learn from the training rows and stop on the validation rows, by the problem's weights.

        A model's own settings follow as keywords. `progress` cancels the fit by raising.
        """

    @abstractmethod
    def outputs(self, codes: np.ndarray) -> np.ndarray:
        """(rows, classes) of probabilities, or (rows, 1) in the target's units."""

    @property
    @abstractmethod
    def size_bytes(self) -> int: ...

    def curve(self) -> pd.DataFrame | None:
        """For a model that learns in rounds: seconds, and valid_loss as log loss or RMSE."""
        return None

    def save(self, path: Path) -> None:
        """Only the models that a run stores have this and `load`. The others are fitted again."""
        raise NotImplementedError

    @classmethod
    def load(cls, path: Path, device: str = "auto") -> Self:
        raise NotImplementedError
