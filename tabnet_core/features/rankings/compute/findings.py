"""All that is known of one problem's columns, and the verdict on each in every page's words."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from tabnet_core.data.design import sample_rows
from tabnet_core.data.problem import Problem
from tabnet_core.display.labels import shorten
from tabnet_core.display.views import DoesNotApply, position_of
from tabnet_core.features.rankings.compute.association import Association
from tabnet_core.features.rankings.compute.likeness import likeness
from tabnet_core.features.rankings.compute.needed import FALSE_DISCOVERY_RATE, Need, Needs
from tabnet_core.features.rankings.compute.noise_floor import (
    MATTERS,
    NOISE,
    UNCLEAR,
    NoiseFloor,
    count_levels,
)
from tabnet_core.features.rankings.compute.scores import (
    FirstPass,
    OwnRanking,
    consensus_ranks,
    to_ranks,
)
from tabnet_core.features.rankings.methods import CONSENSUS, Method, all_methods, name_of
from tabnet_core.words import counted, in_words, listed

GROUPS = NEEDED, COVERED, CANNOT_TELL, NO_SIGNAL = "needed", "covered", "cannot tell", "no signal"

_MOST_NAMED, _LONGEST = 3, 80


@dataclass(frozen=True)
class ColumnVerdict:
    name: str
    group: str | None  # None until the test of needed columns is done
    note: str  # a few words on why
    use: str  # by TabNet: "used", "not used", "not tested" if screened out, or empty before its fit
    association: Association | None
    need: Need | None
    covered_by: tuple[str, ...] = ()

    @property
    def is_used(self) -> bool | None:
        return self.use == "used" if self.use else None

    @property
    def tested_with(self) -> list[str]:
        return [name for name in self.need.columns if name != self.name] if self.need else []


@dataclass(frozen=True, eq=False)
class Verdicts:
    by_name: dict[str, ColumnVerdict]  # in the order of the consensus
    needs: Needs | None

    def __getitem__(self, name: str) -> ColumnVerdict:
        return self.by_name[name]

    @property
    def is_tested(self) -> bool:
        return self.needs is not None

    def names(self, *groups: str | None) -> list[str]:
        return [name for name, own in self.by_name.items() if own.group in groups]

    @property
    def leading(self) -> list[str]:
        """The columns with signal. Where no test can say, all of them, best ranked first."""
        is_open = self.needs is None or self.needs.too_few
        return list(self.by_name) if is_open else self.names(NEEDED, COVERED)

    @property
    def grouped(self) -> list[ColumnVerdict]:
        """Group by group: the needed columns by their loss, and the others by the consensus."""
        needed = self.needs.by_column if self.needs else {}
        others = (name for group in (*GROUPS[1:], None) for name in self.names(group))
        return [self[name] for name in (*needed, *others)]

    @property
    def sentence(self) -> str:
        if (needs := self.needs) is None:
            return f"Ranked highest so far: {in_words(list(self.by_name)[:3])}."
        if needs.too_few:
            evidence = evidence_of(needs) + " to test on," * bool(needs.limits)
            return f"With {evidence} there is too little to tell which columns are needed."
        covered, undecided, silent = (self.names(group) for group in GROUPS[1:])
        clauses = [_needed_clause(needs.needed)]
        carry = f"{in_words(covered, 3)} {'carries' if len(covered) == 1 else 'carry'} signal"
        if covered and not needs.needed:
            clauses = [f"No single column is clearly needed, although {carry}"]
        elif covered and all(self[name].covered_by for name in covered):
            clauses.append(f"{carry} but {'is' if len(covered) == 1 else 'are'} covered by others")
        elif covered:
            clauses.append(f"{carry} but add{'s' * (len(covered) == 1)} little to the others")
        if silent:
            shows = "shows" if len(silent) == 1 else "show"
            clauses.append(f"{counted(len(silent), 'column')} {shows} no signal")
        if undecided:
            clauses.append(f"for {counted(len(undecided), 'column')} we cannot tell")
        return f"{'; '.join(clauses)}."

    def table(self) -> pd.DataFrame:
        rows = {}
        for own in self.grouped:
            found = own.association or Association(np.nan, np.nan)
            loss = astuple(own.need.loss) if own.need else [np.nan] * 3
            rows[own.name] = {
                "group": own.group,
                **dict(zip(("loss", "loss_low", "loss_high"), loss, strict=True)),
                "tested_with": own.tested_with,
                "covered_by": list(own.covered_by),
                "note": own.note,
                "used_by_tabnet": own.is_used,
                "association": found.size.estimate,
                "association_low": found.size.low,
                "association_high": found.size.high,
                "direction": found.direction if found.passes else "",
                "p_value": found.p_value,
                "q_value": found.q_value,
            }
        return pd.DataFrame.from_dict(rows, orient="index")


def judged(
    name: str,
    needs: Needs | None,
    need: Need | None,
    own: Association | None,
    floor: str | None,
) -> tuple[str | None, str]:
    """The group, and why. "No signal" needs every test to be silent, and rows enough to hear.

    `floor` is the noise floor's word for the column.
    """
    if needs is None:
        return None, ""
    if need:
        others = [other for other in need.columns if other != name]
        return NEEDED, f"as one with {in_words(others)}" if others else ""
    if own is None:
        return CANNOT_TELL, "left out of this run"
    if needs.too_few:
        return CANNOT_TELL, f"too few {needs.unit}s"
    if own.drifts:
        return CANNOT_TELL, "drifts as slowly as the target"
    if own.passes or floor == MATTERS or (name in needs.used and floor != NOISE):
        return COVERED, "adds little to the others" if name in needs.tested else "need not tested"
    if floor is None:
        return CANNOT_TELL, "not yet set against decoys"
    is_picked = name in needs.used or name in needs.smallest
    if is_picked or floor == UNCLEAR or own.q_value <= FALSE_DISCOVERY_RATE:
        return CANNOT_TELL, "a faint sign"
    return (NO_SIGNAL, "") if own.is_slight else (CANNOT_TELL, f"too few {needs.unit}s")


def _needed_clause(needed: list[Need]) -> str:
    if len(needed) < 2:
        return f"{needed[0].label} is needed" if needed else "No column is clearly needed"
    # Commas alone would leave it open which names an "or" joins.
    labels = [f"({need.label})" if need.is_twins else in_words([need.label]) for need in needed]
    if len(labels) <= _MOST_NAMED + 1 and len(listed(labels)) <= _LONGEST:
        return f"{listed(labels)} are needed"
    first = labels[: _MOST_NAMED if len(listed(labels[:_MOST_NAMED])) <= _LONGEST else 1]
    what = "columns" if all(len(need.columns) == 1 for need in needed) else "columns or sets"
    return f"{len(labels)} {what} are needed, above all {listed(first)}"


def evidence_of(needs: Needs) -> str:
    rows = counted(needs.rows, "row")
    return rows if needs.unit == "row" else f"{rows} in {counted(needs.units, needs.unit)}"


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
        needed = self.needs.by_column if self.needs else {}
        uses = self.unranked["tabnet"].replace("", "used") if "tabnet" in self.unranked else {}
        floor, found = self.noise.verdicts(self.counted) if self.noise else {}, {}
        for name in self.order():
            own, need = self.first.associations.get(name), needed.get(name)
            group, note = judged(name, self.needs, need, own, floor.get(name))
            found[name] = ColumnVerdict(name, group, note, uses.get(name, ""), own, need)
        for name, covers in self.needs.covered_by.items() if self.needs else ():
            by = tuple(other for other in covers if found[other].group in (NEEDED, COVERED))
            if by and found[name].group == COVERED:
                found[name] = replace(found[name], covered_by=by, note=f"by {in_words(by)}")
        return Verdicts(found, self.needs)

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

    def shap(self, model: str, label: object = None) -> pd.DataFrame:
        """Signed values for one class, by position in the problem. `attrs` has `base`, `unit`."""
        if model not in self.shap_models:
            raise DoesNotApply(
                f"There are no SHAP values of {model!r}. Use 'tabnet' or 'xgboost', once "
                "'shap_tabnet' or 'shap_xgboost' is among the methods."
            )
        target, details = self.problem.target, self.first.rankings[f"shap_{model}"].details
        k = target.default_class if label is None else position_of("class", label, target.classes)
        unit = f"{'' if target.classes else 'predicted '}{shorten(target.quantity(k), 44)}"
        if target.classes and model != "tabnet":
            unit = unit.replace("probability", "log-odds" if target.width == 2 else "score", 1)
        values = pd.DataFrame(details["values"][:, :, k], details["rows"], self.scores.index)
        values.attrs = {"base": float(details["base"][k]), "unit": unit}
        return values

    def table(self) -> pd.DataFrame:
        """All of it, with a row for each column, in the order of the consensus."""
        verdicts = self.verdicts.table().rename(columns={"group": "verdict"})
        parts = dict(verdicts.map(lambda c: "; ".join(c) if isinstance(c, list) else c).items())
        if self.needs:
            parts["in_smallest_set"] = self.scores.index.to_series().isin(self.needs.smallest_set)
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
        """Only where most methods side with the low rank: else the column may simply matter."""
        levels, middle = self.levels, (ranks[high.key] + ranks.max()) / 2
        many = levels[name] >= max(_MANY_LEVELS, 4 * levels.min(), levels.median())
        if many and high.favours_many_levels and ranks.drop(high.key).median() > middle:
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
