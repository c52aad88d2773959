"""The views of one row. `row` is a position, by default a typical row's, or the page's own."""

import pandas as pd

from tabnet_core.display.views import Answer, DoesNotApply, Subject, position_of, view
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.masks import collect_masks, threshold_note
from tabnet_core.features.one_row import charts, sentences
from tabnet_core.features.one_row.compute import ExplainedRow

Which = int | ExplainedRow | None

_AFTER = (collect_masks,)


def _explained(subject: Subject, row: Which) -> ExplainedRow:
    if isinstance(row, ExplainedRow):
        return row
    if row is None:
        row = subject.run.job(collect_masks).result.picks["Typical"][0]
    if row not in range(rows := len(subject.table)):
        raise TabNetLensError(f"row={row!r} does not exist. Use 0 to {rows - 1:,}.")
    return ExplainedRow.of(subject, int(row))


@view("The prediction, step by step", plot="one_row", after=_AFTER)
def path(subject: Subject, row: Which = None) -> Answer:
    """The cells that each step opens for a row, and the prediction after it."""
    one = _explained(subject, row)
    return Answer(
        sentences.row_headline(one),
        figure=lambda: charts.path_chart(one),
        download=lambda: _path_table(one),
        basis="" if subject.warning else sentences.path_in_words(one),
        cautions=[f"Do not rely on this prediction: {one.caution}."] * bool(one.caution),
        notes=[sentences.path_note(one), sentences.origin_note(one), threshold_note(one.target)],
    )


def _path_table(row: ExplainedRow) -> pd.DataFrame:
    steps = range(len(row.masks))
    opened = ("; ".join(row.names[column] for column in row.opened(step)) for step in steps)
    table = {"step": range(len(row.levels)), "columns": ["", *opened]}
    return pd.DataFrame(table | {row.target.quantity(row.output): row.levels})


build_up = view(path.title, plot="one_row_build_up", after=_AFTER)(path.function)


@view("How a step makes its mask", plot="one_row_step", after=_AFTER, is_finding=False)
def arithmetic(subject: Subject, row: Which = None, step: int = 0) -> Answer:
    """One step's priors, scores and mask. Steps count from 0."""
    one = _explained(subject, row)
    table = one.arithmetic(position_of("step", step, list(range(len(one.masks)))))
    return Answer(
        basis=sentences.arithmetic_answer(one, step, table),
        figure=lambda: charts.arithmetic_chart(one, table),
        table=lambda: table.astype(float).round(4),
        notes=["The dotted line is the threshold."] * ("Threshold" in table),
    )


@view("What each value does", plot="one_row_shap", after=_AFTER)
def shap(subject: Subject, row: Which = None) -> Answer:
    """A row's SHAP values, as a waterfall."""
    one = _explained(subject, row)
    return Answer(
        sentences.shap_answer(one),
        figure=lambda: charts.shap_chart(one),
        notes=[
            "These SHAP values share the prediction out among the row's values, whatever the order "
            "in which they are opened. They start from the mean prediction for a few training rows."
        ],
    )


@view("Across one column", plot="what_if", after=_AFTER)
def what_if(subject: Subject, row: Which = None, column: str | None = None) -> Answer:
    """A row's prediction across one column, by default the one that counts most for it."""
    one = _explained(subject, row)
    names = [name for name in one.by_weight if one.column(name).kind != "text"]
    if not names or (column in one.by_weight and column not in names):
        raise DoesNotApply("Free text has no range of values. Edit it, and see what changes.")
    swept = one.sweep(names[0 if column is None else position_of("input", column, names)])
    return Answer(
        sentences.sweep_answer(one, swept),
        figure=lambda: charts.sweep_chart(one, swept),
        notes=[
            "Orange marks the row's value; choose another column under What if. This is how the "
            "model responds, which need not be what would happen in the world."
        ],
    )
