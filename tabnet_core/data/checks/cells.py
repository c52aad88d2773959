"""Checks of what single columns hold: placeholders, near-equal labels, very many levels."""

import re
from collections.abc import Iterator

from tabnet_core.data.checks.finding import Finding, Subject
from tabnet_core.data.checks.unusable import has_id_name
from tabnet_core.data.choices import Remedy
from tabnet_core.data.fixes import Fix, label_key
from tabnet_core.data.summaries import ColumnSummary
from tabnet_core.errors import quote_some
from tabnet_core.words import counted

_MANY_LEVELS = 100
_KEPT_LEVELS = 50
_MOST_COMPARED_LEVELS = 50_000
_NINES = re.compile(r"-?(99+(\.9+|\.25)?|9{2,}[78]|888+)")
_DATE_NAME = re.compile(r"(?i:(^|[\W_])(date|datum|fecha|timestamp)($|[\W_]))|[a-z]Date$|日期|日付")
# A spreadsheet's count of days, 20240131, and Unix time.
_DATE_RANGES = ((2e4, 6e4), (1.9e7, 2.1e7), (6e8, 2.2e9))


def check_placeholders(subject: Subject) -> Iterator[Finding]:
    found: dict[float, dict[str, int]] = {}
    for summary in subject.of_kind("number"):
        for value, count in _placeholders(summary):
            found.setdefault(value, {})[summary.name] = count
    for value, counts in found.items():
        shown = int(value) if value.is_integer() else value
        names = tuple(counts)
        text = (
            f"{shown} stands apart from the other values of {quote_some(names)} "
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


def check_label_spellings(subject: Subject) -> Iterator[Finding]:
    for summary in subject.of_kind("category"):
        if summary.distinct > _MOST_COMPARED_LEVELS:
            continue
        spellings: dict[str, list[str]] = {}
        for label in subject.table[summary.name].value_counts().index:
            spellings.setdefault(label_key(label), []).append(label)
        if groups := [group for group in spellings.values() if len(group) > 1]:
            text = (
                f"{summary.name!r} has labels that differ only in case, spaces or a full stop, "
                f"such as {quote_some(groups[0], 3)}. They count as different levels."
            )
            fix = Fix("merge_labels", (summary.name,), tuple(group[0] for group in groups))
            yield Finding("labels", "warning", text, fix.columns, Remedy("Merge them", fix=fix))


def check_levels(subject: Subject, mistyped: set[str]) -> Iterator[Finding]:
    """`mistyped` columns have many levels because they are numbers, which is said elsewhere."""
    for summary in subject.of_kind("category"):
        name = summary.name
        if summary.distinct <= _MANY_LEVELS or name == subject.target or name in mistyped:
            continue
        text = (
            f"{name!r} has {summary.distinct:,} levels, about "
            f"{counted(round(summary.filled / summary.distinct), 'row')} each. Models can memorise "
            "rare levels, and some rankings overrate such a column."
        )
        kept = subject.table[name].value_counts().index[:_KEPT_LEVELS]
        fix = Fix("keep_levels", (name,), tuple(kept))
        remedy = Remedy(f"Keep the top {_KEPT_LEVELS}", fix=fix)
        yield Finding("levels", "warning", text, (name,), remedy)


def check_numbers(subject: Subject) -> Iterator[Finding]:
    numbers = [summary for summary in subject.of_kind("number") if summary.name != subject.target]
    if names := tuple(summary.name for summary in numbers if summary.infinite):
        text = f"Infinite values in {quote_some(names)} count as blanks."
        yield Finding("infinite", "note", text, names)
    codes = [s for s in numbers if s.is_whole and 2 < s.distinct <= _MANY_LEVELS]
    chosen = subject.choices.options.types
    if names := tuple(s.name for s in codes if has_id_name(s.name) and s.name not in chosen):
        text = f"The numbers in {quote_some(names)} may be codes, whose order means nothing."
        remedy = Remedy("Read as categories", types=dict.fromkeys(names, "category"))
        yield Finding("codes", "note", text, names, remedy)
    if names := tuple(s.name for s in numbers if _may_be_dates(s) and s.name not in chosen):
        text = f"The numbers in {quote_some(names)} may stand for dates."
        remedy = Remedy("Read as dates", types=dict.fromkeys(names, "date"))
        yield Finding("numbered dates", "note", text, names, remedy)


def _may_be_dates(summary: ColumnSummary) -> bool:
    if not summary.ends or not _DATE_NAME.search(summary.name):
        return False
    return any(low < summary.ends[0][0] < summary.ends[-1][0] < high for low, high in _DATE_RANGES)
