"""TabNet as a scikit-learn classifier and regressor."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from tabnet_core.data.features import Features
from tabnet_core.errors import TabNetLensError
from tabnet_core.models.arguments import check_whole
from tabnet_core.models.compiling import compiled_form
from tabnet_core.models.explanation import Explanation, TabNetPredictor
from tabnet_core.models.pretrainer import TabNetPretrainer
from tabnet_core.models.rows import Rows
from tabnet_core.models.screening import WIDEST_UNSCREENED, screen_columns
from tabnet_core.models.settings import Settings
from tabnet_core.models.supervised import Classifier, Regressor, SupervisedEstimator
from tabnet_core.models.tabnet_base import TabNetBase
from tabnet_core.models.transfer import inherited_features, inherited_settings
from tabnet_core.nn.tabnet import TabNet
from tabnet_core.training.progress import Callback


class _SupervisedTabNet(TabNetBase, SupervisedEstimator):
    network_: TabNet

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        eval_set: Any = None,
        *,
        callback: Callback | None = None,
        pretrained: TabNetPretrainer | None = None,
    ) -> Self:
        """Train afresh, and keep the epoch with the lowest validation loss.

        Args:
            X: a DataFrame as it comes (text, booleans, dates, blanks), or an array.
            y: one target a row, matched by position. Rows where it is blank are left out.
            sample_weight: one weight a row.
            eval_set: `[(X_valid, y_valid)]`, the rows to stop on. Without it, 15% are held out.
            callback: called with each epoch's figures; it stops training by raising.
            pretrained: a fitted `TabNetPretrainer`, whose encoder training starts from.
        """
        self._fit(X, y, sample_weight, eval_set, callback=callback, pretrained=pretrained)
        compiled_form(self.network_)  # so that the first prediction does not wait for numba
        return self

    def explain(self, X: Any, *, member: int | None = None) -> Explanation:
        """The masks behind the predictions for `X`.

        By default `aggregate` averages the ensemble, and the per-step values come from `member_`,
        the member closest to that average. With `member=k`, everything comes from member k.
        """
        codes = self._codes(X)
        members = self.settings_.n_members
        if member is not None and check_whole("member", member, least=0) >= members:
            raise TabNetLensError(
                f"member={member} does not exist: this model has {members}. Use 0 to {members - 1}."
            )
        shown = self.member_ if member is None else int(member)
        explanation = self.predictor_.explain(codes, shown, alone=member is not None)
        explanation.aggregate.columns = pd.Index(self._labels)
        if isinstance(X, pd.DataFrame):
            explanation.aggregate.index = X.index
        return explanation

    @property
    def predictor_(self) -> TabNetPredictor:
        return TabNetPredictor(self.network_, self.features_, *self._target_scale)

    def _learn(self, train: Rows, valid: Rows | None, seed: int, **options: Any) -> None:
        pretrained = options.get("pretrained")
        columns = self._attended_columns(train.codes)
        if pretrained is None:
            self._plan_afresh(train, columns, seed)
        else:
            self._plan_from(pretrained, len(train))
        dropped = sorted(set(columns).difference(self.features_.columns))
        self.screened_out_ = [self.encoder_.names[index] for index in dropped]

        def start_from_pretrained(network: TabNet) -> None:
            if pretrained is not None:
                network.encoder.load_state_dict(pretrained.network_.encoder.state_dict())

        self.member_ = 0  # so that a callback can call `explain`
        self._train_on(
            train,
            valid,
            self.settings_,
            seed,
            options.get("callback"),
            self.settings_.sparsity_loss,
            prepare=start_from_pretrained,
        )

    def _plan_afresh(self, train: Rows, columns: list[int], seed: int) -> None:
        if self.preset != "paper" and len(columns) > WIDEST_UNSCREENED:
            columns = screen_columns(train, columns, seed)
        self.settings_ = Settings.choose(self.get_params(), len(train), len(columns), self._outputs)
        knots = self.settings_.embedding_width > 0
        self.features_ = Features.fit(
            train.codes, self.encoder_, columns, knots=knots, signal=train.signal()
        )

    def _plan_from(self, pretrained: TabNetPretrainer, rows: int) -> None:
        arguments = self.get_params()
        self.features_ = inherited_features(pretrained, self.encoder_, self._excluded_names())
        own = Settings.choose(arguments, rows, len(self.features_.columns), self._outputs)
        self.settings_ = replace(own, **inherited_settings(pretrained, arguments))

    def _build_network(self, generator: torch.Generator) -> TabNet:
        encoder = self.settings_.build_encoder(self.features_, generator)
        return TabNet(encoder, self._outputs, generator)

    def _summarise(self, codes: np.ndarray, y: np.ndarray) -> None:
        self.feature_importances_, self.member_ = self.predictor_.summarise(codes)

    def _describe(self) -> dict[str, Any]:
        return super()._describe() | {
            "importances": self.feature_importances_.tolist(),
            "member": self.member_,
            "screened_out": self.screened_out_,
        }

    def _read(self, description: dict[str, Any]) -> None:
        super()._read(description)
        self.feature_importances_ = np.array(description["importances"])
        self.member_, self.screened_out_ = description["member"], description["screened_out"]


@dataclass(kw_only=True, repr=False, eq=False)
class TabNetClassifier(_SupervisedTabNet, Classifier):
    """TabNet for class labels.

    An argument left as None takes the preset's value, which may follow the table's shape.

    Args:
        preset: "default"; "thorough", larger and slower; or "paper", the network as published.
        n_d, n_a: the widths of a step's decision, and of what it passes to the next attention.
        n_steps: the number of decision steps.
        gamma: how freely later steps reuse a column; 1 discourages it most.
        lambda_sparse: the weight of the loss that favours masks with few columns.
        n_shared, n_independent: GLU layers that all steps share, and that each has to itself.
        mask_type: "sparsemax" or "entmax".
        virtual_batch_size, momentum: of ghost batch norm, which a size turns on in any preset.
        n_members: networks trained side by side and averaged.
        max_epochs, patience: the most epochs, and how many without progress end training.
        batch_size, learning_rate: of the optimiser.
        decay_factor, decay_every: the rate is multiplied by the factor every so many updates.
        exclude: columns that get no attention and have no influence.
        class_weight: None, "balanced", or a dictionary of labels and weights.
        device: "auto" (CUDA when present), "cpu", "cuda", "cuda:N" or "mps".
        random_state: a seed. Global random state is never read or changed.

    Attributes:
        classes_: the labels, in the order of `predict_proba`'s columns.
        feature_importances_: the mean aggregate mask over the rows given to `fit`.
        member_: the member whose steps `explain` shows by default.
        screened_out_: the columns that screening dropped from a very wide table.
        history_: a DataFrame of each epoch's losses and validation metric.
        device_, fit_seconds_: where training ran, and how long it took.
    """

    class_weight: Any = None


class TabNetRegressor(_SupervisedTabNet, Regressor):
    """TabNet for a numeric target. It takes `TabNetClassifier`'s arguments but `class_weight`."""
