"""The user's own rankings: an expert's, a paper's, another tool's."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.errors import TabNetLensError, TabNetLensWarning, quote_some
from tabnet_core.features.rankings.methods import CONSENSUS, RANDOM, all_methods
from tabnet_core.runs.run import Run
from tabnet_core.words import counted

_MOST_RANKINGS, _LONGEST_NAME = 4, 40


@dataclass(frozen=True)
class OwnRanking:
    scores: dict[str, float]  # by the table's names; higher matters more
    unmatched: list[str]  # names in it that are no column to rank

    def filled(self, names: Sequence[str]) -> pd.Series:
        """The columns that it does not list come last."""
        scores = pd.Series(self.scores).reindex(names)
        lowest, spread = scores.min(), np.ptp(scores.dropna())
        return scores.fillna(0 if lowest > 0 else lowest - (spread or 1) / len(names))

    def caution(self, name: str) -> str:
        if not (count := len(self.unmatched)):
            return ""
        return (
            f"In the ranking {name!r}, {counted(count, 'name matches', 'names match')} no column "
            f"that is ranked here: {quote_some(self.unmatched, 20)}. Check the spelling."
        )


@dataclass(frozen=True)
class OwnRankings:
    """A choice that is kept with the run."""

    by_name: dict[str, OwnRanking]


def own_rankings(run: Run) -> dict[str, OwnRanking]:
    return chosen.by_name if (chosen := run.choice(OwnRankings)) else {}


def add_rankings(run: Run, rankings: Mapping[str, OwnRanking]) -> None:
    """One of the same name is replaced."""
    run.choose(OwnRankings(_few_enough({**own_rankings(run), **rankings})))


def checked_rankings(given: Any, names: Sequence[str]) -> dict[str, OwnRanking]:
    """From scores by column, by the ranking's name. It warns of names that match no column."""
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise TabNetLensError(
            "Give each ranking a name, and scores by column, as in {'expert': {'age': 3}}."
        )
    found = {str(name): matched(str(name), scores, names) for name, scores in given.items()}
    for caution in filter(None, (own.caution(name) for name, own in found.items())):
        warnings.warn(caution, TabNetLensWarning, stacklevel=3)
    return _few_enough(found)


def matched(name: str, scores: Any, names: Sequence[str]) -> OwnRanking:
    """A name that differs from one column's only in case, spaces or underscores is that column."""
    if name in (CONSENSUS, RANDOM, *all_methods()) or not 0 < len(name.strip()) <= _LONGEST_NAME:
        raise TabNetLensError(
            f"A ranking cannot be called {name!r}. Give it a name of up to {_LONGEST_NAME} "
            "characters that is none of our methods'."
        )
    if isinstance(scores, pd.DataFrame):
        scores = read_ranking(scores)
    if not isinstance(scores, pd.Series | Mapping):
        raise TabNetLensError(f"The ranking {name!r} has no names. Pass a Series by column name.")
    cells = pd.Series(scores).dropna().rename(str)
    values = pd.to_numeric(cells, errors="coerce").astype(float)
    if bad := list(values.index[~np.isfinite(values)]):
        raise TabNetLensError(
            f"In the ranking {name!r}, the score of {quote_some(bad)} is not a finite number. "
            "Correct it, or leave it blank."
        )
    loose = pd.Series(names, [_loosely(own) for own in names], dtype=object)
    exact, alike = set(names), loose[~loose.index.duplicated(keep=False)].to_dict()
    values = values.rename(lambda own: own if own in exact else alike.get(_loosely(own), own))
    if twice := list(values.index[values.index.duplicated()].unique()):
        raise TabNetLensError(
            f"The ranking {name!r} scores {quote_some(twice)} more than once. Keep one score each."
        )
    if not (known := values.index.isin(exact)).any():
        raise TabNetLensError(
            f"No name in the ranking {name!r} is a column that is ranked here. "
            f"Use names such as {quote_some(list(names))}."
        )
    return OwnRanking(values[known].to_dict(), list(values.index[~known]))


def read_ranking(table: pd.DataFrame) -> pd.Series:
    """Scores by name, from two columns in either order. Under the heading "rank", 1 is the best."""
    if table.shape[1] != 2:
        raise TabNetLensError(
            f"A ranking has two columns, a name and a score, and this has {table.shape[1]:,}. "
            "Keep just those two."
        )
    is_number = list(map(pd.api.types.is_numeric_dtype, table.dtypes))
    (_, names), (heading, scores) = [*table.items()][:: -1 if is_number == [True, False] else 1]
    if _loosely(str(heading)) in ("rank", "ranks") and any(is_number):
        scores = scores.max() + 1 - scores
    return scores.set_axis(names.astype(object))[names.notna().to_numpy()]


def _loosely(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())


def _few_enough(rankings: dict[str, OwnRanking]) -> dict[str, OwnRanking]:
    if len(rankings) > _MOST_RANKINGS:
        raise TabNetLensError(f"At most {_MOST_RANKINGS} rankings of your own fit. Remove one.")
    return rankings
