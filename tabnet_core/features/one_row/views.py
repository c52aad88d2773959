"""The views of one row. `row` is a position, by default a typical row's, or the page's own."""

import numpy as np
import pandas as pd

from tabnet_core.data.intervals import COVERAGE
from tabnet_core.display.views import Answer, DoesNotApply, Subject, position_of, view
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.masks import collect_masks, output_name, threshold_note
from tabnet_core.features.one_row import charts
from tabnet_core.features.one_row.compute import Aim, Edits, ExplainedRow
from tabnet_core.words import (
    counted,
    fixed_text,
    in_words,
    listed,
    number_text,
    percent,
    with_shares,
)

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
        row_headline(one),
        figure=lambda: charts.path_chart(one),
        download=lambda: _path_table(one),
        basis="" if subject.warning else path_in_words(one),
        cautions=[f"Do not rely on this prediction: {one.caution}."] * bool(one.caution),
        notes=[path_note(one), origin_note(one), threshold_note(one.target)],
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
        basis=arithmetic_answer(one, step, table),
        figure=lambda: charts.arithmetic_chart(one, table),
        table=lambda: table.astype(float).round(4),
        notes=["The dotted line is the threshold."] * ("Threshold" in table),
    )


@view("What each value does", plot="one_row_shap", after=_AFTER)
def shap(subject: Subject, row: Which = None) -> Answer:
    """A row's SHAP values, as a waterfall."""
    one = _explained(subject, row)
    return Answer(
        shap_answer(one),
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
        sweep_answer(one, swept),
        figure=lambda: charts.sweep_chart(one, swept),
        notes=[
            "Orange marks the row's value; choose another column under What if. This is how the "
            "model responds, which need not be what would happen in the world."
        ],
    )


# A curve rises or falls if its ends lie this share of its whole range apart.
_ONE_WAY = 0.9
_MOST_CELLS = 3


def _cells(row: ExplainedRow, columns: list[int]) -> str:
    names = [row.names[column] for column in columns]
    return listed([f"{in_words([name])} = {in_words([row.text(name)])}" for name in names])


def row_headline(row: ExplainedRow) -> str:
    if row.number is None:
        return f"For the new row, TabNet predicts {_prediction(row)}."
    if row.edits:
        return (
            f"With your edits, TabNet predicts {_prediction(row)} for row {row.number}; "
            f"without them, {_prediction(row.unedited)}."
        )
    problem, target = row.subject.problem, row.target
    truth = problem.y[problem.source_rows == row.number]
    if not len(truth):
        verdict = "and the table gives no true value"
        if not pd.isna(row.cells[target.name]):
            verdict = "and the analysis left this row out"
    elif not target.classes:
        verdict = f"and the true value is {number_text(truth[0], 6)}"
        if row.range is not None and not row.range[0] <= truth[0] <= row.range[1]:
            verdict = f"but the true value, {number_text(truth[0], 6)}, is outside that range"
    elif truth[0] == row.predicted:
        verdict = "which is right"
    else:
        verdict = f"but the true value is {in_words([target.labels[truth[0]]])}"
    return f"For row {row.number}, TabNet predicts {_prediction(row)}, {verdict}."


def _prediction(row: ExplainedRow) -> str:
    told = row.amount(row.outputs[row.predicted])
    if row.target.classes:
        return f"{row.target.outcome(row.predicted)} ({told})"
    told = f"{told} {row.target.unit}".rstrip()
    if row.range is None:
        return told
    return f"{told} ({COVERAGE:.0%} range: {' to '.join(row.amount(end) for end in row.range)})"


def path_in_words(row: ExplainedRow) -> str:
    levels, last = [row.amount(level) for level in row.levels], len(row.masks) - 1
    if not row.model.is_stepwise:
        return f"Its masks attend most to {with_shares(row.names, row.aggregate)}."
    told = [f"The {row.quantity} starts at {levels[0]}, the average."]
    for step, level in enumerate(levels[1:]):
        opened = row.opened(step)
        found = _cells(row, opened) if len(opened) <= _MOST_CELLS else f"{len(opened)} more cells"
        if step == last and row.model.ends_with_ensemble:
            told.append(f"The ensemble then reads the whole row, and ends at {level}.")
        elif step < 3 or step == last:
            way = "up to" if row.levels[step + 1] > row.levels[step] else "down to"
            moves = f"leaves it at {level}" if level == levels[step] else f"takes it {way} {level}"
            told.append(f"Step {step + 1} finds {found}, which {moves}.")
        else:
            told.append(f"After step {step + 1} it is {level}.")
    return " ".join(told)


def origin_note(row: ExplainedRow) -> str:
    if row.number is None:
        return "A new row starts from each column's median or commonest level."
    problem = row.subject.problem
    if row.number in problem.source_rows[problem.split.train]:
        return "A training row: the model has seen its answer."
    if row.number in problem.source_rows[problem.split.valid]:
        return "A validation row: the model was checked on it, but not trained on it."
    is_test = row.number in problem.source_rows
    return "A test row: the model never saw it." if is_test else "The model never saw this row."


def path_note(row: ExplainedRow) -> str:
    members = row.model.settings.n_members
    if row.model.is_stepwise:
        return "Until a cell is opened, it has no influence on the prediction so far."
    whose = (
        f" They are those of member {row.steps.member + 1} of {members}, and the last bar also "
        "takes in the other members."
    )
    return "Each step is shown with the columns that it attends to most." + whose * (members > 1)


def arithmetic_answer(row: ExplainedRow, step: int, table: pd.DataFrame) -> str:
    first, name, kept = table.iloc[0], in_words([table.index[0]]), int((table["Mask"] > 0).sum())
    before, after = (row.amount(level) for level in row.levels[step : step + 2])
    moves = f"That takes the {row.quantity} from {before} to {after}."
    if "Score" not in table:
        return (
            f"Step {step + 1} is the ensemble of {counted(row.model.settings.n_members, 'network')}"
            f". It reads the whole row; its mask is its attention on the rest. {moves}"
        )
    if row.model.is_stepwise:
        source = "From the cells that are open" if step else "Before it has seen any cell"
        return (
            f"{source}, step {step + 1} scores each unopened column (prior 1) by how much it "
            f"expects it to tell, and opens {in_words(list(table.index[:kept]))}. A column that "
            f"would only repeat another of its picks is passed over. {moves}"
        )
    prior, score, product, threshold, mask, following = (fixed_text(each, 3) for each in first)
    kind, gamma = row.model.settings.mask_type, row.model.settings.gamma
    part = "part above it" if kind == "sparsemax" else "square of half the part above it"
    return (
        f"Step {step + 1} multiplies each column's score by its prior: for {name}, {prior} × "
        f"{score} ≈ {product}. {kind.capitalize()} sets a threshold, {threshold}, and the {part} "
        f"is the mask, here {mask}. It keeps {kept} of {counted(len(table), 'column')}. {moves} "
        f"The next prior is prior × (γ − mask): {prior} × ({gamma:g} − {mask}) ≈ {following}."
    )


def shap_answer(row: ExplainedRow) -> str:
    effects, unit = row.shap[1], " points" * bool(row.target.classes)
    pushes = [
        f"{verb} most by {_cells(row, [int(i)])} ({row.change(effects[i])}{unit})"
        for verb, sign, i in (("raised", "+", effects.argmax()), ("lowered", "−", effects.argmin()))
        if row.change(effects[i]).startswith(sign)
    ]
    return f"The {row.quantity} is {listed(pushes)}." if pushes else "No value stands out."


def sweep_answer(row: ExplainedRow, swept: pd.Series) -> str:
    column, predictions, what = row.column(str(swept.name)), swept.to_numpy(), row.quantity
    name, low, high = in_words([column.name]), predictions.argmin(), predictions.argmax()
    if column.name not in row.names:
        return f"TabNet does not use {name}, so changing it changes nothing."
    values = [in_words([column.text(value, 4, unit=True)]) for value in swept.index]
    amounts = [row.amount(each) for each in predictions]
    if amounts[low] == amounts[high]:
        return f"For this row, the {what} stays at {amounts[low]} whatever {name} is."
    net = predictions[-1] - predictions[0]
    if column.is_ordered and abs(net) >= _ONE_WAY * np.ptp(predictions):
        return (
            f"For this row, as {name} goes from {values[0]} to {values[-1]}, the {what} "
            f"{'rises' if net > 0 else 'falls'} from {amounts[0]} to {amounts[-1]}."
        )
    highest, lowest = (
        values[amounts.index(end)] + ", among others" * (amounts.count(end) > 1) + f" ({end})"
        for end in (amounts[high], amounts[low])
    )
    return f"For this row, the {what} is highest where {name} is {highest}, and lowest at {lowest}."


def changes_answer(row: ExplainedRow, aim: Aim, found: list[Edits], fixed: int) -> str:
    """For an aim that is met already, too."""
    if aim.probability:
        what, least = output_name(row.target, aim.output), f"{percent(aim.probability, 0)} or more"
        does, is_so = f"raises the {what} to {least}", f"The {what} is already {least}"
    else:
        goal = row.target.outcome(aim.output) if aim.value is None else ""
        if aim.value is not None:
            value = f"{number_text(aim.value, 6)} {row.target.unit}".rstrip()
            goal = f"{value} or {'more' if aim.upward else 'less'}"
        does, is_so = f"makes TabNet predict {goal}", f"TabNet already predicts {goal}"
    if aim.is_met(row):
        return f"{is_so}{' with your edits' * bool(row.edits)}."
    if not found:
        held = f", with {counted(fixed, 'column')} kept fixed" if fixed else ""
        return f"No change was found that {does}, among the values in your table{held}."
    names = list(found[0])
    return f"Changing {in_words(names)} {'alone' if len(names) == 1 else 'together'} {does}."


def edits_text(row: ExplainedRow, edits: Edits) -> str:
    after = row.edited(edits)
    cells = ((name, row.text(name, 6), after.text(name, 6)) for name in edits)
    shortened = ([in_words([text]) for text in texts] for texts in cells)
    return listed([f"{name} from {old} to {new}" for name, old, new in shortened])
