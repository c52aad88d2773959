"""Open a saved model as a public estimator."""

from typing import Any

import tabnet_core
from tabnet_core.models.files import PathLike, damaged, read_model
from tabnet_core.models.inputs import Header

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
