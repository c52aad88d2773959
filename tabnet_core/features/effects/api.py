"""`column_effect`, for any fitted model."""

from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.features.effects.curves import Curve, Study
from tabnet_core.measures.any_model import AnyModel

_ROWS_A_STEP = 400


def column_effect(
    model: Any,
    X: Any,
    column: Any,
    *,
    label: Any = None,
    part: str | None = None,
    groups: Any = None,
    random_state: int = 0,
) -> pd.DataFrame:
    """Which way a column pushes a model's prediction, and how far: its accumulated local effect.

    Args:
        model: any fitted estimator or pipeline that takes `X`.
        column: a name, or a position.
        label: the class whose probability is followed. By default the second of two, and of more
            the one that this column moves most.
        part: for a date, "hour", "weekday" or "month" instead of its trend.
        groups: one label a row. The band takes the rows of a group together.

    Returns:
        One row a point, with `value` (missing for the blanks' point), `effect` (against the
        average prediction, in the target's units or in probability), `low` and `high` (a 95%
        band for the choice of rows, not for training again), `rows` (nearest to the point),
        `prediction` (the average plus the effect) and, for a classifier, `class`.
    """
    scorer = AnyModel(model, X)
    table, name = scorer.table, scorer.column(column)
    output = None if label is None else scorer.class_index(label)

    def probe(rows: np.ndarray, cells: dict[str, pd.Series]) -> np.ndarray:
        moved = table.iloc[rows].reset_index(drop=True)
        if cells:
            moved[name] = cells[name]
        return scorer.outputs(moved)

    study = Study(table, probe, scorer.units(groups), random_state)
    if part is not None and part not in (parts := study.parts(name)):
        remedy = f"Choose from {quote_some(parts)}" if parts else "Leave `part` out"
        raise TabNetLensError(f"Column {name!r} holds no dates that vary by {part!r}. {remedy}.")
    axis = study.axis(name, part or "")
    curve = study.curve(axis, _ROWS_A_STEP)
    if output is None:
        output = 1 if len(scorer.classes) == 2 else int(curve.sizes.argmax())
    return curve_frame(curve, axis.values, output, study.predictions().mean(axis=0), scorer.classes)


def curve_frame(
    curve: Curve, values: list[Any], output: int, average: np.ndarray, classes: list[Any]
) -> pd.DataFrame:
    effect, margin = curve.effect[:, output], curve.margin[:, output]
    columns = {"value": values, "effect": effect, "low": effect - margin, "high": effect + margin}
    columns |= {"rows": curve.rows, "prediction": average[output] + effect}
    return pd.DataFrame(columns | ({"class": classes[output]} if classes else {}))
