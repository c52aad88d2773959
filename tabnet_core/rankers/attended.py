"""Which columns a fitted network can read."""

from typing import Any

import numpy as np


def readable_columns(model: Any) -> np.ndarray:
    """Positions of the columns that were neither screened out nor excluded."""
    hidden = {*model.screened_out_, *(getattr(model, "exclude", None) or ())}
    return np.flatnonzero([name not in hidden for name in model.encoder_.names])


def screening_note(model: Any) -> str:
    dropped, total = len(model.screened_out_), len(model.encoder_.names)
    if not dropped:
        return ""
    return (
        f"Trees first screened the {total:,} columns down to {total - dropped:,}; the others "
        "score 0, so this ranking is not independent of the tree methods."
    )
