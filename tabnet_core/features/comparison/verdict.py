"""What a scoreboard says, in sentences."""

import math

from tabnet_core.features.comparison.scoreboard import LABELS, RIVALS, Scoreboard
from tabnet_core.features.train import in_sentence
from tabnet_core.measures.intervals import Interval
from tabnet_core.measures.metrics import METRICS
from tabnet_core.words import counted

_SIMILAR_TIME = 1.25
_FEW_TEST_ROWS = 200


def verdict(board: Scoreboard, metric: str) -> str:
    """Who wins, by how much, how surely, and at what cost."""
    chosen, gain = METRICS[metric], board.gain(metric)
    if math.isnan(gain.estimate):
        return f"{chosen.label} is undefined here, because {chosen.undefined_when}."
    leader, other = RIVALS if gain.estimate >= 0 else RIVALS[::-1]
    name, label, lead = LABELS[leader], in_sentence(chosen), board.gain(metric, leader, other)
    pace = _pace(board.costs[leader].fit_seconds, board.costs[other].fit_seconds)
    if lead.side:
        joint = "but" if pace.endswith("slower") else "and"
        return f"{name} wins on {label} by {amount(lead)}, {joint} trains {pace}."
    if lead.estimate == 0:
        return f"No clear winner: both have the same {label}, and {name} trains {pace}."
    return f"No clear winner: {name} leads on {label} by {amount(lead)} and trains {pace}."


def basis(board: Scoreboard) -> str:
    """Where the interval comes from, and what it covers."""
    if board.folds > 1:
        by = {"group": ", split by group", "time": ", each later than its training rows"}
        return (
            f"Mean of {board.folds} folds{by.get(board.split_kind, '')}; the interval is corrected "
            "for overlapping training sets."
        )
    units = {"group": " of whole groups", "time": " of stretches of time"}.get(board.split_kind, "")
    return (
        f"Paired bootstrap{units} on {counted(board.test_rows, 'test row')}. "
        "It covers the luck of the test rows, not the luck of training."
    )


def cautions(board: Scoreboard, metric: str) -> list[str]:
    """What a reader must know before acting on the verdict."""
    if math.isnan(board.gain(metric).estimate):
        return []

    def beats_both(name: str) -> bool:
        return all(board.gain(metric, name, rival).side > 0 for rival in RIVALS)

    found = []
    if not any(board.gain(metric, rival, "baseline").side > 0 for rival in RIVALS):
        found.append(
            "Neither model clearly beats the trivial baseline on this metric, so which of them "
            "leads says little."
        )
    elif "linear" in board.models and not (
        beats_both("linear") or any(board.gain(metric, r, "linear").side > 0 for r in RIVALS)
    ):
        found.append("Neither model clearly beats the linear one, which is simpler to explain.")
    others = (name for name in board.trained if name not in RIVALS)
    found += [f"{LABELS.get(name, name)} beats both." for name in others if beats_both(name)]
    if board.costs["xgboost"].is_cut_short:
        found.append(
            "XGBoost grows a tree for every class in each round, so with this many classes it was "
            "stopped early to save time. Given hours, it might score better."
        )
    if board.folds == 1 and board.test_rows < _FEW_TEST_ROWS:
        found.append(
            f"With {counted(board.test_rows, 'test row')} only a large gap can show. "
            "Cross-validation uses more of them."
        )
    return found


def average_sentence(board: Scoreboard, metric: str) -> str:
    """Whether averaging the two models' predictions beats each of them."""
    best = "tabnet" if board.gain(metric).estimate >= 0 else "xgboost"
    gain, label = board.gain(metric, "average", best), in_sentence(METRICS[metric])
    if math.isnan(gain.estimate):
        return verdict(board, metric)
    if all(board.gain(metric, "average", rival).side > 0 for rival in RIVALS):
        return f"Their average beats both: it leads {LABELS[best]} on {label} by {amount(gain)}."
    if gain.estimate == 0:
        return f"Their average does not beat both: it ties with {LABELS[best]} on {label}."
    place, gap = ("leads", gain) if gain.estimate >= 0 else ("trails", gain.negated())
    answer = "does not beat both" if gain.side < 0 else "does not clearly beat both"
    return f"Their average {answer}: it {place} {LABELS[best]} on {label} by {amount(gap)}."


def amount(interval: Interval) -> str:
    """`0.012 (95% interval 0.008 to 0.016)`, in as many digits as the interval supports."""
    estimate, low, high = limits_as_text(interval)
    if interval.estimate and not estimate.strip("0."):
        estimate = f"under {estimate[:-1]}1"
    if math.isnan(interval.low):
        return f"{estimate} (too little data for an interval)"
    return f"{estimate} (95% interval {low} to {high})"


def limits_as_text(interval: Interval) -> list[str]:
    values = (interval.estimate, interval.low, interval.high)
    width = interval.high - interval.low
    size = width if width > 0 else abs(interval.estimate) or 0.01
    digits = 3 if math.isnan(size) else max(0, 1 - math.floor(math.log10(size)))
    # A limit must not round to zero: the verdict turns on which side of zero it lies.
    while digits < 12 and any(value and round(value, digits) == 0 for value in values[1:]):
        digits += 1
    return [f"{value:z,.{digits}f}".replace("-", "−") for value in values]


def _pace(seconds: float, other_seconds: float) -> str:
    ratio = max(seconds, other_seconds) / max(min(seconds, other_seconds), 1e-9)
    if ratio < _SIMILAR_TIME:
        return "in about the same time"
    times = f"{ratio:.1f}" if ratio < 3 else f"{ratio:,.0f}"
    return f"{times}× {'slower' if seconds > other_seconds else 'faster'}"
