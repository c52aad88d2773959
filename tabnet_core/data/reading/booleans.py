"""Yes/no columns, in any letter case."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabnet_core.data.reading.blanks import among

# (False, True)
_PAIRS = (
    ("no", "yes"),
    ("false", "true"),
    ("n", "y"),
    ("f", "t"),
    ("nein", "ja"),
    ("falsch", "wahr"),
    ("non", "oui"),
    ("faux", "vrai"),
    ("no", "sí"),
    ("não", "sim"),
    ("否", "是"),
)
_FALSE, _TRUE = ({pair[side] for pair in _PAIRS} for side in (0, 1))
_ENGLISH = {"no", "yes", "false", "true"}


def looks_boolean(cell: str) -> bool:
    return cell.lower() in _ENGLISH


def boolean_words(labels: pa.Array) -> tuple[str, str] | None:
    """The column's words for False and True, if its distinct values are nothing else."""
    if not 0 < len(labels) <= 24:
        return None
    spelling = {label.lower(): label for label in reversed(labels.to_pylist())}
    words = set(spelling)
    for no, yes in _PAIRS:
        # Lone letters are too often something else (F for female), so they need their partner.
        is_mixed_english = words & {no, yes} & _ENGLISH and words <= _ENGLISH | {"y", "n"}
        if words == {no, yes} or is_mixed_english:
            return spelling.get(no, no), spelling.get(yes, yes)
    return None


def parse_booleans(labels: pa.Array) -> np.ndarray:
    """1 for yes, 0 for no, NaN for anything else."""
    lowered = pc.utf8_lower(labels)
    is_true = among(lowered, _TRUE | {"1", "1.0"}).to_numpy(zero_copy_only=False)
    is_false = among(lowered, _FALSE | {"0", "0.0"}).to_numpy(zero_copy_only=False)
    return np.select([is_true, is_false], [1.0, 0.0], np.nan)
