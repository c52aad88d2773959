"""TabNet as a scikit-learn classifier and regressor, and its pretrainer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from tabnet_core.data.encoding import TableEncoder
from tabnet_core.errors import TabNetLensError
from tabnet_core.models.arguments import check_whole, seed_from
from tabnet_core.models.estimator import Classifier, Estimator, Regressor
from tabnet_core.models.inputs import Header
from tabnet_core.models.tabnet.explanation import Explanation
from tabnet_core.models.tabnet.model import FittedTabNet
from tabnet_core.models.tabnet.pretrainer import DEFAULT_RATIO, FittedPretrainer
from tabnet_core.training.progress import Callback


@dataclass(kw_only=True, repr=False, eq=False)
class _TabNetArguments:
    preset: str = "default"
    n_d: int | None = None
    n_a: int | None = None
    n_steps: int | None = None
    gamma: float | None = None
    lambda_sparse: float | None = None
    n_shared: int | None = None
    n_independent: int | None = None
    mask_type: str | None = None
    virtual_batch_size: int | None = None
    momentum: float | None = None
    n_members: int | None = None
    max_epochs: int | None = None
    patience: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    decay_factor: float | None = None
    decay_every: int | None = None
    exclude: Sequence[str | int] | None = None
    device: str = "auto"
    random_state: Any = None


@dataclass(kw_only=True, repr=False, eq=False)
class _TabNet(_TabNetArguments, Estimator):
    _kind = FittedTabNet
    _shown = ("settings", "feature_importances", "member", "screened_out", "closed")

    max_columns: int | None = None

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        eval_set: Any = None,
        *,
        callback: Callback | None = None,
        pretrained: "TabNetPretrainer | None" = None,
    ) -> Self:
        """Train afresh, and keep the epoch with the lowest validation loss.

        Args:
            X: a DataFrame as it comes (text, booleans, dates, blanks), or an array.
            y: one target a row, matched by position. Rows where it is blank are left out.
            sample_weight: one weight a row.
            eval_set: `[(X_valid, y_valid)]`, rows to stop on, which are never trained on.
            callback: called with each epoch's figures; it stops training by raising.
            pretrained: a fitted `TabNetPretrainer`, whose encoder training starts from.
        """
        with self._fitting():
            problem, seed = self._problem(X, y, sample_weight, eval_set)
            options = {"pretrained": _fitted(pretrained), "watch": self._hold, **self.get_params()}
            self._hold(FittedTabNet.fit(problem, seed, callback, steps=True, **options))
        return self

    def explain(self, X: Any, *, member: int | None = None) -> Explanation:
        """The decision steps behind the predictions for `X`, and the prediction after each.

        A step opens a few columns, and a cell has no influence until it is opened. The last step
        opens the rest, and ends at the model's prediction. `aggregate` is the model's attention
        over all steps. With `member=k`, everything comes from member k of the ensemble.
        """
        codes = self._codes(X)
        members = self.model_.settings.n_members
        if member is not None and check_whole("member", member, least=0) >= members:
            raise TabNetLensError(
                f"member={member} does not exist: this model has {members}. Use 0 to {members - 1}."
            )
        found = self.model_.masks(codes, None if member is None else int(member))
        if not self.model_.classes:
            found = replace(found, predictions=found.predictions[..., 0], start=found.start[0])
        return replace(found, aggregate=self._by_column(found.aggregate, X))


@dataclass(kw_only=True, repr=False, eq=False)
class TabNetClassifier(_TabNet, Classifier):
    """TabNet for class labels.

    An argument left as None takes the preset's value, which may follow the table's shape.

    Args:
        preset: "default"; "fast", one small fit that closes no column; "thorough", larger and
            slower; or "paper", the network as published.
        n_d, n_a: the widths of a step's decision, and of what it passes to the next attention.
        n_steps: the number of decision steps: by default 5, and 3 within each member.
        gamma: how freely later steps reuse a column; 1 discourages it most.
        lambda_sparse: the weight of the loss that favours masks with few columns.
        n_shared, n_independent: GLU layers that all steps share, and that each has to itself.
        mask_type: "sparsemax" or "entmax".
        virtual_batch_size, momentum: of ghost batch norm, which a size turns on in any preset.
        n_members: networks trained side by side and averaged.
        max_epochs, patience: the most epochs, and how many without progress end training. With
            `max_epochs` there are no trial fits, so no column is closed.
        batch_size, learning_rate: of the optimiser.
        decay_factor, decay_every: the rate is multiplied by the factor every so many updates.
        exclude: columns that get no attention and have no influence.
        max_columns: the most cells of a row that its prediction may rest on. Which they are
            follows the row. It usually costs some accuracy.
        class_weight: None, "balanced", or a dictionary of labels and weights.
        device: "auto" (CUDA when present), "cpu", "cuda", "cuda:N" or "mps".
        random_state: a seed. Global random state is never read or changed.

    Attributes:
        classes_: the labels, in the order of `predict_proba`'s columns.
        feature_importances_: the mean aggregate mask over the rows given to `fit`.
        member_: the member whose masks are closest to those of the ensemble.
        screened_out_: the columns that screening dropped from a very wide table.
        closed_: the columns that out-of-fold rows could do without. Their masks are exactly 0.
        history_: a DataFrame of each epoch's losses and validation metric; `trial` is 0 in the
            fit that was kept.
        device_, fit_seconds_: where training ran, and how long it took.
    """

    class_weight: Any = None


class TabNetRegressor(_TabNet, Regressor):
    """TabNet for a numeric target. It takes `TabNetClassifier`'s arguments but `class_weight`."""

    def predict_interval(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        """(rows, 2): a low and a high value, between which about `coverage` of new rows fall.

        The width follows the row. It holds for rows like those of training, and on average.
        """
        codes = self._codes(X)
        return self.model_.interval(codes, coverage)


@dataclass(kw_only=True, repr=False, eq=False)
class TabNetPretrainer(_TabNetArguments, Estimator):
    """Learns from rows that need no target. Pass it to `fit(pretrained=...)`, or call `impute`.

    It takes `TabNetClassifier`'s arguments but `class_weight` and `max_columns`, and:

    Args:
        pretraining_ratio: the share of cells hidden in each batch.
    """

    _kind = FittedPretrainer
    _shown = ("settings",)

    pretraining_ratio: float = DEFAULT_RATIO

    def fit(self, X: Any, y: Any = None, *, callback: Callback | None = None) -> Self:
        """Train afresh on `X`, stopping on some held-out rows. `y` is ignored."""
        with self._fitting():
            self._header, frame = Header.read(X)
            seed, encoder = seed_from(self.random_state), TableEncoder.infer(frame)
            options = {"watch": self._hold, **self.get_params()}
            self._hold(FittedPretrainer.fit(frame, seed, callback, encoder=encoder, **options))
        return self

    def impute(self, X: Any) -> pd.DataFrame:
        """A copy of `X` with its blanks filled, in its own units and levels.

        Other cells are untouched. A constant or excluded column is filled with its median or
        commonest level, and one that was blank throughout training stays blank.
        """
        codes = self._codes(X)
        return self.model_.impute(self._table(X), codes)


def _fitted(pretrained: Any) -> FittedPretrainer | None:
    if pretrained is None:
        return None
    if not isinstance(pretrained, TabNetPretrainer) or not pretrained.__sklearn_is_fitted__():
        raise TabNetLensError(
            "pretrained must be a fitted TabNetPretrainer. Pass TabNetPretrainer().fit(X)."
        )
    return pretrained.model_
