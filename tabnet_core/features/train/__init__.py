"""Train: did the model learn?"""

from tabnet_core.display.feature import Feature
from tabnet_core.display.trust import Trust
from tabnet_core.features.train.compute import (
    TrainingSummary,
    is_small,
    pretraining_rows,
    train,
    training_summary,
)
from tabnet_core.features.train.views import VIEWS, trust_in
from tabnet_core.runs.spec import RunSpec

__all__ = ["is_small", "pretraining_rows", "train", "training_summary", "trust_in"]


def training_headline(summary: TrainingSummary, spec: RunSpec) -> str:
    """Replaced by `Trust.headline`."""
    return Trust(spec, summary.check).headline


FEATURE = Feature(
    page="train", title="Train", icon="model_training", group="Start", position=20, views=VIEWS
)
