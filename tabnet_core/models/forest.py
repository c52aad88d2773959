"""A random forest on a problem's codes."""

import time
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tabnet_core.data.problem import Problem
from tabnet_core.models.derived import DerivedInputs
from tabnet_core.models.registry import Model
from tabnet_core.parallel import thread_count
from tabnet_core.training.progress import Callback, Progress

# Bounds time and memory on long tables: each tree draws its own rows.
_MOST_ROWS_A_TREE = 10_000
_SMALL_TABLE_ROWS = 2_000
# Every node holds a share for each class, which with hundreds of classes would take gigabytes.
_MANY_CLASSES, _LEAVES_TIMES_CLASSES = 50, 250_000
# Every cut is scored on each class too, so a tree of 1,000 classes takes half a second.
_VERY_MANY_CLASSES, _FEW_TREES = 200, 30


@dataclass(frozen=True, kw_only=True)
class Forest(Model):
    estimator: Any  # scikit-learn's RandomForestClassifier or RandomForestRegressor
    inputs: DerivedInputs
    n_outputs: int
    rows_a_tree: int
    fit_seconds: float
    threads: int

    @classmethod
    def fit(
        cls,
        problem: Problem,
        seed: int = 0,
        progress: Callback | None = None,
        *,
        trees: int | None = None,
    ) -> Self:
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        start, train = time.perf_counter(), problem.split.train
        inputs, values = DerivedInputs.fit(problem, train)
        shared = {
            "n_estimators": trees or (200 if len(train) <= _SMALL_TABLE_ROWS else 100),
            "max_samples": _MOST_ROWS_A_TREE if len(train) > _MOST_ROWS_A_TREE else None,
            "n_jobs": thread_count(),
            "random_state": seed,
        }
        if problem.classes:
            classes = len(problem.classes)
            leaves = _LEAVES_TIMES_CLASSES // classes if classes > _MANY_CLASSES else None
            if classes > _VERY_MANY_CLASSES:
                shared["n_estimators"] = min(trees or _FEW_TREES, _FEW_TREES)
            estimator = RandomForestClassifier(min_samples_leaf=2, max_leaf_nodes=leaves, **shared)
        else:
            # Breiman's third of the columns a split, but not so many that wide tables crawl.
            columns = values.shape[1]
            tried = int(np.ceil(min(columns / 3, 2 * np.sqrt(columns))))
            estimator = RandomForestRegressor(min_samples_leaf=3, max_features=tried, **shared)
        estimator.fit(values, problem.y[train], sample_weight=problem.weights_of(train))
        seconds = time.perf_counter() - start
        if progress:
            progress(Progress(1, 1.0, seconds))
        return cls(
            estimator=estimator,
            inputs=inputs,
            n_outputs=problem.target.width,
            rows_a_tree=min(len(train), _MOST_ROWS_A_TREE),
            fit_seconds=seconds,
            threads=thread_count(),
        )

    @property
    def size_bytes(self) -> int:
        states = (tree.tree_.__getstate__() for tree in self.estimator.estimators_)
        return sum(state["nodes"].nbytes + state["values"].nbytes for state in states)

    @property
    def feature_importances(self) -> np.ndarray:
        """The mean decrease in impurity, by the user's columns."""
        return self.inputs.folded(self.estimator.feature_importances_[None])[0]

    def outputs(self, codes: np.ndarray) -> np.ndarray:
        if self.n_outputs == 1:
            return self.estimator.predict(self.inputs(codes))[:, None]
        probabilities = np.zeros((len(codes), self.n_outputs))  # a class may have no training row
        probabilities[:, self.estimator.classes_] = self.estimator.predict_proba(self.inputs(codes))
        return probabilities
