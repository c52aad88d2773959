"""Changes to a table's cells or rows that a user accepted, kept so they can be made again."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from tabnet_core.errors import quote_some

OTHER_LEVEL = "(other)"


@dataclass(frozen=True)
class Fix:
    """`values` are the ones to blank, the spellings to merge into, the levels to keep, or the
    classes to drop. Duplicates are rows that agree in all of `columns`."""

    action: Literal["blank", "merge_labels", "keep_levels", "drop_classes", "drop_duplicates"]
    columns: tuple[str, ...]
    values: tuple[str | float, ...] = ()

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Fix":
        return cls(saved["action"], tuple(saved["columns"]), tuple(saved["values"]))

    @property
    def drops_rows(self) -> bool:
        """Such a fix is for learning only: new rows all get their predictions."""
        return self.action in ("drop_classes", "drop_duplicates")

    def describe(self) -> str:
        columns, values = quote_some(self.columns, 3), quote_some(self.values, 3)
        return {
            "blank": f"{values} counts as blank in {columns}.",
            "merge_labels": f"Labels that differ only in case or spaces are merged in {columns}.",
            "keep_levels": f"All but the {len(self.values)} commonest levels of {columns} "
            f"are {OTHER_LEVEL}.",
            "drop_classes": f"Rows with {values} as {columns} are left out.",
            "drop_duplicates": "Repeats of a row are left out.",
        }[self.action]


def label_key(label: str) -> str:
    """What is left of a label without case, spaces and a final full stop."""
    return "".join(unicodedata.normalize("NFKC", label).casefold().split()).removesuffix(".")


def apply_fixes(table: pd.DataFrame, fixes: Iterable[Fix]) -> pd.DataFrame:
    """A changed copy. Columns that the table lacks are passed over."""
    for fix in fixes:
        columns = [name for name in fix.columns if name in table.columns]
        if not columns:
            continue
        if fix.action == "drop_duplicates":
            table = table[~pd.util.hash_pandas_object(table[columns], index=False).duplicated()]
        elif fix.action == "drop_classes":
            table = table[~table[columns[0]].isin(fix.values)]
        else:
            table = table.copy(deep=False)
            for name in columns:
                table[name] = _fixed(table[name], fix)
    return table


def _fixed(cells: pd.Series, fix: Fix) -> pd.Series:
    if fix.action == "blank":
        return cells.mask(cells.isin(fix.values))
    if isinstance(cells.dtype, pd.CategoricalDtype):  # merged levels would have no order
        cells = cells.astype("str")
    if not isinstance(cells.dtype, pd.StringDtype):  # its type was changed after the fix
        return cells
    if fix.action == "keep_levels":
        return cells.where(cells.isin(fix.values) | cells.isna(), OTHER_LEVEL)
    spelling = {label_key(str(label)): label for label in fix.values}
    merged = {label: spelling.get(label_key(label), label) for label in cells.dropna().unique()}
    return cells.map(merged).astype(cells.dtype)
