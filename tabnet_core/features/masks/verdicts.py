"""What the check of faithfulness found, in plain text."""

from tabnet_core.features.masks.faithfulness import Choice, Faithfulness
from tabnet_core.measures.cells import quantity_text

# With fewer test rows than this, a lead that is not clear shows nothing.
_FEWEST_ROWS = 20


def both(result: Faithfulness) -> str:
    if not result.has_choice:
        return against_random(result)
    return f"{against_random(result)} {against_controls(result)}"


def against_random(result: Faithfulness) -> str:
    """Short enough to sit beside the masks."""
    if not result.has_choice:
        return "With one column, the masks have no choice to check."
    if not result.beats_random:
        return "The most attended columns do not clearly move the prediction more than random ones."
    most, random = (result.move(c, result.judged) for c in (Choice.MOST, Choice.RANDOM))
    times = most / max(random, 1e-12)
    size = f"{times:.1f} times as far as" if 1.05 <= times < 100 else "further than"
    return f"The most attended columns move the prediction {size} random ones."


def against_controls(result: Faithfulness) -> str:
    if not result.has_controls:
        return "This run was checked without another row's mask and one ranking as controls."
    if result.tells_rows_apart:
        return "The masks tell rows apart: different rows depend on different columns."
    if result.moves.shape[2] < _FEWEST_ROWS:
        return "There are too few test rows to say whether the masks tell rows apart."
    verdict = "On which columns a row uses, the masks say no more than one ranking does"
    if result.beats_controls(1):
        return f"{verdict}; they only know which of those comes first."
    return f"{verdict}."


def random_figures(result: Faithfulness, is_classification: bool) -> str:
    most, shap, random, least, *_ = _moves(result, result.judged, is_classification)
    return (
        f"Replacing a row's {_columns(result.judged)} moves its prediction by {most}, against "
        f"{random} for a random choice, {least} for the least attended and {shap} for SHAP's."
    )


def control_figures(result: Faithfulness, is_classification: bool) -> str:
    if not result.has_controls:
        return ""
    counts = {result.used: f"{_columns(result.used)}, as many as a typical row uses,"}
    if not result.tells_rows_apart and result.beats_controls(1):
        counts[1] = f"{_columns(1)} alone"
    sentences = []
    for count, columns in counts.items():
        most, *_, other_row, ranking = _moves(result, count, is_classification)
        against = f"against {other_row} by another row's mask and {ranking} by"
        if most.split()[0] == other_row == ranking:
            against = "just as by another row's mask or"
        sentences.append(
            f"Replacing a row's {columns} moves it by {most}, {against} one ranking for all rows."
        )
    return " ".join(sentences)


def _moves(result: Faithfulness, count: int, is_classification: bool) -> list[str]:
    """In the order of `Choice`. The first has the unit."""
    moves = [result.move(choice, count) for choice in result.choices]
    if not is_classification:
        return [quantity_text(move, 3) for move in moves]
    return [f"{100 * moves[0]:.1f} points", *(f"{100 * move:.1f}" for move in moves[1:])]


def _columns(count: int) -> str:
    return "most attended column" if count == 1 else f"{count} most attended columns"
