"""Columns of levels."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api import types

from tabnet_core.data.cells import (
    FEWEST_ROWS,
    Level,
    cell_text,
    level_key,
    plain_level,
)
from tabnet_core.data.columns.base import (
    Column,
    Record,
    can_read_text,
    content_of,
    is_text,
    read_text,
)
from tabnet_core.errors import TabNetLensError

_FLAG_SPELLINGS = (("false", "0", "no"), ("true", "1", "yes"))


@dataclass(frozen=True)
class Category(Column):
    kind = "category"

    rare: list[int] = field(default_factory=list)  # the codes that a model file holds as digests

    @classmethod
    def claims(cls, cells: pd.Series, written: Record) -> bool:
        return True

    def fit(self, cells: pd.Series) -> Self:
        positions, found = pd.factorize(self.read(cells))
        keys = pd.Series([level_key(value) for value in found.tolist()], dtype=object)
        by_key = dict(zip(keys, map(plain_level, found.tolist()), strict=True))
        levels = sorted(by_key.values(), key=self._place)
        by_position = pd.Series(np.bincount(positions[positions >= 0], minlength=len(keys)))
        counts = by_position.groupby(keys).sum()[[level_key(level) for level in levels]].to_numpy()
        is_flag = all(self._side(key) is not None for key in by_key)
        return replace(
            super().fit(cells),
            levels=levels,
            rare=[] if is_flag else np.flatnonzero(counts < FEWEST_ROWS).tolist(),
            novel_share=float((counts == 1).sum() / max(counts.sum(), 1)),  # by Good and Turing
        )

    def to_json(self) -> dict[str, Any]:
        levels = list(self.levels)
        for code in self.rare:
            levels[code] = self._digest(level_key(levels[code]))
        return super().to_json() | {"levels": levels, "rare": []}

    def _digest(self, key: str) -> str:
        content = f"{self.name}\0{key}".encode(errors="replace")
        return f"(rare level {hashlib.sha256(content).hexdigest()[:16]})"

    def _known(self, keys: list[str]) -> dict[str, int]:
        """The codes of those keys that are levels."""
        code_of = {level_key(level): code for code, level in enumerate(self.levels)}
        found = {key: code_of.get(key if key in code_of else self._digest(key)) for key in keys}
        return {key: code for key, code in found.items() if code is not None}

    def _place(self, level: Level) -> Any:
        return isinstance(level, str), level

    def _typed(self, cells: pd.Series) -> pd.Series:
        is_mixed = cells.dtype.kind == "O" and content_of(cells).startswith("mixed")
        if is_mixed and not all(map(types.is_hashable, cells.tolist())):
            raise TabNetLensError(
                f"Column {cells.name!r} holds lists or dictionaries. "
                "Spread it over columns of single values, or leave it out."
            )
        if not (self.levels and self.written and is_text(cells) and can_read_text()):
            return cells
        # A file's reader would have tidied a padded label, and made a blank of a question mark.
        found = cells.dropna().unique().tolist()
        if not (others := sorted(set(found).difference(self._known(found)))):
            return cells
        tidied = read_text(pd.Series(others, others), self.written).values.astype(object)
        return cells.mask(cells.isin(others), cells.map(tidied))

    def _codes(self, cells: pd.Series) -> np.ndarray:
        positions, found = pd.factorize(self.read(cells))
        keys = [level_key(value) for value in found.tolist()]
        if len(code_of := self._known(keys)) < len(set(keys)):
            code_of = self._other_spellings(keys, cells) | code_of
        codes = [code_of.get(key, np.nan) for key in keys]
        return np.array([*codes, np.nan], dtype=float)[positions]  # a blank's position is -1

    def _other_spellings(self, keys: list[str], cells: pd.Series) -> dict[str, int]:
        """A flag is the same as True, 1 or "yes", and "998 CC" or "Y" a file's 998 or True."""
        known = [level_key(level) for level in self.levels]
        if all(self._side(key) is not None for key in known):
            code_of = {self._side(key): code for code, key in enumerate(known)}
            return {key: code_of[side] for key in keys if (side := self._side(key)) in code_of}
        if cells.dtype.kind in "bfiuM" and set(known).isdisjoint(keys) and can_read_text():
            values = read_text(pd.Series(self.levels), {}).values.dropna()
            return {level_key(value): code for code, value in values.items()}
        return {}

    def _side(self, key: str) -> bool | None:
        no, yes = (key.strip().lower() in spellings for spellings in _FLAG_SPELLINGS)
        return yes if no or yes else None

    def decode(self, codes: np.ndarray) -> pd.Series:
        levels = np.array([*self.levels, None], dtype=object)
        return pd.Series(levels[np.nan_to_num(codes, nan=-1).astype(int)], name=self.name)


@dataclass(frozen=True)
class YesNo(Category):
    """It keeps the table's own two words, and takes any others for them."""

    @classmethod
    def claims(cls, cells: pd.Series, written: Record) -> bool:
        return written.get("kind") == "boolean" or types.is_bool_dtype(cells)

    @property
    def words(self) -> tuple[Level, ...]:
        return tuple(self.written.get("words") or (False, True))

    def _side(self, key: str) -> bool | None:
        own = [str(word).lower() for word in self.words]
        return bool(own.index(key.lower())) if key.lower() in own else super()._side(key)

    def _place(self, level: Level) -> Any:
        return bool(self._side(level_key(level))), str(level)

    def _typed(self, cells: pd.Series) -> pd.Series:
        if types.is_bool_dtype(cells) and not self.written.get("words"):
            return cells
        sides = {cell: self._side(level_key(cell)) for cell in cells.dropna().unique()}
        if None in sides.values() and self.written and can_read_text():
            cells, sides = read_text(cells, self.written).values, {False: False, True: True}
        worded = {cell: cell if side is None else self.words[side] for cell, side in sides.items()}
        return cells.astype(object).map(worded)

    def text(self, cell: Any, digits: int = 6, *, unit: bool = False) -> str:
        side = self._side(level_key(cell))
        return cell_text(cell if side is None else self.words[side])
