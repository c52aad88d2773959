"""Train: did the model learn?"""

from tabnet_core.display.views import Feature
from tabnet_core.features.train.compute import is_small, pretraining_rows, train, training_summary
from tabnet_core.features.train.views import VIEWS, trust_in

__all__ = ["is_small", "pretraining_rows", "train", "training_summary", "trust_in"]

FEATURE = Feature(
    page="train", title="Train", icon="model_training", group="Start", position=20, views=VIEWS
)
