"""What the check of faithfulness found, in plain text."""

import math

from tabnet_core.features.masks.faithfulness import (
    LEAST,
    MOST,
    OTHER_ROW,
    RANDOM,
    RANKING,
    SHAP,
    Faithfulness,
)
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
    times = result.move(MOST, result.judged) / max(result.move(RANDOM, result.judged), 1e-12)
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
    size = _sizes(result, result.judged, is_classification)
    return (
        f"Replacing a row's {_columns(result.judged)} moves its prediction by {size[MOST]}, "
        f"against {size[RANDOM]} for a random choice, {size[LEAST]} for the least attended and "
        f"{size[SHAP]} for SHAP's choice."
    )


def control_figures(result: Faithfulness, is_classification: bool) -> str:
    if not result.has_controls:
        return ""
    counts = {result.used: f"{_columns(result.used)}, as many as a typical row uses,"}
    if not result.tells_rows_apart and result.beats_controls(1):
        counts[1] = f"{_columns(1)} alone"
    sentences = []
    if math.isclose(result.move(MOST, result.used), result.move(RANDOM, result.used)):
        # With every column replaced, all ways to choose are the same.
        sentences, counts = ["A typical row uses every column."], {1: f"{_columns(1)} alone"}
    for count, columns in counts.items():
        size = _sizes(result, count, is_classification)
        sentences.append(
            f"Replacing a row's {columns} moves it by {size[MOST]}, against {size[OTHER_ROW]} by "
            f"another row's mask and {size[RANKING]} by one ranking for all rows."
        )
    return " ".join(sentences)


def _sizes(result: Faithfulness, count: int, is_classification: bool) -> dict[str, str]:
    scale, unit = (100, " points") if is_classification else (1, "")
    sizes = {c: quantity_text(scale * result.move(c, count), 3) for c in result.choices}
    return sizes | {MOST: sizes[MOST] + unit}


def _columns(count: int) -> str:
    return "most attended column" if count == 1 else f"{count} most attended columns"
