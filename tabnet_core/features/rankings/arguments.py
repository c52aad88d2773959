"""Checks of what `rank_features` takes beside the table."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from tabnet_core.data.splitting import SplitRule, split_keys
from tabnet_core.errors import TabNetLensError, quote_some


def row_keys(kind: Literal["group", "time"], given: Any, frame: pd.DataFrame) -> np.ndarray | None:
    """Each row's group code or time rank, from a column's name or from one value a row."""
    if given is None:
        return None
    argument = f"{kind}s"
    if isinstance(given, str | int):
        if given not in frame.columns:
            raise TabNetLensError(
                f"{argument}={given!r} is not a column of X. Pass a column's name, or one value "
                "for each row."
            )
        given = frame[given]
    if np.ndim(given) != 1 or len(given) != len(frame):
        raise TabNetLensError(
            f"`{argument}` has shape {np.shape(given)}, but X has {len(frame):,} rows. "
            "Pass one value for each row."
        )
    return split_keys(pd.Series(given).to_frame(argument), SplitRule(kind, argument))


def check_together(together: Any, names: Iterable[str]) -> dict[str, list[str]]:
    """Groups of columns by name, all as text."""
    if together is None:
        return {}
    if not isinstance(together, Mapping) or not all(
        map(pd.api.types.is_list_like, together.values())
    ):
        raise TabNetLensError(
            f"together={together!r} is not valid. Give each group a name and a list of columns, "
            "as in {'address': ['lat', 'long']}."
        )
    groups = {str(name): list(dict.fromkeys(map(str, own))) for name, own in together.items()}
    members = pd.Index([column for columns in groups.values() for column in columns])
    if not all(name.strip() and columns for name, columns in groups.items()):
        raise TabNetLensError("A group in `together` is empty. Give it a name and some columns.")
    if unknown := list(members.difference(list(names))):
        raise TabNetLensError(
            f"`together` names {quote_some(unknown)}, but there is no such column to rank. "
            "Check the spelling."
        )
    if members.has_duplicates:
        raise TabNetLensError(
            f"More than one group holds {quote_some(list(members[members.duplicated()]))}. "
            "Put each column in one group at most."
        )
    return groups
