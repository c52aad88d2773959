"""Columns that repeat each other, and rows that repeat across the split."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tabnet_core.data.checks.finding import Finding, Subject, standardised
from tabnet_core.data.choices import Remedy
from tabnet_core.data.fixes import Fix
from tabnet_core.data.summaries import format_share
from tabnet_core.words import counted

_NEAR = 0.995
_FEWEST_ROWS = 30
_MOST_COMPARED_COLUMNS = 10_000
_MOST_RELABELLED_LEVELS = 200
_BLOCK = 1_000
_SEEN_SHARE = 0.01


def check_duplicate_columns(subject: Subject) -> Iterator[Finding]:
    values = subject.sample[0]
    if len(values) < _FEWEST_ROWS:
        return
    original_of = {**_relabelled(subject, values), **_correlated(subject, values)}
    if not original_of:
        return
    pairs = [(subject.inputs[first], subject.inputs[copy]) for copy, first in original_of.items()]
    shown = "; ".join(f"{first!r} and {copy!r}" for first, copy in pairs[:3])
    more = f"; {counted(len(pairs) - 3, 'more pair')}" if len(pairs) > 3 else ""
    text = (
        f"Some columns say almost the same thing: {shown}{more}. They will share their "
        "importance, so each may rank lower than it would alone."
    )
    remedy = Remedy("Keep one of each", use={copy: False for _, copy in pairs})
    names = tuple(dict.fromkeys(name for pair in pairs for name in pair))
    yield Finding("duplicate columns", "note", text, names, remedy)


def _correlated(subject: Subject, values: np.ndarray) -> dict[int, int]:
    """The earliest near-copy of each column. Ranks must agree too, or one outlier would do."""
    columns = np.flatnonzero(subject.is_ordered)[:_MOST_COMPARED_COLUMNS]
    unit = standardised(values[:, columns]).astype(np.float32)
    original_of = {}
    for start in range(0, len(columns), _BLOCK):
        is_near = np.abs(unit[:, start : start + _BLOCK].T @ unit[:, : start + _BLOCK]) >= _NEAR
        for offset, earliest in enumerate(is_near.argmax(axis=1)):
            if earliest < start + offset and is_near[offset, earliest]:
                pair = columns[[start + offset, earliest]]
                ranks = standardised(pd.DataFrame(values[:, pair]).rank().to_numpy())
                if abs(ranks[:, 0] @ ranks[:, 1]) >= 0.98 and _varies(values[:, pair[0]]):
                    original_of[int(pair[0])] = int(pair[1])
    return original_of


def _relabelled(subject: Subject, values: np.ndarray) -> dict[int, int]:
    """Columns that are one another under other labels, such as a name and its code."""
    first_with: dict[bytes, int] = {}
    original_of = {}
    for index, name in enumerate(subject.inputs):
        distinct = subject.summaries[name].distinct
        if distinct <= min(_MOST_RELABELLED_LEVELS, len(values) / 5) and _varies(values[:, index]):
            pattern = pd.factorize(values[:, index], use_na_sentinel=False)[0]
            first = first_with.setdefault(pattern.astype(np.uint8).tobytes(), index)
            if first != index:
                original_of[index] = first
    return original_of


def _varies(cells: np.ndarray) -> bool:
    """Two columns that are nearly always one value can agree by luck."""
    return len(cells) - np.unique(cells, return_counts=True)[1].max() >= 5


def check_duplicate_rows(subject: Subject) -> Iterator[Finding]:
    names = (*subject.inputs, subject.target)
    rng = np.random.default_rng(0)
    # Each row's hash, and what it would be if the columns were unrelated.
    real, by_chance = np.zeros((2, len(subject.rows)), np.uint64)
    for count, name in enumerate(sorted(names, key=lambda n: -subject.summaries[n].distinct)):
        hashes = pd.util.hash_pandas_object(subject.table[name], index=False)
        cells = hashes.to_numpy()[subject.rows]
        real = real * np.uint64(1_000_003) + cells
        by_chance = by_chance * np.uint64(1_000_003) + rng.permutation(cells)
        if count in (0, 4, 30) and _seen_share(real, subject) < _SEEN_SHARE:
            return  # more columns can only tell more rows apart
    share = _seen_share(real, subject)
    # With a few coarse columns, different cases look the same, and that is no fault.
    if share >= _SEEN_SHARE and share > 3 * _seen_share(by_chance, subject):
        text = (
            f"{format_share(share)} of the test rows are exact copies of a training row. "
            "If they are repeats of one record, test scores will look too good."
        )
        remedy = Remedy("Drop the repeats", fix=Fix("drop_duplicates", names))
        yield Finding("duplicate rows", "warning", text, (), remedy)


def _seen_share(hashes: np.ndarray, subject: Subject) -> float:
    return float(pd.Index(hashes[subject.split.test]).isin(hashes[subject.split.train]).mean())
