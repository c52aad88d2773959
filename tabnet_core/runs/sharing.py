"""What of a run may reach other people by default: the columns that it uses, and no stray cell."""

import re
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from tabnet_core.runs.spec import RunSpec

# Messages quote names and cells as Python does.
_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")


def without_cells(message: str, known: Iterable[object]) -> str:
    """A message without the cells and lines that it quotes, apart from the `known` names."""
    shown = {repr(str(name)) for name in known}
    return _QUOTED.sub(lambda found: found[0] if found[0] in shown else "[hidden]", message)


def shared_table(table: pd.DataFrame, spec: RunSpec) -> pd.DataFrame:
    """Without the columns that were left out. It splits and trains as the whole table does."""
    table = table[[name for name in table.columns if name in spec.needed]]
    for name in set(spec.exclude) - set(spec.split.names):
        table[name] = float("nan")
    group = spec.split.column
    if spec.split.kind == "group" and group and group not in set(spec.columns) - set(spec.exclude):
        # Numbered as the split numbers them. Who they are is no part of the analysis.
        numbers = pd.Series(pd.factorize(table[group])[0] + 1, table.index)
        table[group] = ("group " + numbers.astype("str")).where(numbers > 0)
    return table


def shared_spec(spec: RunSpec) -> RunSpec:
    """With only as much about the upload as reading new rows takes."""
    used = set(spec.needed) - set(spec.exclude)
    reading = {key: told for key, told in spec.reading.items() if key not in ("choices", "draft")}
    if "types" in reading:  # else it was not made from a file
        reading["format"] = {k: v for k, v in reading["format"].items() if k != "Sheet"}
        reading["types"] = {name: kind for name, kind in reading["types"].items() if name in used}
        reading["fixes"] = [fix for fix in reading["fixes"] if used & set(fix["columns"])]
    names = [*spec.needed, *reading.get("ignored", ())]
    warnings = tuple(without_cells(warning, names) for warning in spec.warnings)
    return replace(spec, reading=reading, original="", warnings=warnings)
