"""What every estimator with a network shares: reading tables, placing the network, saving."""

import time
import warnings
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn

from tabnet_core.data.encoding import TableEncoder, as_frame, plain_level
from tabnet_core.data.features import Features
from tabnet_core.errors import TabNetLensError, TabNetLensWarning
from tabnet_core.models.files import PathLike, write_model
from tabnet_core.training.devices import choose_device, with_cpu_fallback
from tabnet_core.training.loop import Objective, train
from tabnet_core.training.progress import Callback
from tabnet_core.training.schedule import Schedule


class NetworkEstimator(BaseEstimator):
    """A subclass builds its network from its fitted attributes, and says how to save those."""

    device: str
    random_state: Any
    features_: Features

    def save(self, path: PathLike) -> None:
        """Write the fitted model to one file, without pickle. `load_model` opens it."""
        check_is_fitted(self)
        parameters = {name: _plain(value) for name, value in self.get_params().items()}
        description = {"class": type(self).__name__, "parameters": parameters, **self._describe()}
        write_model(path, description, self.network_.state_dict())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "network_")

    def _build_network(self, generator: torch.Generator) -> nn.Module:
        raise NotImplementedError

    def _begin_fit(self, X: Any) -> pd.DataFrame:
        """Forget any earlier fit, and return `X` as a table."""
        self._forget()
        self._started = time.perf_counter()
        frame = _as_table(X, fitting=True)
        self.n_features_in_ = frame.shape[1]
        if all(isinstance(name, str) for name in frame.columns):
            self.feature_names_in_ = np.array(frame.columns, dtype=object)
        self._labels = [plain_level(name) for name in frame.columns]
        self._matches_by_name = not isinstance(X, np.ndarray | list)
        return frame

    def _train(
        self,
        objective_for: Callable[[nn.Module], Objective],
        schedule: Schedule,
        seed: int,
        callback: Callback | None,
        prepare: Callable[[Any], object] = lambda network: None,
    ) -> None:
        """Build, `prepare` and train a network. A fit that fails leaves the estimator unfitted."""

        def work(device: torch.device) -> None:
            generator = torch.Generator().manual_seed(seed)
            self.network_ = self._build_network(generator)
            prepare(self.network_)
            objective = objective_for(self.network_.to(device))
            history = train(self.network_, objective, schedule, generator, callback)
            self.history_ = pd.DataFrame(map(asdict, history))
            self.device_, self.threads_ = str(device), torch.get_num_threads()

        try:
            with torch.enable_grad():
                with_cpu_fallback(work, choose_device(self.device))
        except BaseException:
            self._forget()
            raise

    def _end_fit(self) -> Self:
        self.fit_seconds_ = time.perf_counter() - self._started
        del self._started
        return self

    def _forget(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, name)

    def _table(self, X: Any) -> pd.DataFrame:
        """New rows under the training names. Without names on both sides, order decides."""
        frame = _as_table(X, fitting=False)
        if self._matches_by_name and not isinstance(frame.columns, pd.RangeIndex):
            return frame
        if frame.shape[1] != self.n_features_in_:
            raise TabNetLensError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input. Pass the columns it was trained on."
            )
        return frame.set_axis(self._labels, axis=1)

    def _codes(self, X: Any) -> np.ndarray:
        """New rows as codes, with a warning that counts rows of levels unseen in training."""
        check_is_fitted(self)
        frame = self._table(X)
        codes = self.encoder_.transform(frame)
        seen = {self.encoder_.names[index] for index in self.features_.columns}
        counts = self.encoder_.count_unseen(frame, codes)
        unseen = [f"{count:,} row(s) in {name!r}" for name, count in counts.items() if name in seen]
        if unseen:
            warnings.warn(
                f"Levels that training never saw are read as blank: {', '.join(unseen)}.",
                TabNetLensWarning,
                stacklevel=3,
            )
        return codes

    def _describe(self) -> dict[str, Any]:
        """Everything fitted but the weights, as JSON. Subclasses extend this and `_read`."""
        return {
            "labels": self._labels,
            "matches_by_name": self._matches_by_name,
            "encoder": self.encoder_.to_json(),
            "features": self.features_.to_json(),
            "history": self.history_.to_dict("list"),
            "device": self.device_,
            "threads": self.threads_,
            "fit_seconds": self.fit_seconds_,
        }

    def _read(self, description: dict[str, Any]) -> None:
        self._labels, self._matches_by_name = description["labels"], description["matches_by_name"]
        self.n_features_in_ = len(self._labels)
        if all(isinstance(name, str) for name in self._labels):
            self.feature_names_in_ = np.array(self._labels, dtype=object)
        self.encoder_ = TableEncoder.from_json(description["encoder"])
        self.features_ = Features.from_json(description["features"])
        self.history_ = pd.DataFrame(description["history"])
        self.device_, self.threads_ = description["device"], description["threads"]
        self.fit_seconds_ = description["fit_seconds"]

    @classmethod
    def _restore(cls, description: dict[str, Any], weights: dict[str, Tensor]) -> Self:
        parameters = {
            name: dict(value["pairs"]) if isinstance(value, dict) else value
            for name, value in description["parameters"].items()
        }
        model = cls(**parameters)
        model._read(description)
        model.network_ = model._build_network(torch.Generator()).eval()
        model.network_.load_state_dict(weights)
        return model


def _as_table(X: Any, *, fitting: bool) -> pd.DataFrame:
    if not isinstance(X, pd.DataFrame) and not hasattr(X, "to_pandas"):
        try:
            X = check_array(
                np.array(X, dtype=object) if isinstance(X, list) else X,
                dtype=None,
                ensure_all_finite=False,
                ensure_min_samples=int(fitting),
            )
        except (TypeError, ValueError) as error:
            raise TabNetLensError(f"X is not a dense table of rows and columns. {error}") from error
    frame = as_frame(X)
    if fitting and frame.empty:
        raise TabNetLensError(
            f"X has {len(frame)} rows and {frame.shape[1]} columns. Pass a table with some of each."
        )
    return frame


def _plain(value: Any) -> Any:
    """A constructor argument as JSON. Mappings become pairs, whose keys keep their types."""
    if isinstance(value, Mapping):
        return {"pairs": [[_plain(key), _plain(item)] for key, item in value.items()]}
    if isinstance(value, list | tuple | set | np.ndarray | pd.Index):
        return [_plain(item) for item in value]
    if value is None or isinstance(value, np.random.RandomState | np.random.Generator):
        return None
    return plain_level(value)
