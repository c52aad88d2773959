"""Columns that can teach a model nothing, and are ignored unless the user says otherwise."""

import re
from collections.abc import Iterator, Mapping

import pandas as pd

from tabnet_core.data.checks.finding import Finding
from tabnet_core.data.choices import Remedy
from tabnet_core.data.summaries import ColumnSummary
from tabnet_core.errors import quote_some

_FEWEST_VALUES = 20  # with fewer, every column's values may well all differ
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uid|uuid|guid)$|^id[\W_])|[a-z](Id|ID)$|编号|序号|編號|番号"
    r"|(?i:^(user|customer|patient|order|subject|row|record|client)[\W_]?(id|no\.?|num|number)$)"
)
_COUNTER_NAME = re.compile(r"(?i)^(#|index|idx|key|row|no\.?|nr\.?)$")
_WHY = {
    "empty": "no values",
    "constant": "the same value in every row",
    "id": "an id, which only names a row",
    "free text": "free text, which the models cannot read",
    "groups": "the groups of the split, so test rows would hold only unknown values",
}


def has_id_name(name: str) -> bool:
    return bool(_ID_NAME.search(name))


def why_unusable(cells: pd.Series, summary: ColumnSummary) -> str | None:
    """A key of `_WHY`, or None for a column worth learning from."""
    if summary.distinct == 0:
        return "empty"
    # One value and blanks, as in a column of ticks, is as good as yes and no.
    if summary.distinct == 1 and summary.filled == summary.rows:
        return "constant"
    share = summary.distinct / summary.filled
    if share < 0.5 or summary.kind not in ("number", "category"):
        return None
    is_countable = summary.kind == "category" or summary.is_whole
    if is_countable and summary.distinct >= 8 and has_id_name(summary.name):
        return "id"
    if summary.filled < _FEWEST_VALUES:
        return None
    if summary.kind == "number":
        return "id" if share == 1 and summary.is_whole and _is_numbering(cells, summary) else None
    texts = cells.dropna()[:500]
    if texts.str.count(" ").mean() >= 3 or texts.str.count(r"[一-鿿ぁ-ヿ]").mean() >= 10:
        return "free text"
    return "id" if share >= 0.9 else None


def _is_numbering(cells: pd.Series, summary: ColumnSummary) -> bool:
    """Whole numbers that all differ are often a real quantity, so more is asked of an id."""
    low, high = summary.ends[0][0], summary.ends[-1][0]
    if low < 0 or (low >= 1800 and high <= 2100):  # years
        return False
    span = (high - low + 1) / summary.filled
    if span <= 1.1 or (span <= 2 and cells.is_monotonic_increasing):
        return True
    is_unix_time = any(low >= 0.6 * unit and high <= 2.2 * unit for unit in (1e9, 1e12))
    is_long_code = low >= 1e8 and len(f"{low:.0f}") == len(f"{high:.0f}") and not is_unix_time
    return is_long_code or bool(_COUNTER_NAME.match(summary.name))


def report_ignored(reasons: Mapping[str, str]) -> Iterator[Finding]:
    for reason, why in _WHY.items():
        if names := tuple(name for name in reasons if reasons[name] == reason):
            holds = "is ignored: it holds" if len(names) == 1 else "are ignored: each holds"
            can_help = reason not in ("empty", "constant")
            remedy = Remedy("Use anyway", use=dict.fromkeys(names, True)) if can_help else None
            yield Finding(reason, "note", f"{quote_some(names)} {holds} {why}.", names, remedy)
