"""The three groups in words. All of it is plain text that may hold the user's column names."""

from math import floor, log10

from tabnet_core.features.rankings.needed.groups import ColumnGroups
from tabnet_core.features.rankings.needed.result import (
    FALSE_DISCOVERY_RATE,
    TOLERANCE,
    Need,
    Needs,
)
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
    covered, silent = len(groups.covered), len(groups.no_signal)
    if not needs.needed:
        if covered:
            carry = f"{in_words(groups.covered, 3)} {'carries' if covered == 1 else 'carry'} signal"
            return f"No single column is clearly needed, although {carry}."
        return "No column is clearly needed" + (", and none shows signal." if silent else ".")
    if len(needs.needed) == 1:
        clauses = [f"{label_of_need(needs.needed[0])} is needed"]
    else:
        # Commas alone would leave it open which names an "or" joins.
        labels = [
            f"({label_of_need(need)})" if need.is_twins else in_words([label_of_need(need)])
            for need in needs.needed
        ]
        clauses = [f"{listed(labels)} are needed"]
        if len(labels) > _MOST_NAMED + 1 or len(clauses[0]) > _LONGEST:
            first = labels[: 1 if len(listed(labels[:_MOST_NAMED])) > _LONGEST else 3]
            if first != labels:
                clauses = [f"{len(labels)} columns are needed, above all {listed(first)}"]
    if covered:
        clauses.append(f"{covered:,} {'is' if covered == 1 else 'are'} covered by others")
    if silent:
        clauses.append(f"{silent:,} {'shows' if silent == 1 else 'show'} no sign of signal")
    return f"{'; '.join(clauses)}."


def needed_basis(needs: Needs) -> str:
    if needs.too_few:
        return "A column that is not called needed here may well be, with more data."
    return " ".join(
        [
            "Needed: a model refitted without it predicts unseen rows worse. "
            f"Tested on {_evidence(needs)}, at a false discovery rate of "
            f"{FALSE_DISCOVERY_RATE:.0%}.",
            *needs.limits,
        ]
    )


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


def cover_note(needs: Needs, name: str) -> str:
    if name in needs.smallest and len(needs.smallest) < len(needs.tested):
        return "not shown to be needed, but in the smallest set"
    if covers := needs.covered_by.get(name):
        return f"by {in_words(covers)}"
    return "adds too little to measure" if name in needs.tested else "not tested"


def smallest_answer(needs: Needs, columns: int) -> str:
    """Empty when nothing was learned."""
    if needs.smallest_score is None or needs.with_all is None:
        return ""
    metric, count = needs.metric, len(needs.smallest)
    whole = metric.format(needs.with_all)
    if count == columns:
        return f"No shorter list keeps the {metric.label} of {whole}."
    return (
        f"{counted(count, 'column')} of {columns:,} {'keeps' if count == 1 else 'keep'} the score: "
        f"{metric.label} {metric.format(needs.smallest_score)}, against {whole} with all."
    )


SMALLEST_NOTE = (
    "The needed columns, one of each set of twins, and as few others as it takes to lose at most "
    f"{TOLERANCE:.0%} of the gain over the baseline. They were chosen on the rows that score them, "
    "so new rows may score a little lower."
)


def _evidence(needs: Needs) -> str:
    rows = counted(needs.rows, "row")
    return rows if needs.unit == "row" else f"{rows} in {counted(needs.units, needs.unit)}"
