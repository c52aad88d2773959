"""Open a saved model."""

from typing import Any

import tabnet_core
from tabnet_core.models.files import PathLike, damaged, read_model
from tabnet_core.training.devices import choose_device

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
    chosen = choose_device(device)
    description, weights = read_model(path)
    if not isinstance(description, dict) or description.get("class") not in _SAVED_CLASSES:
        raise damaged(path)
    try:
        model = getattr(tabnet_core, description["class"])._restore(description, weights)
    except (KeyError, IndexError, TypeError, ValueError, RuntimeError) as error:
        raise damaged(path) from error
    model.network_.to(chosen)
    return model
