"""What TabNet and XGBoost predicted for held-out rows."""

from functools import partial

import numpy as np
import pandas as pd

from tabnet_core.data.cells import level_key
from tabnet_core.display.views import Answer, Chapter, DoesNotApply, Subject, position_of, view
from tabnet_core.features.comparison import charts
from tabnet_core.features.comparison.compute import stages
from tabnet_core.features.comparison.compute.scoreboard import (
    LABELS,
    RIVALS,
    Outputs,
)
from tabnet_core.measures.calibration import check_probabilities
from tabnet_core.words import counted, percent, rounded_text

compared = partial(view, after=(stages.compare,), is_finding=False)
reported = partial(compared, chapter=Chapter(90, "TabNet vs XGBoost"))


def _test_rows(subject: Subject, task: str) -> tuple[np.ndarray, Outputs]:
    if subject.run.spec.task != task:
        raise DoesNotApply(f"This chart is for {task}, and this run is not. Choose another.")
    problem, outputs = subject.problem, subject.run.job(stages.compare).result.outputs
    return problem.y[problem.split.test], {name: outputs[name] for name in RIVALS}


def held_out_table(subject: Subject, is_folded: bool = True) -> pd.DataFrame:
    """What the two rivals predicted for the rows behind the verdict, or for the test rows."""
    problem, target = subject.problem, subject.problem.target
    parts = [(problem.split.test, _test_rows(subject, target.task)[1])]
    if is_folded and (folded := list(stages.cross_validations(subject.run).values())):
        parts = [(f.rows, f.outputs) for f in folded[-1].folds if f.rows is not None] or parts
    endings, tables = [f" {label}" for label in target.labels] or [""], []
    for fold, (rows, outputs) in enumerate(parts, start=1):
        y, weights = problem.y[rows], problem.design.take(rows).weights
        table = {"row": problem.source_rows[rows], "fold": fold}
        table["actual"] = np.array(target.labels)[y] if target.classes else y
        table |= {} if weights is None else {"weight": weights}
        for name in RIVALS:
            table |= {name + ending: outputs[name][:, k] for k, ending in enumerate(endings)}
        tables.append(pd.DataFrame(table))
    return pd.concat(tables, ignore_index=True)


@reported("Which classes are confused", plot="confusion")
def confusion(subject: Subject) -> Answer:
    """Actual against predicted classes on the test rows, under the stored threshold if any."""
    (y, outputs), target = _test_rows(subject, "classification"), subject.target
    predicted = {name: target.predicted(own) for name, own in outputs.items()}
    is_cut = len(target.classes) > charts.MOST_CLASSES_SHOWN
    return Answer(
        figure=lambda: charts.confusion_chart(
            y, predicted, target.labels, 8 if subject.narrow else 18
        ),
        notes=[
            f"On the {counted(len(y), 'test row')} of the shared split.",
            f"The {charts.MOST_CLASSES_SHOWN} most common classes." if is_cut else "",
        ],
    )


def usual_threshold(subject: Subject, code: int) -> float:
    """The stored one, for its class."""
    stored = subject.target.threshold
    return min(stored.value, 1.0) if stored and stored.sought == code else 0.5


def _one_class(subject: Subject, label: object, threshold: float | None) -> charts.OneClass:
    (y, outputs), target = _test_rows(subject, "classification"), subject.target
    code = target.sought if label is None else position_of("class", level_key(label), target.labels)
    if (y == code).all() or (y != code).all():
        raise DoesNotApply(
            "This needs test rows both of this class and of another. Choose another."
        )
    weights = subject.problem.design.take(subject.problem.split.test).weights
    return charts.OneClass(
        target.labels[code],
        y == code,
        {name: own[:, code] for name, own in outputs.items()},
        usual_threshold(subject, code) if threshold is None else threshold,
        np.ones(len(y)) if weights is None else weights,
    )


@compared("Finding one class")
def flagged(subject: Subject, label: object = None, threshold: float | None = None) -> Answer:
    sought, parts = _one_class(subject, label, threshold), []
    for name in RIVALS:
        _, recall, precision = sought.rates(name)
        found = f"finds {percent(recall)} of them with {percent(precision)} precision"
        parts.append(f"{LABELS[name]} {'flags none' if np.isnan(precision) else found}")
    missed = {name: own < sought.threshold for name, own in sought.probabilities.items()}
    skew = "Classes were balanced, so both models overstate the probability of rare ones."
    return Answer(
        f"The class {sought.label} has {counted(sought.member.sum(), 'test row')}. "
        f"At a threshold of {sought.threshold:g}, {', and '.join(parts)}.",
        lambda: charts.confusion_chart(1 - sought.member, missed, ["This class", "Other"]),
        notes=[skew if subject.run.spec.balance_classes else ""],
    )


@reported("ROC", plot="roc", is_half=True)
def roc(subject: Subject, label: object = None, threshold: float | None = None) -> Answer:
    """Recall against false alarms for one class, with a dot at the threshold."""
    sought = _one_class(subject, label, threshold)
    return Answer(figure=lambda: charts.roc_chart(sought), title=f"ROC, for {sought.label}")


@compared("Precision–recall", plot="precision_recall")
def precision_recall(
    subject: Subject, label: object = None, threshold: float | None = None
) -> Answer:
    """Precision against recall for one class, with a dot at the threshold."""
    sought = _one_class(subject, label, threshold)
    return Answer(figure=lambda: charts.precision_recall_chart(sought))


@reported("Calibration", plot="comparison_calibration", is_half=True)
def calibration(subject: Subject, label: object = None, threshold: float | None = None) -> Answer:
    """How often each model's probabilities of one class came true, in the same groups as Train."""
    sought = _one_class(subject, label, threshold)
    design = subject.problem.design.take(subject.problem.split.test)
    bands = {
        name: check_probabilities(design, np.c_[1 - own, own], sought.member).bands
        for name, own in sought.probabilities.items()
    }
    return Answer(figure=lambda: charts.calibration_chart(bands))


@reported("Predicted against actual", plot="comparison_predictions")
def predicted(subject: Subject) -> Answer:
    """Both models' predictions for the test rows."""
    y, outputs = _test_rows(subject, "regression")
    weights = subject.problem.design.take(subject.problem.split.test).weights
    ours, theirs = (
        [
            rounded_text(e)
            for e in np.quantile(
                abs(y - own[:, 0]), [0.5, 0.9], method="inverted_cdf", weights=weights
            )
        ]
        for own in outputs.values()
    )
    sentence = (
        f"On the {counted(len(y), 'test row')}, half of TabNet's predictions are within {ours[0]} "
        f"of the truth, and nine in ten within {ours[1]}. For XGBoost those figures are "
        f"{theirs[0]} and {theirs[1]}."
    )
    if not subject.include_rows:
        return Answer(sentence)
    table = held_out_table(subject, is_folded=False)
    return Answer(sentence, lambda: charts.predictions_chart(table, subject.run.spec.target, False))


@compared("Residuals", plot="comparison_residuals")
def residuals(subject: Subject) -> Answer:
    """Both models' errors on the test rows, by their predictions."""
    rows = len(_test_rows(subject, "regression")[0])
    table, most = held_out_table(subject, is_folded=False), charts.MOST_ROWS_SHOWN
    return Answer(
        figure=lambda: charts.predictions_chart(table, subject.run.spec.target, True),
        notes=[
            f"{most:,} of {rows:,} test rows." if rows > most else "",
            "A bend in the residuals is a pattern that the model missed; a funnel means that "
            "errors grow with the prediction.",
        ],
    )


@compared("Held-out predictions")
def held_out(subject: Subject) -> Answer:
    basis = "Both models' predictions for each row behind the verdict, to score them yourself."
    return Answer(download=lambda: held_out_table(subject), basis=basis)


VIEWS = (confusion, flagged, roc, precision_recall, calibration, predicted, residuals, held_out)
