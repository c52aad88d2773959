"""What the reader had to say, as findings with remedies."""

from collections.abc import Collection, Iterator

from tabnet_core.data.checks.finding import Finding, Severity
from tabnet_core.data.choices import Remedy
from tabnet_core.data.reading.result import PLURALS, Reading

_MOST_LISTED = 5
_DOUBTS = ("ragged", "dates", "decimal", "mixed units", "formulas", "swapped")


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
