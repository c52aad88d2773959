"""The verdict on TabNet and XGBoost, and the scores, costs and predictions behind it."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.cells import level_key
from tabnet_core.data.metrics import METRICS, Metric
from tabnet_core.display.labels import duration
from tabnet_core.display.views import Answer, Chapter, DoesNotApply, Subject, position_of, view
from tabnet_core.features.comparison import charts
from tabnet_core.features.comparison.compute import Comparison, scoreboard, stages
from tabnet_core.features.comparison.compute.scoreboard import (
    LABELS,
    RIVALS,
    USUAL,
    Outputs,
    Scoreboard,
)
from tabnet_core.features.rankings import FIRST_PASS, read_findings, shares_chart
from tabnet_core.measures.baseline import in_sentence
from tabnet_core.measures.calibration import check_probabilities
from tabnet_core.runs.run import Job, Run
from tabnet_core.words import counted, listed, percent, rounded_text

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
    is_cut, width = len(target.classes) > charts.MOST_CLASSES_SHOWN, 8 if subject.narrow else 18
    return Answer(
        figure=lambda: charts.confusion_chart(y, predicted, target.labels, width),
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
    quantiles = partial(np.quantile, q=[0.5, 0.9], method="inverted_cdf", weights=weights)
    ours, theirs = ([*map(rounded_text, quantiles(abs(y - own[:, 0])))] for own in outputs.values())
    sentence = (
        f"On the {counted(len(y), 'test row')}, half of TabNet's predictions are within {ours[0]} "
        f"of the truth, and nine in ten within {ours[1]}. For XGBoost those figures are "
        f"{theirs[0]} and {theirs[1]}."
    )
    if not subject.include_rows:
        return Answer(sentence)
    table = held_out_table(subject, is_folded=False)
    return Answer(
        sentence, lambda: charts.predictions_chart(table, subject.target.quantity(), False)
    )


@compared("Residuals", plot="comparison_residuals")
def residuals(subject: Subject) -> Answer:
    """Both models' errors on the test rows, by their predictions."""
    rows = len(_test_rows(subject, "regression")[0])
    table, most = held_out_table(subject, is_folded=False), charts.MOST_ROWS_SHOWN
    return Answer(
        figure=lambda: charts.predictions_chart(table, subject.target.quantity(), True),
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


_FEW_VALID_ROWS, _MOST_COLUMNS = 200, 15


def standing(
    subject: Subject, metric: str | None = None, basis: str | None = None
) -> tuple[Scoreboard, Metric]:
    """By default, the strongest evidence and the run's deciding metric."""
    boards = stages.scoreboards(subject.run)
    board = boards[basis or list(boards)[-1]]
    return board, subject.problem.target.find_metric(metric or board.default_metric)


def comparison_of(subject: Subject) -> Comparison:
    """What `compare_models` gives, from the strongest evidence that the run has."""
    found = Comparison.of(standing(subject)[0])
    return replace(found, verdict=_with_doubt(subject, found.verdict))


def linear_does_as_well(run: Run) -> bool:
    board = stages.strongest_scoreboard(run)
    return board is not None and scoreboard.linear_suffices(board, board.default_metric)


def as_json(subject: Subject) -> dict[str, Any]:
    board = stages.strongest_scoreboard(subject.run)
    if board is None:
        return {"comparison": None}
    metric, found = board.default_metric, board.summary()
    defined = found.astype(object).where(np.isfinite(found), None).to_dict("index")
    return {"comparison": {"metric": metric, "winner": board.winner(metric), "scores": defined}}


def _with_doubt(subject: Subject, sentence: str) -> str:
    return f"{trust.doubt} {sentence}".strip() if (trust := subject.trust) else sentence


@reported("Scores and times", plot="comparison", answer="comparison")
def overview(subject: Subject, metric: str | None = None, basis: str | None = None) -> Answer:
    """Each model's score with its 95% interval, and its times."""
    board, chosen = standing(subject, metric, basis)
    own = (stages.compare, stages.compare_more, stages.cross_validate)
    jobs = [job for job in subject.run.jobs() if job.stage in own]
    known = subject.trust.training_warnings if subject.trust else ()
    return Answer(
        _with_doubt(subject, scoreboard.verdict(board, chosen.key)),
        lambda: charts.overview_chart(board, chosen, subject.narrow),
        basis=scoreboard.basis(board),
        points=scoreboard.cautions(board, chosen.key),
        cautions=list({w: w for job in jobs for w in job.status.warnings if w not in known}),
    )


@compared("Notes", answer="comparison_notes")
def notes(subject: Subject) -> Answer:
    board, metric = standing(subject)
    found = scoreboard.cautions(board, metric.key)
    if set(board.trained) - set(USUAL):  # The verdict alone would not show the added models.
        each = board.summary()[metric.key][board.trained]
        named = [
            f"{scoreboard.label_of(name)} {metric.format(score)}" for name, score in each.items()
        ]
        found.insert(0, f"{metric.label}: {listed(named)}.")
    return Answer(" ".join(found))


@reported("The gap between the two", plot="comparison_gap")
def gap(subject: Subject, metric: str | None = None) -> Answer:
    """TabNet's lead with its 95% interval, on the shared split and in each cross-validation."""
    chosen = standing(subject, metric)[1]
    return Answer(
        figure=lambda: charts.gap_chart(stages.scoreboards(subject.run), chosen),
        notes=[
            "A model wins when the whole 95% interval lies on its side. Both are scored on the "
            "same rows, so the gap is known better than either score."
        ],
    )


@reported("Every metric")
def scores(subject: Subject, basis: str | None = None) -> Answer:
    board, target = standing(subject, basis=basis)[0], subject.problem.target
    summary = board.summary()
    remarks = [
        f"{METRICS[key].label} is undefined where {METRICS[key].undefined_when}."
        for key in summary.columns[summary.isna().any()]
    ]
    if len(target.classes) == 2:
        remarks.append(f"PR-AUC and F1 are about the class {target.labels[target.default_class]}.")
    elif target.classes:
        remarks.append("AUC, PR-AUC and F1 are means over the classes, each against the rest.")
    if subject.target.threshold:
        remarks.append("Accuracy and F1 take each row's most probable class, not the stored rule.")
    return Answer(table=lambda: _score_table(board), download=summary.reset_index, notes=remarks)


def _score_table(board: Scoreboard) -> pd.DataFrame:
    summary = board.summary().rename(index=LABELS).rename_axis("Model")
    return pd.DataFrame({METRICS[k].label: summary[k].map(METRICS[k].format) for k in summary})


@reported("Cost")
def costs(subject: Subject, basis: str | None = None) -> Answer:
    board = standing(subject, basis=basis)[0]
    remarks = ["Times are by the clock, so other work on the computer lengthens them."]
    if note := stages.shared_split(subject.run).scoreboard.costs["xgboost"].note:
        where = "On the shared split, " if board.folds > 1 else ""
        remarks.append(f"{where}{note} Its training time covers every fit.")
    if subject.run.spec.pretrain:
        remarks.append("TabNet's training time leaves out its pretraining.")
    return Answer(table=lambda: _cost_table(board), notes=remarks)


def _cost_table(board: Scoreboard) -> pd.DataFrame:
    rows = {
        scoreboard.label_of(name): {
            "Training": charts.short_time(cost.fit_seconds),
            "Predicting 1,000 rows": charts.short_time(cost.predict_seconds),
            "Size": _size(cost.size_bytes),
            "Device": cost.device.upper(),
            "Threads": str(cost.threads),
        }
        for name in board.models
        if (cost := board.costs.get(name))
    }
    return pd.DataFrame(rows).T.rename_axis("Model")


def _size(size: float) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= scale:
            return f"{size / scale:.{int(size < 10 * scale)}f} {unit}"
    return "unknown" if np.isnan(size) else f"{size:.0f} bytes"


@compared("Score against training time", plot="score_against_time")
def score_against_time(
    subject: Subject, metric: str | None = None, basis: str | None = None
) -> Answer:
    """Each model's score with its 95% interval, by how long it trained."""
    return Answer(figure=lambda: charts.score_against_time_chart(*standing(subject, metric, basis)))


@compared("Validation loss while training", plot="validation_losses")
def validation(subject: Subject) -> Answer:
    """The loss that each model stopped on, by the clock."""
    histories = stages.shared_split(subject.run).histories
    loss = "log loss" if subject.target.classes else "RMSE"
    return Answer(figure=lambda: charts.validation_chart(histories, loss))


@view("What each model relies on", plot="comparison_importances", after=FIRST_PASS)
def importances(subject: Subject) -> Answer:
    """TabNet's masks beside XGBoost's SHAP values, as shares of all importance."""
    findings, keys = read_findings(subject.run, subject.problem), ["tabnet", "shap_xgboost"]
    if findings is None or not set(keys) <= set(findings.scores):
        raise DoesNotApply("One of the two importances is missing. Rankings says why.")
    names = list(findings.shares[0][keys].sum(axis=1).nlargest(_MOST_COLUMNS).index)
    return Answer(
        figure=lambda: shares_chart(findings, keys, names, subject.narrow),
        notes=["TabNet's masks measure attention and XGBoost's SHAP effect: compare the orders."],
    )


@compared("Would more data help?", plot="more_data", after=(stages.trace_learning_curve,))
def more_data(subject: Subject, metric: str | None = None) -> Answer:
    """Test scores of models that were given fewer labelled rows."""
    found = subject.run.job(stages.trace_learning_curve).result
    chosen = standing(subject, metric)[1]
    sentence = more_data_sentence(found, chosen) if found.gains else ""
    return Answer(sentence, lambda: charts.learning_curve_chart(found.scores, chosen))


def more_data_sentence(found: stages.MoreData, metric: Metric) -> str:
    gains = found.gains[metric.key]
    if any(np.isnan(gain.estimate) for gain in gains.values()):
        return f"{metric.label} is undefined: {metric.undefined_when}."
    half, total = np.unique(found.scores["labels"])[-2:]
    helped = [LABELS[name] for name, gain in gains.items() if gain.side > 0]
    answer = "These test rows cannot show that more rows would help"
    if helped:
        answer = f"More rows would probably help {'both' if len(helped) > 1 else helped[0]}"
    by_model = " and ".join(
        f"{LABELS[name]} gained {scoreboard.amount(gain)}"
        if gain.estimate >= 0
        else f"{LABELS[name]} lost {scoreboard.amount(gain.negated())}"
        for name, gain in gains.items()
    )
    means = found.scores.pivot_table(metric.key, "labels", "model")
    ahead = metric.sign * (means["tabnet_pretrained"] - means["tabnet"]) > 0
    return (
        f"{answer}: from {half:,} to {total:,} labelled rows, {by_model} in {in_sentence(metric)}. "
        f"Pretraining left TabNet with a better score at {ahead.sum()} of {len(ahead)} sizes."
    )


@reported("After tuning", plot="tuning")
def tuning(subject: Subject, job: Job[stages.Tuning] | None = None) -> Answer:
    """Each trial's validation score in the latest search."""
    begun = [each for each in subject.run.requested_jobs(stages.tune) if each.result_so_far]
    if (job := job or (begun[-1] if begun else None)) is None:
        raise DoesNotApply("This run has no tuning. Start it on the TabNet vs XGBoost page.")
    metric, seconds = METRICS[job.parameters["metric"]], job.parameters["seconds"]
    trials, tuned = job.result.trials, job.result.scoreboard
    search = f"The search had {duration(seconds)} for each model, judged by {in_sentence(metric)}."
    answer = Answer(figure=lambda: charts.tuning_chart(trials, metric, seconds), basis=search)
    if tuned is None:
        return answer
    boards = {"before": stages.shared_split(subject.run).scoreboard, "tuned": tuned}
    tables = {t: _score_table(b).join(_cost_table(b)["Training"]) for t, b in boards.items()}
    rows = {
        f"{LABELS[n]}, {t}": table.loc[LABELS[n]] for n in RIVALS for t, table in tables.items()
    }
    return replace(
        answer,
        sentence=f"After tuning. {scoreboard.verdict(tuned, metric.key)}",
        basis=f"{search} {_trials_sentence(job.result, len(subject.problem.split.valid))}",
        table=lambda: pd.DataFrame(rows).T.rename_axis("Model"),
    )


def _trials_sentence(found: stages.Tuning, valid_rows: int) -> str:
    finished = [
        trial.model for trial in found.trials if trial.settings and np.isfinite(trial.score)
    ]
    ours, theirs = map(finished.count, RIVALS)
    advice = ""
    if min(ours, theirs) == 0:
        who = "Neither model was" if ours == theirs else f"{LABELS[RIVALS[ours > 0]]} was not"
        advice = f" {who} tuned at all: search for longer."
    elif valid_rows < _FEW_VALID_ROWS:
        rows = counted(valid_rows, "validation row")
        advice = f" With only {rows}, the best trial may just be the luckiest."
    elif min(ours, theirs) < 5:
        advice = " That is few: a longer search may change the answer."
    return f"Finished trials: {ours} for TabNet and {theirs} for XGBoost.{advice}"


VIEWS = (
    overview, notes, gap, scores, costs, score_against_time, validation, confusion, flagged, roc,
    precision_recall, calibration, predicted, residuals, held_out, importances, more_data, tuning,
)  # fmt: skip
