"""Everything known so far about one problem's columns. The library, page and report all read it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from tabnet_core.data.design import sample_rows
from tabnet_core.data.problem import Problem
from tabnet_core.features.rankings.compute.likeness import likeness
from tabnet_core.features.rankings.compute.needed import Needs
from tabnet_core.features.rankings.compute.noise_floor import (
    MATTERS,
    NOISE,
    UNCLEAR,
    NoiseFloor,
    count_levels,
)
from tabnet_core.features.rankings.compute.own import OwnRanking
from tabnet_core.features.rankings.compute.scores import FirstPass, consensus_ranks, to_ranks
from tabnet_core.features.rankings.compute.verdicts import (
    CANNOT_TELL,
    COVERED,
    NEEDED,
    Verdicts,
)
from tabnet_core.features.rankings.methods import CONSENSUS, Method, all_methods, name_of

_DISAGREEMENT = ["column", "high_method", "high_rank", "low_method", "low_rank", "reason"]
_MOST_LISTED = 8
_ROWS_FOR_LIKENESS, _COLUMNS_FOR_LIKENESS = 2_000, 200
_MANY_LEVELS = 50
_STRETCHED = 0.05  # the middle 80% of the values, as a share of their range


@dataclass(frozen=True, eq=False)
class Findings:
    """Frames have one row for each column of the problem, in the table's order."""

    problem: Problem
    first: FirstPass  # with at least one ranking
    repeats: pd.DataFrame | None = None  # the joined results of `run_repeat`
    needs: Needs | None = None
    own: Mapping[str, OwnRanking] = field(default_factory=dict)
    useful: Mapping[str, bool] = field(default_factory=dict)  # by model, where the run knows best

    @property
    def methods(self) -> list[Method]:
        return [all_methods()[key] for key in self.first.rankings]

    @property
    def leading(self) -> list[str]:
        """The methods to set side by side: the main six, unless too few of them were asked for."""
        keys = [method.key for method in self.methods if method.is_leading]
        return keys if len(keys) > 3 else list(self.first.rankings)

    @property
    def shap_models(self) -> list[str]:
        return [name for name in ("tabnet", "xgboost") if f"shap_{name}" in self.first.rankings]

    @property
    def weak_models(self) -> list[str]:
        checks = self.first.checks.items()
        return [name for name, check in checks if not self.useful.get(name, check.beats_baseline)]

    @cached_property
    def counted(self) -> list[str]:
        """The methods in the consensus: not those on a weak model, unless no others are left."""
        sound = [method.key for method in self.methods if method.model not in self.weak_models]
        return sound or list(self.first.rankings)

    @cached_property
    def levels(self) -> pd.Series:
        """The number of distinct values in each column's training rows."""
        return count_levels(self.problem)["levels"]

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Of the methods, and then of the user's own rankings."""
        names = self.problem.names
        columns = {key: ranking.scores for key, ranking in self.first.rankings.items()}
        own = {name: ranking.filled(names).to_numpy() for name, ranking in self.own.items()}
        return pd.DataFrame(columns | own, index=names, dtype=float)

    @cached_property
    def sizes(self) -> pd.DataFrame:
        """`scores`, with the user's raised to start at zero: below it, ours mean "of no use"."""
        return self.scores - self.scores.min().clip(upper=0) * self.scores.columns.isin(self.own)

    @cached_property
    def repeat_scores(self) -> list[pd.DataFrame]:
        """Of the methods, for each finished repeat; NaN where a method failed in it."""
        if self.repeats is None:
            return []
        real, keys = self.repeats[~self.repeats["is_decoy"]], list(self.first.rankings)
        return [repeat[keys].set_axis(self.problem.names) for _, repeat in real.groupby("repeat")]

    @cached_property
    def shares(self) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """Each score as a part of its method's total, and the least and most over the repeats."""
        sizes = [scores.clip(lower=0) for scores in (self.sizes, *self.repeat_scores)]
        return _with_range([size / size.sum().replace(0, 1) for size in sizes])

    @cached_property
    def ranks(self) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """Of the consensus and each ranking, and the best and the worst over the repeats."""
        seen = [self._ranks_of(scores) for scores in (self.scores, *self.repeat_scores)]
        ranks, best, worst = (frame.astype(int) for frame in _with_range(seen))
        return ranks, best, worst

    def order(self, key: str = CONSENSUS) -> list[str]:
        """Column names from the most important down. Ties keep the table's order."""
        return list(self.ranks[0][key].sort_values(kind="stable").index)

    def _ranks_of(self, scores: pd.DataFrame) -> pd.DataFrame:
        consensus = consensus_ranks(scores[self.counted], self._beats_decoys)
        return pd.concat([consensus, to_ranks(scores)], axis=1)

    @cached_property
    def unranked(self) -> pd.DataFrame:
        """Why a column's rank by a method is no opinion on its place, or else empty text."""
        why = pd.DataFrame("", self.scores.index, self.scores.columns)
        for method in self.methods:
            if method.model:
                why.loc[self.scores[method.key] == 0, method.key] = "not used"
                why.loc[self.first.rankings[method.key].untested, method.key] = "not tested"
        for name, own in self.own.items():
            why.loc[~why.index.isin(own.scores), name] = "not listed"
        return why

    @cached_property
    def noise(self) -> NoiseFloor | None:
        """None until two repeats are done."""
        if self.repeats is None or len(self.repeat_scores) < 2:
            return None
        return NoiseFloor.from_repeats(self.repeats, self.problem.names, list(self.first.rankings))

    @cached_property
    def _beats_decoys(self) -> pd.Series | None:
        return None if self.noise is None else self.noise.verdicts(self.counted) == MATTERS

    @cached_property
    def above_noise(self) -> pd.DataFrame | None:
        return self.noise and self.noise.passes.assign(**{CONSENSUS: self._beats_decoys})

    @cached_property
    def verdicts(self) -> Verdicts:
        masks = self.first.rankings.get("tabnet")
        named = (self.problem.names, masks) if masks else None
        associations = self.first.associations
        return Verdicts.of(self.order(), self.needs, associations, self._beats_decoys, named)

    @cached_property
    def floor_words(self) -> pd.Series | None:
        """How clearly the methods set each column above noise, never at odds with its verdict."""
        if self.noise is None:
            return None
        words = self.noise.verdicts(self.counted).rename("verdict")
        groups = pd.Series({name: self.verdicts[name].group for name in words.index})
        is_open = (groups == CANNOT_TELL) & (words == MATTERS)
        is_faint = (groups == COVERED) & (words == NOISE)
        return words.mask(is_open | is_faint, UNCLEAR).mask(groups == NEEDED, MATTERS)

    def table(self) -> pd.DataFrame:
        """All of it, with a row for each column, in the order of the consensus."""
        verdicts = self.verdicts.table().rename(columns={"group": "verdict"})
        parts = dict(verdicts.map(lambda c: "; ".join(c) if isinstance(c, list) else c).items())
        if self.needs:
            parts["in_smallest_set"] = self.scores.index.to_series().isin(self.needs.smallest)
        frames = {
            "score": self.scores,
            **dict(zip(("share", "share_low", "share_high"), self.shares, strict=True)),
            **dict(zip(("rank", "best_rank", "worst_rank"), self.ranks, strict=True)),
            "above_noise": self.above_noise,
            "floor": self.noise and self.noise.floor,
        }
        for key in self.ranks[0]:
            has = {what: f for what, f in frames.items() if f is not None and key in f}
            parts |= {f"{key}_{what}": frame[key] for what, frame in has.items()}
        return pd.DataFrame(parts).loc[self.order()].rename_axis("column").reset_index()

    @cached_property
    def disagreements(self) -> pd.DataFrame:
        keys = [m.key for m in self.methods if m.key in self.counted and not m.erratic]
        return self._disagreements([*keys, *self.own], _MOST_LISTED)

    @cached_property
    def widest_gap(self) -> pd.DataFrame:
        """The first of the disagreements between the leading methods, if there is one."""
        return self._disagreements([key for key in self.leading if key in self.counted], 1)

    def _disagreements(self, keys: list[str], most: int) -> pd.DataFrame:
        """Columns near the top of one ranking and far down another, the widest gap first."""
        if len(keys) < 2:
            return pd.DataFrame(columns=_DISAGREEMENT)
        ranks, count = self.ranks[0][keys], len(self.scores)
        # A score of nothing is no vote for a column, even where all the others are lower still.
        earned = ranks.where(self.sizes[keys] > 0, count)
        ranks = ranks.mask(self.unranked[keys].isin(["not tested", "not listed"]))
        best, worst = earned.min(axis=1), ranks.max(axis=1)
        notable = (best <= np.clip(count / 2, 2, 10)) & (worst - best >= np.clip(count / 3, 2, 15))
        listed = []
        for name in ((worst + 5) / (best + 5))[notable].nlargest(most).index:
            own = ranks.loc[name].dropna()
            high, low = str(earned.loc[name].idxmin()), str(own.idxmax())
            reason = next(filter(None, self._reasons(name, own, high, low)), "")
            listed.append((name, high, best[name], low, int(worst[name]), reason))
        return pd.DataFrame(listed, columns=_DISAGREEMENT)

    def _reasons(self, name: str, ranks: pd.Series, high: str, low: str) -> Sequence[str]:
        """Those that the data supports, the best first."""
        if high in self.own or low in self.own:
            return [self._shared_signal(name) if high in self.own else ""]
        return [
            self._many_levels(all_methods()[high], name, ranks),
            self._shared_signal(name) if all_methods()[low].model else "",
            *(self._no_effect_alone(name, m.key) for m in self.methods if not m.sees_interactions),
            self._stretched(all_methods()[low], name),
        ]

    def _shared_signal(self, name: str) -> str:
        problem, verdict = self.problem, self.verdicts[name]
        names = list(dict.fromkeys([name, *self.order()[:_COLUMNS_FOR_LIKENESS]]))
        rows = sample_rows(problem.split.train, _ROWS_FOR_LIKENESS, 0)
        places = self.scores.index.get_indexer(pd.Index(names))
        codes, kinds = problem.codes[np.ix_(rows, places)], problem.encoder.is_category[places]
        alike = likeness(codes, kinds, np.array([0]))[0, 1:]
        if alike.max(initial=0) >= 1:
            return f"It nearly duplicates {names[1 + alike.argmax()]}, and a model can use either."
        if others := verdict.covered_by or (
            verdict.need and verdict.need.is_twins and verdict.tested_with
        ):
            return f"It shares its signal with {others[0]}, which a model can use instead."
        return ""

    def _no_effect_alone(self, name: str, key: str) -> str:
        """For a column that matters, yet that a one-column method cannot tell from noise."""
        scores, own = self.scores[key], self.first.associations.get(name)
        if self._beats_decoys is None:
            matters = self.ranks[0].loc[name, CONSENSUS] <= max(2, len(scores) / 4)
        else:
            matters = self._beats_decoys[name] or self.verdicts[name].group == NEEDED
        floor = self.noise.floor.loc[name, key] if self.noise else 0.02 * scores.max()
        if matters and scores[name] <= floor and not (own and own.passes):
            return "It has no effect on its own, and acts only together with other columns."
        return ""

    def _many_levels(self, high: Method, name: str, ranks: pd.Series) -> str:
        levels = self.levels
        many = levels[name] >= max(_MANY_LEVELS, 4 * levels.min(), levels.median())
        if many and high.favours_many_levels and ranks[high.key] < ranks.drop(high.key).min():
            return f"It has many distinct values, which {name_of(high.key)} favours."
        return ""

    def _stretched(self, low: Method, name: str) -> str:
        problem, index = self.problem, self.problem.names.index(name)
        if not low.scales_by_range or problem.encoder.is_category[index]:
            return ""
        values = pd.Series(problem.codes[problem.split.train, index])
        least, lower, upper, most = values.quantile([0, 0.1, 0.9, 1])
        if upper - lower < _STRETCHED * (most - least):
            return (
                f"A few extreme values stretch its range, so to {low.label} most rows look alike."
            )
        return ""


def _with_range(seen: list[pd.DataFrame]) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The first frame, and the least and the most of all."""
    by_column = pd.concat(seen).groupby(level=0, sort=False)
    return seen[0], by_column.min(), by_column.max()
