"""The three groups in words. All of it is plain text that may hold the user's column names."""

from math import floor, log10

from tabnet_core.features.rankings.needed.groups import (
    CANNOT_TELL,
    COVERED,
    NO_SIGNAL,
    ColumnGroups,
)
from tabnet_core.features.rankings.needed.result import FALSE_DISCOVERY_RATE, TOLERANCE, Need, Needs
from tabnet_core.features.rankings.noise_floor import NOISE
from tabnet_core.words import counted, in_words, listed

_MOST_NAMED, _LONGEST = 3, 80


def label_of_need(need: Need) -> str:
    """`age`, `price or cost`, or the name that the user gave."""
    if need.is_twins and len(need.columns) > 2:
        return f"{in_words(need.columns[:1])} or one of its {len(need.columns) - 1} twins"
    return need.name or " or ".join(in_words([name]) for name in need.columns)


def needed_answer(groups: ColumnGroups) -> str:
    needs = groups.needs
    if needs.too_few:
        return f"With {_evidence(needs)} there is too little to tell which columns are needed."
    covered, silent, open_ = (len(groups.names(own)) for own in (COVERED, NO_SIGNAL, CANNOT_TELL))
    clauses = [_needed_clause(needs.needed)]
    if covered and not needs.needed:
        carry = f"{in_words(groups.names(COVERED), 3)} {'carries' if covered == 1 else 'carry'}"
        clauses = [f"No single column is clearly needed, although {carry} signal"]
    elif covered:
        clauses.append(f"{covered:,} {'is' if covered == 1 else 'are'} covered by others")
    if open_ and groups.has_floor:
        clauses.append(f"{open_:,} {'drifts' if open_ == 1 else 'drift'} too slowly to tell")
    if silent:
        clauses.append(f"{silent:,} {'shows' if silent == 1 else 'show'} no sign of signal")
    return f"{'; '.join(clauses)}."


def _needed_clause(needed: list[Need]) -> str:
    if len(needed) < 2:
        return f"{label_of_need(needed[0])} is needed" if needed else "No column is clearly needed"
    # Commas alone would leave it open which names an "or" joins.
    labels = [
        f"({label_of_need(need)})" if need.is_twins else in_words([label_of_need(need)])
        for need in needed
    ]
    if len(labels) <= _MOST_NAMED + 1 and len(listed(labels)) <= _LONGEST:
        return f"{listed(labels)} are needed"
    first = labels[: _MOST_NAMED if len(listed(labels[:_MOST_NAMED])) <= _LONGEST else 1]
    return f"{len(labels)} columns are needed, above all {listed(first)}"


def needed_basis(needs: Needs) -> str:
    if needs.too_few:
        return "A column that is not called needed here may well be, with more data."
    test = (
        "Needed: a model refitted without it predicts unseen rows worse. "
        f"Tested on {_evidence(needs)}, at a false discovery rate of {FALSE_DISCOVERY_RATE:.0%}."
    )
    return " ".join([test, *needs.limits])


def loss_text(need: Need) -> str:
    """`0.031 (0.024 to 0.038)`, to the second digit of the estimate or three decimals."""
    size = abs(need.loss.estimate)
    decimals = min(5, max(3, 1 - floor(log10(size)))) if size > 0 else 3
    estimate, low, high = (f"{value:z.{decimals}f}" for value in vars(need.loss).values())
    return estimate if "nan" in (low, high) else f"{estimate} ({low} to {high})"


def need_note(need: Need) -> str:
    if need.name:
        return f"{in_words([need.name])}: {in_words(need.columns)}, tested as one."
    return f"{in_words(need.columns)} hide each other: one is needed." if need.is_twins else ""


def note_on(groups: ColumnGroups, name: str) -> str:
    """A few words on why a column is in its group."""
    needs, group = groups.needs, groups.group_of[name]
    if need := needs.by_column.get(name):
        others = [other for other in need.columns if other != name]
        return f"as one with {in_words(others)}" if others else ""
    if groups.verdicts is None:
        return "no noise floor yet"
    if group == CANNOT_TELL:
        return "drifts as slowly as the target"
    covers = in_words(needs.covered_by.get(name, []))
    if name in needs.smallest and len(needs.smallest) < len(needs.tested):
        return (f"partly by {covers}" if covers else "adds little") + "; in the smallest set"
    if group == NO_SIGNAL:
        return ""
    if groups.verdicts[name] == NOISE:
        return "a faint sign: trees use it, but it scores like noise"
    if covers:
        return f"by {covers}"
    return "adds too little to measure" if name in needs.tested else "not tested"


def smallest_answer(groups: ColumnGroups) -> str:
    """Empty when nothing was learned, or there is nothing to choose from."""
    needs, columns = groups.needs, len(groups.group_of)
    if needs.smallest_score is None or needs.with_all is None or columns == 1:
        return ""
    metric, count = needs.metric, len(needs.smallest)
    whole = metric.format(needs.with_all)
    if count == columns:
        return f"No shorter list keeps the score: {metric.label} {whole}."
    return (
        f"{counted(count, 'column')} of {columns:,} {'keeps' if count == 1 else 'keep'} the score: "
        f"{metric.label} {metric.format(needs.smallest_score)}, against {whole} with all."
    )


SMALLEST_NOTE = (
    "The needed columns, one of each set of twins, and as few others as it takes to lose at most "
    f"{TOLERANCE:.0%} of the gain over the baseline. They were chosen on the rows that score them, "
    "so new rows may score a little lower. The scores are of small XGBoost models, not of TabNet."
)


def _evidence(needs: Needs) -> str:
    rows = counted(needs.rows, "row")
    return rows if needs.unit == "row" else f"{rows} in {counted(needs.units, needs.unit)}"
