"""The models of one problem, each fitted on first use and then shared."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from tabnet_core.data.problem import Problem
from tabnet_core.models.registry import fit_model
from tabnet_core.training.progress import Callback


class Models:
    """Holds the registry's models, fitted on the problem's training rows.

    `settings` gives keyword arguments by model name. `loaders` gives, by model name, a function
    of the progress callback that returns a ready model, such as one saved by an earlier stage.
    Columns in `exclude` are constant in `models.problem` and in every problem made from it.
    """

    def __init__(
        self,
        problem: Problem,
        *,
        seed: int = 0,
        settings: Mapping[str, Mapping[str, Any]] | None = None,
        exclude: Iterable[str] = (),
        loaders: Mapping[str, Callable[[Callback | None], Any]] | None = None,
    ) -> None:
        self.seed = seed
        self.settings = dict(settings or {})
        self.problem = problem.excluding(exclude)
        self._loaders = dict(loaders or {})
        self._held: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        return self.get(name)

    def __setitem__(self, name: str, model: Any) -> None:
        self._held[name] = model

    def get(self, name: str, progress: Callback | None = None) -> Any:
        """The shared model. `progress` hears of the fit, if it takes one."""
        if name not in self._held:
            try:
                loader = self._loaders.get(name)
                self._held[name] = loader(progress) if loader else self.fit(name, progress)
            except Exception as failure:
                # Kept, so that the other methods on this model do not wait for it to fail again.
                self._held[name] = failure
        if isinstance(self._held[name], Exception):
            raise self._held[name]
        return self._held[name]

    def fit(self, name: str, progress: Callback | None = None, **changes: Any) -> Any:
        """A new model with `changes` to its settings. It is not kept."""
        settings = {**self.settings.get(name, {}), **changes}
        return fit_model(name, self.problem, self.seed, progress, **settings)

    def outputs(self, name: str, codes: np.ndarray) -> np.ndarray:
        """(rows, classes) of probabilities, or (rows, 1) in the target's units."""
        return self[name].outputs(codes)
