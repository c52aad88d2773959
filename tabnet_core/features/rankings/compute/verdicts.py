"""The verdict on each column, in the one vocabulary that every page uses."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from tabnet_core.features.rankings.compute.association import Association
from tabnet_core.features.rankings.compute.needed import FALSE_DISCOVERY_RATE, Need, Needs
from tabnet_core.features.rankings.methods import Ranking
from tabnet_core.words import counted, in_words, listed

GROUPS = NEEDED, COVERED, CANNOT_TELL, NO_SIGNAL = "needed", "covered", "cannot tell", "no signal"

_MOST_NAMED, _LONGEST = 3, 80


@dataclass(frozen=True)
class ColumnVerdict:
    name: str
    group: str | None  # None until the test of needed columns is done
    note: str  # a few words on why
    is_used: bool | None  # by TabNet; None before it is trained
    is_screened_out: bool  # before TabNet could see it
    association: Association | None
    need: Need | None
    covered_by: tuple[str, ...] = ()

    @property
    def tested_with(self) -> list[str]:
        return [name for name in self.need.columns if name != self.name] if self.need else []

    @property
    def use(self) -> str:
        if self.is_used is None:
            return ""
        return "used" if self.is_used else "not tested" if self.is_screened_out else "not used"

    @property
    def sentence(self) -> str:
        """Whether TabNet uses the column, and what the data shows without any model."""
        name, found = in_words([self.name]), self.association
        uses = f"TabNet {'uses' if self.is_used else 'does not use'} {name}. "
        start = "" if self.is_used is None else uses
        if found is None or found.drifts:
            return start.strip()
        if found.passes and found.direction:
            return f"{start}In the data, {found.in_words}."
        return f"{start}On its own, {name} shows no clear link to the target."


@dataclass(frozen=True, eq=False)
class Verdicts:
    by_name: dict[str, ColumnVerdict]  # in the order of the consensus
    needs: Needs | None

    @classmethod
    def of(
        cls,
        order: list[str],
        needs: Needs | None,
        associations: Mapping[str, Association],
        beats_decoys: pd.Series | None,
        masks: tuple[list[str], Ranking] | None,
    ) -> Self:
        """`masks` is TabNet's ranking, after the names that its scores go by."""
        used = dict(zip(masks[0], (masks[1].scores > 0).tolist(), strict=True)) if masks else {}
        untested, found = set(masks[1].untested if masks else ()), {}
        needed = needs.by_column if needs else {}
        for name in order:
            own, need = associations.get(name), needed.get(name)
            stands_out = None if beats_decoys is None else bool(beats_decoys[name])
            group, note = (
                (None, "") if needs is None else _judged(name, needs, need, own, stands_out)
            )
            found[name] = ColumnVerdict(
                name, group, note, used.get(name), name in untested, own, need
            )
        for name, covers in needs.covered_by.items() if needs else ():
            by = tuple(other for other in covers if found[other].group in (NEEDED, COVERED))
            if by and found[name].group == COVERED:
                found[name] = replace(found[name], covered_by=by, note=f"by {in_words(by)}")
        return cls(found, needs)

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
            return (
                f"With {evidence_of(needs)} there is too little to tell which columns are needed."
            )
        covered, undecided, silent = (self.names(group) for group in GROUPS[1:])
        clauses = [_needed_clause(needs.needed)]
        carry = f"{in_words(covered, 3)} {'carries' if len(covered) == 1 else 'carry'} signal"
        if covered and not needs.needed:
            clauses = [f"No single column is clearly needed, although {carry}"]
        elif covered:
            clauses.append(f"{carry} but {'is' if len(covered) == 1 else 'are'} covered by others")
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
                "direction": found.direction,
                "p_value": found.p_value,
                "q_value": found.q_value,
            }
        return pd.DataFrame.from_dict(rows, orient="index")


def _judged(
    name: str, needs: Needs, need: Need | None, own: Association | None, beats_decoys: bool | None
) -> tuple[str, str]:
    """The group, and why. "No signal" needs every test to be silent, and rows enough to hear."""
    if need:
        others = [other for other in need.columns if other != name]
        return NEEDED, f"as one with {in_words(others)}" if others else ""
    if own is None:
        return CANNOT_TELL, "left out of this run"
    if needs.too_few:
        return CANNOT_TELL, f"too few {needs.unit}s"
    if own.drifts:
        return CANNOT_TELL, "drifts as slowly as the target"
    if own.passes or beats_decoys or name in needs.used:
        return COVERED, "adds little to the others" if name in needs.tested else "need not tested"
    if beats_decoys is None:
        return CANNOT_TELL, "not yet set against decoys"
    if own.q_value <= FALSE_DISCOVERY_RATE or name in needs.smallest:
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
