"""The models of one problem, each fitted on first use and then shared.

The networks are imported inside the functions, so that listing the methods does not load torch.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tabnet_core.data.problem import Problem
from tabnet_core.models.boosting import BoostedTrees, BoostingSettings
from tabnet_core.models.forest import Forest

MODEL_LABELS = {"tabnet": "TabNet", "san": "SAN", "forest": "Random forest", "xgboost": "XGBoost"}


class Models:
    """Holds "tabnet", "san", "forest" and "xgboost", fitted on the problem's training rows.

    `settings` gives keyword arguments by model name. `loaders` gives, by model name, a function
    that returns a ready model, such as one saved by an earlier stage, to use instead of fitting.
    """

    def __init__(
        self,
        problem: Problem,
        *,
        seed: int = 0,
        settings: Mapping[str, Mapping[str, Any]] | None = None,
        loaders: Mapping[str, Callable[[], Any]] | None = None,
    ) -> None:
        self.problem = problem
        self.seed = seed
        self.settings = dict(settings or {})
        self._loaders = dict(loaders or {})
        self._held: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._held:
            try:
                self._held[name] = self._obtain(name)
            except Exception as failure:
                # Kept, so that the other methods on this model do not wait for it to fail again.
                self._held[name] = failure
        if isinstance(self._held[name], Exception):
            raise self._held[name]
        return self._held[name]

    def __setitem__(self, name: str, model: Any) -> None:
        self._held[name] = model

    def outputs(self, name: str, codes: np.ndarray) -> np.ndarray:
        """(rows, classes) of probabilities, or (rows, 1) in the target's units."""
        model = self[name]
        return getattr(model, "predictor_", model).outputs(codes)

    def _obtain(self, name: str) -> Any:
        if name in self._loaders:
            return self._loaders[name]()
        return _FITTERS[name](self.problem, self.seed, dict(self.settings.get(name, {})))


def _fit_tabnet(problem: Problem, seed: int, settings: dict[str, Any]) -> Any:
    from tabnet_core.models.on_problem import fit_on, tabnet_for

    return fit_on(tabnet_for(problem, **{**settings, "random_state": seed}), problem)


def _fit_san(problem: Problem, seed: int, settings: dict[str, Any]) -> Any:
    from tabnet_core.models.on_problem import fit_on
    from tabnet_core.models.san import SANClassifier, SANRegressor

    kind = SANClassifier if problem.is_classification else SANRegressor
    return fit_on(kind(**settings, random_state=seed), problem)


def _fit_forest(problem: Problem, seed: int, settings: dict[str, Any]) -> Any:
    return Forest.fit(problem, random_state=seed, **settings)


def _fit_xgboost(problem: Problem, seed: int, settings: dict[str, Any]) -> Any:
    return BoostedTrees.fit(problem, random_state=seed, settings=BoostingSettings(**settings))


_FITTERS = {
    "tabnet": _fit_tabnet,
    "san": _fit_san,
    "forest": _fit_forest,
    "xgboost": _fit_xgboost,
}
