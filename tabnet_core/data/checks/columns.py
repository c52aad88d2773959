"""Checks of columns: how they were read, which teach nothing, and what their cells hold."""

import re
from collections.abc import Collection, Iterator, Mapping

import numpy as np
import pandas as pd

from tabnet_core.data.cells import FEWEST_ROWS
from tabnet_core.data.checks import Finding, Severity, TableSetup, standardised
from tabnet_core.data.choices import Remedy
from tabnet_core.data.design import unit_ranks
from tabnet_core.data.fixes import Fix, label_key
from tabnet_core.data.reading.result import PLURALS, Reading
from tabnet_core.data.summaries import ColumnSummary
from tabnet_core.errors import quote_some
from tabnet_core.words import counted

_MOST_LISTED = 5
_DOUBTS = ("ragged", "dates", "decimal", "mixed units", "formulas", "swapped")
_FEWEST_VALUES = 20  # with fewer, every column's values may well all differ
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uid|uuid|guid)$|^id[\W_])|[a-z](Id|ID)$|编号|序号|編號|番号"
    r"|(?i:^(user|customer|patient|order|subject|row|record|client)[\W_]?(id|no\.?|num|number)$)"
)
_COUNTER_NAME = re.compile(r"(?i)^(#|index|idx|key|row|no\.?|nr\.?)$")
_WHY = {
    "empty": "no values",
    "constant": "the same value in every row",
    "id": "ids or names, which only tell rows apart",
    "groups": "the groups of the split, so test rows would hold only unknown values",
}
_MANY_LEVELS = 100
_KEPT_LEVELS = 50
_MOST_COMPARED_LEVELS = 50_000
_NINES = re.compile(r"-?(99+(\.9+|\.25)?|9{2,}[78]|888+)")
_DATE_NAME = re.compile(r"(?i:(^|[\W_])(date|datum|fecha|timestamp)($|[\W_]))|[a-z]Date$|日期|日付")
# A spreadsheet's count of days, 20240131, and Unix time.
_DATE_RANGES = ((2e4, 6e4), (1.9e7, 2.1e7), (6e8, 2.2e9))
_NEAR = 0.995
_FEWEST_COMPARED_ROWS = 30
_MOST_COMPARED_COLUMNS = 10_000
_MOST_RELABELLED_LEVELS = 200
_BLOCK = 1_000
_FEWEST_UNNAMED_CODES = 40  # with fewer, they may well be days, hours or sizes


def mistyped_columns(reading: Reading) -> list[str]:
    """The columns that a few cells kept from being numbers or dates."""
    return [name for name in reading.misfits if reading.types[name].kind == "category"]


def check_reading(reading: Reading, ignored: Collection[str]) -> Iterator[Finding]:
    for note in reading.notes:
        if note.is_warning:
            has_other = note.other or note.types
            remedy = Remedy(note.other_label, note.other, note.types) if has_other else None
            level: Severity = "warning" if note.topic in _DOUBTS else "note"
            yield Finding(note.topic, level, note.text, (), remedy)
    names = [name for name in mistyped_columns(reading) if name not in ignored]
    groups = [[name] for name in names] if len(names) <= _MOST_LISTED else [names]
    for group in groups:
        misfits = reading.misfits[group[0]]
        others = f" So were {len(group) - 1:,} more columns." if len(group) > 1 else ""
        text = (
            f"{group[0]!r} was read as categories, because some cells are not "
            f"{PLURALS[misfits.kind]}: {misfits.listed}.{others}"
        )
        types = {name: reading.misfits[name].kind for name in group}
        remedy = Remedy("Make those cells blank", types=types)
        yield Finding("mistyped", "warning", text, tuple(group), remedy)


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
    # Long cells that are no free text are names or addresses.
    is_long = texts.str.count(" ").mean() >= 3 or texts.str.count(r"[一-鿿ぁ-ヿ]").mean() >= 10
    return "id" if share >= 0.9 or is_long else None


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


def check_placeholders(setup: TableSetup) -> Iterator[Finding]:
    found: dict[float, dict[str, int]] = {}
    for summary in setup.of_kind("number"):
        for value, count in _placeholders(summary):
            found.setdefault(value, {})[summary.name] = count
    for value, counts in found.items():
        shown = int(value) if value.is_integer() else value
        names = tuple(counts)
        named = shown if sum(counts.values()) >= FEWEST_ROWS else repr(str(shown))  # as a cell
        text = (
            f"{named} stands apart from the other values of {quote_some(names)} "
            f"({counted(sum(counts.values()), 'cell')}). It may stand for a missing value."
        )
        remedy = Remedy(f"Make {shown} blank", fix=Fix("blank", names, (shown,)))
        yield Finding("placeholder", "warning", text, names, remedy)


def _placeholders(summary: ColumnSummary) -> Iterator[tuple[float, int]]:
    """An end of the range that is a telling number, with a gap between it and the rest."""
    if summary.distinct < 3:
        return
    (low, lows), (next_low, next_lows), (next_high, _), (high, highs) = summary.ends
    rest = next_high - next_low
    for value, count, gap in ((low, lows, next_low - low), (high, highs, high - next_high)):
        is_nines = _NINES.fullmatch(f"{value:.15g}") is not None
        is_telling = abs(value) > 900 and (value < 0 or gap > 5 * rest)
        if is_nines and gap > rest / 2 and (count > 1 or is_telling):
            yield value, count
            return
    is_lone_negative = low < 0 <= next_low and summary.distinct >= 10
    is_spike = lows > 3 * next_lows and lows > 3 * summary.filled / summary.distinct
    is_far = low < 0 and low % 100 == 0 and next_low - low > rest
    stands_apart = is_far or (is_lone_negative and (is_spike or low <= -9))
    if stands_apart and low.is_integer() and lows >= 3:
        yield low, lows


def check_label_spellings(setup: TableSetup) -> Iterator[Finding]:
    for summary in setup.of_kind("category"):
        if summary.distinct > _MOST_COMPARED_LEVELS:
            continue
        spellings: dict[str, list[str]] = {}
        for label in setup.table[summary.name].value_counts().index:
            spellings.setdefault(label_key(label), []).append(label)
        if groups := [group for group in spellings.values() if len(group) > 1]:
            text = (
                f"{summary.name!r} has labels that differ only in case, spaces or a full stop, "
                f"such as {quote_some(groups[0], 3)}. They count as different levels."
            )
            fix = Fix("merge_labels", (summary.name,), tuple(group[0] for group in groups))
            yield Finding("labels", "warning", text, fix.columns, Remedy("Merge them", fix=fix))


def check_levels(setup: TableSetup, mistyped: set[str]) -> Iterator[Finding]:
    """`mistyped` columns have many levels because they are numbers, which is said elsewhere."""
    for summary in setup.of_kind("category"):
        name = summary.name
        if summary.distinct <= _MANY_LEVELS or name == setup.target or name in mistyped:
            continue
        text = (
            f"{name!r} has {summary.distinct:,} levels, about "
            f"{counted(round(summary.filled / summary.distinct), 'row')} each. Models can memorise "
            "rare levels, and some rankings overrate such a column."
        )
        kept = setup.table[name].value_counts().index[:_KEPT_LEVELS]
        fix = Fix("keep_levels", (name,), tuple(kept))
        remedy = Remedy(f"Keep the top {_KEPT_LEVELS}", fix=fix)
        yield Finding("levels", "warning", text, (name,), remedy)


def check_numbers(setup: TableSetup) -> Iterator[Finding]:
    numbers = [summary for summary in setup.of_kind("number") if summary.name != setup.target]
    if names := tuple(summary.name for summary in numbers if summary.infinite):
        text = f"Infinite values in {quote_some(names)} count as blanks."
        yield Finding("infinite", "note", text, names)
    chosen = setup.choices.options.types
    if names := tuple(s.name for s in numbers if _may_be_dates(s) and s.name not in chosen):
        text = f"The numbers in {quote_some(names)} may stand for dates."
        remedy = Remedy("Read as dates", types=dict.fromkeys(names, "date"))
        yield Finding("numbered dates", "note", text, names, remedy)


def code_columns(setup: TableSetup) -> list[str]:
    """Whole numbers that repeat and name things, such as zones, so that their order is no help.

    The target must jump from one value to the next. Under an id's name, it is enough that it
    does not follow them smoothly.
    """
    values, y = setup.sample
    if (groups := setup.problem.design.groups) is not None:  # one row for each person
        firsts = np.unique(groups[setup.sampled], return_index=True)[1]
        values, y = values[firsts], y[firsts]
    signal = unit_ranks(setup.problem.target.actual(y))[:, 0] * np.sqrt(len(y))
    found = []
    for name, cells in zip(setup.inputs, values.T, strict=True):
        summary = setup.summaries[name]
        is_open = summary.is_whole and name not in setup.choices.options.types
        if not is_open or not 2 < summary.distinct <= summary.filled / 2:
            continue
        is_dense = summary.distinct > (summary.ends[-1][0] - summary.ends[0][0]) / 4
        if not has_id_name(name) and (summary.distinct < _FEWEST_UNNAMED_CODES or not is_dense):
            continue
        levels = pd.Series(signal).groupby(cells).agg(["mean", "size"])
        means, sizes = levels["mean"].to_numpy(), levels["size"].to_numpy()
        if len(levels) < 3 or np.median(sizes) < 2:
            continue
        # Two mean squares, which are 1 by chance: of the levels, and of steps between neighbours.
        spread = np.mean(sizes * means**2)
        steps = np.mean(np.diff(means) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1]))
        clear = 1 + 6 * np.sqrt(2 / len(levels))
        is_smooth = spread > clear and steps - 1 < (spread - 1) / 4
        is_jumpy = steps > max(clear, 4) and steps - 1 > 0.7 * (spread - 1)
        if is_jumpy or (has_id_name(name) and not is_smooth):
            found.append(name)
    return found


def report_codes(names: list[str]) -> Iterator[Finding]:
    if names:
        text = f"The numbers in {quote_some(names)} seem to be codes, so they are categories."
        remedy = Remedy("Undo", types=dict.fromkeys(names, "number"))
        yield Finding("codes", "note", text, tuple(names), remedy)


def _may_be_dates(summary: ColumnSummary) -> bool:
    if not summary.ends or not _DATE_NAME.search(summary.name):
        return False
    return any(low < summary.ends[0][0] < summary.ends[-1][0] < high for low, high in _DATE_RANGES)


def check_duplicate_columns(setup: TableSetup) -> Iterator[Finding]:
    values = setup.sample[0]
    if len(values) < _FEWEST_COMPARED_ROWS:
        return
    original_of = {**_relabelled(setup, values), **_correlated(setup, values)}
    if not original_of:
        return
    pairs = [(setup.inputs[first], setup.inputs[copy]) for copy, first in original_of.items()]
    shown = "; ".join(f"{first!r} and {copy!r}" for first, copy in pairs[:3])
    more = f"; {counted(len(pairs) - 3, 'more pair')}" if len(pairs) > 3 else ""
    text = (
        f"Some columns say almost the same thing: {shown}{more}. They will share their "
        "importance, so each may rank lower than it would alone."
    )
    remedy = Remedy("Keep one of each", use={copy: False for _, copy in pairs})
    names = tuple(dict.fromkeys(name for pair in pairs for name in pair))
    yield Finding("duplicate columns", "note", text, names, remedy)


def _correlated(setup: TableSetup, values: np.ndarray) -> dict[int, int]:
    """The earliest near-copy of each column. Ranks must agree too, or one outlier would do."""
    columns = np.flatnonzero(setup.is_ordered)[:_MOST_COMPARED_COLUMNS]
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


def _relabelled(setup: TableSetup, values: np.ndarray) -> dict[int, int]:
    """Columns that are one another under other labels, such as a name and its code."""
    first_with: dict[bytes, int] = {}
    original_of = {}
    for index, name in enumerate(setup.inputs):
        distinct = setup.summaries[name].distinct
        if distinct <= min(_MOST_RELABELLED_LEVELS, len(values) / 5) and _varies(values[:, index]):
            pattern = pd.factorize(values[:, index], use_na_sentinel=False)[0]
            first = first_with.setdefault(pattern.astype(np.uint8).tobytes(), index)
            if first != index:
                original_of[index] = first
    return original_of


def _varies(cells: np.ndarray) -> bool:
    """Two columns that are nearly always one value can agree by luck."""
    return len(cells) - np.unique(cells, return_counts=True)[1].max() >= 5
