"""scikit-learn's manners around a fitted network: tables in, labels out, fitted attributes."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.metrics import r2_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

import tabnet_core
from tabnet_core.data.cells import as_labels
from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensWarning
from tabnet_core.models.arguments import seed_from
from tabnet_core.models.cautions import find_cautions
from tabnet_core.models.inputs import Header, problem_of_fit, scored_rows
from tabnet_core.models.network import PathLike, damaged, read_model
from tabnet_core.models.shapley import explain_with_shap

_SHARED_FIELDS = ("network", "encoder", "features", "history", "device", "threads", "fit_seconds")


class Estimator(BaseEstimator):
    """`model_` does the work. Its `_shown` fields are also attributes here, with an underscore."""

    _kind: ClassVar[Any]  # the class of `model_`
    _shown: ClassVar[tuple[str, ...]]

    @classmethod
    def around(cls, model: Any, header: Header) -> Any:
        """The estimator of a model that was opened from a file."""
        estimator = cls(**model.arguments)
        estimator._header = header
        estimator._hold(model)
        return estimator

    def save(self, path: PathLike) -> None:
        """Write the fitted model to one file, without pickle. `load_model` opens it."""
        check_is_fitted(self)
        self.model_.save(path, parameters=self.get_params(), **asdict(self._header))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """An earlier fit is forgotten, and one that fails leaves the estimator unfitted."""
        self._forget()
        try:
            yield
        except BaseException:
            self._forget()
            raise

    def _problem(self, X: Any, y: Any, sample_weight: Any, eval_set: Any) -> tuple[Problem, int]:
        """The arguments of `fit`, checked, and the seed."""
        self._header, frame = Header.read(X)
        arguments = self.get_params()
        seed = seed_from(arguments["random_state"])
        return problem_of_fit(
            self._header,
            frame,
            y,
            "classification" if is_classifier(self) else "regression",
            sample_weight=sample_weight,
            eval_set=eval_set,
            class_weight=arguments.get("class_weight"),
            exclude=arguments.get("exclude"),
            seed=seed,
        ), seed

    def _hold(self, model: Any) -> None:
        self.model_, labels = model, self._header.labels
        self.n_features_in_ = len(labels)
        if all(isinstance(name, str) for name in labels):
            self.feature_names_in_ = np.array(labels, dtype=object)
        for name in (*_SHARED_FIELDS, *self._shown):
            setattr(self, f"{name}_", getattr(model, name))

    def _forget(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, name)

    def _table(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        return self._header.match(X, type(self).__name__)

    def _codes(self, X: Any) -> np.ndarray:
        """New rows as codes, with a warning if some are unlike the training rows."""
        frame = self._table(X)
        codes = self.model_.encoder.transform(frame)
        if sentence := find_cautions(self.model_, frame, codes).sentence:
            warnings.warn(sentence, TabNetLensWarning, stacklevel=3)
        return codes

    def _by_column(self, values: Any, X: Any) -> pd.DataFrame:
        """(rows, columns) under the user's names and index."""
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(np.asarray(values), index, pd.Index(self._header.labels), copy=False)


class _Supervised(Estimator):
    def shap_values(self, X: Any, *, background: Any = None) -> Any:
        """A `shap.Explanation` that adds up to the prediction, or to each class's probability.

        `background` holds the rows to compare with. By default each column is drawn from its
        distribution in training.
        """
        return explain_with_shap(self, X, background)


class Classifier(ClassifierMixin, _Supervised):
    @property
    def classes_(self) -> np.ndarray:
        """The labels, sorted, in the order of `predict_proba`'s columns."""
        return as_labels(self.model_.classes)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Class probabilities, (rows, classes)."""
        codes = self._codes(X)
        return self.model_.outputs(codes)

    def predict(self, X: Any) -> np.ndarray:
        """The most probable label of each row."""
        codes = self._codes(X)
        return self.classes_[self.model_.outputs(codes).argmax(axis=1)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy. `y` is read as in `fit`, so labels such as intervals work."""
        outputs = self.predict_proba(X)
        truth, outputs, weights = scored_rows(y, sample_weight, outputs, self.model_.classes)
        return float(np.average(outputs.argmax(axis=1) == truth, weights=weights))


class Regressor(RegressorMixin, _Supervised):
    def predict(self, X: Any) -> np.ndarray:
        """The predicted value of each row, in the target's units."""
        codes = self._codes(X)
        return self.model_.outputs(codes)[:, 0]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R². `y` is read as in `fit`, so durations work."""
        truth, predicted, weights = scored_rows(y, sample_weight, self.predict(X), [])
        return float(r2_score(truth, predicted, sample_weight=weights))


# A file names its class, and can name no other.
_SAVED_CLASSES = (
    "SANClassifier",
    "SANRegressor",
    "TabNetClassifier",
    "TabNetPretrainer",
    "TabNetRegressor",
)


def load_model(path: PathLike, *, device: str = "auto") -> Any:
    """Open an estimator that `save` wrote, whichever device it was trained on."""
    description, weights = read_model(path)
    if description.get("class") not in _SAVED_CLASSES:
        raise damaged(path)
    estimator = getattr(tabnet_core, description["class"])
    model = estimator._kind.restore(path, description, weights, device)
    try:
        header = Header.from_json(description["labels"], description["matches_by_name"])
        return estimator.around(model, header)
    except (KeyError, TypeError) as error:
        raise damaged(path) from error
