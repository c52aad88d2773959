"""Whether the model learned, how its training went, and with which settings."""

from typing import Any

import pandas as pd

from tabnet_core.data.fixes import Fix
from tabnet_core.display.labels import duration
from tabnet_core.display.trust import Trust, weighting_note
from tabnet_core.display.views import Answer, Chapter, DoesNotApply, Subject, view
from tabnet_core.features.train import charts
from tabnet_core.features.train.compute import pretrain, train, training_summary
from tabnet_core.runs.run import Run
from tabnet_core.words import counted, in_words, listed

QUALITY, SETTINGS = Chapter(20, "Model quality"), Chapter(200, "Settings")
_SHOWN: dict[str, Any] = {"after": (train,), "chapter": QUALITY, "is_finding": False}
DEVICES = {"auto": "Automatic", "cpu": "CPU", "cuda": "GPU (CUDA)", "mps": "Apple GPU"}
# Those that a user can set. The preset decides many more, which only its code can change.
_ARGUMENTS = (
    "n_steps", "n_d", "n_a", "n_members", "gamma", "lambda_sparse", "n_shared", "n_independent",
    "mask_type", "max_epochs", "patience", "batch_size", "learning_rate", "max_columns",
)  # fmt: skip


def trust_in(subject: Subject) -> Trust:
    if (trust := subject.trust) is None:
        raise DoesNotApply("TabNet is not trained yet.")
    return trust


def device_name(device: str) -> str:
    return DEVICES.get(device.partition(":")[0], device)


@view("Did it learn?", answer="training", **_SHOWN)
def training(subject: Subject) -> Answer:
    trust, summary = trust_in(subject), training_summary(subject.run)
    effort = (
        f"This run's model learned from {counted(summary.rows['train'], 'row')} in "
        f"{duration(summary.fit_seconds)} on the {device_name(summary.device)}, and used "
        f"{summary.rows['valid']:,} more to decide when to stop."
    )
    cautions = list(dict.fromkeys(trust.training_warnings))
    if not trust.is_useful and not trust.is_provisional:
        cautions.insert(0, "Check the target and the columns on the Data page, or add rows.")
    dropped, closed, columns = summary.screened_out, summary.closed, len(subject.run.spec.columns)
    screening = (
        f"A screening on the training rows set {len(dropped):,} of {columns:,} columns aside: "
        f"{in_words(dropped)}. TabNet's ranking partly reflects that screening."
    )
    closing = (
        f"TabNet does not use {in_words(closed)}, since held-out rows were predicted as well "
        f"without {'it' if len(closed) == 1 else 'them'}. Such a column need not be useless: "
        "another may say the same."
    )
    notes = [screening] * bool(dropped) + [closing] * bool(closed)
    return Answer(trust.headline, basis=f"{trust.basis} {effort}", cautions=cautions, notes=notes)


@view("Loss", plot="train", is_half=True, **_SHOWN)
def loss(subject: Subject) -> Answer:
    """The loss on training and validation rows after each epoch."""
    history = subject.run.job(train).result.history
    return Answer(figure=lambda: charts.loss_curves(history), notes=[charts.trials_note(history)])


@view("Validation score", plot="validation_score", is_half=True, **_SHOWN)
def metric(subject: Subject) -> Answer:
    """The score on the validation rows after each epoch."""
    return Answer(figure=lambda: charts.metric_curve(subject.run.job(train).result.history))


def _calibration(subject: Subject, task: str) -> Answer:
    if subject.run.spec.task != task:
        raise DoesNotApply(f"This check is for {task}.")
    trust = trust_in(subject)
    if (check := trust.calibration) is None:
        return Answer(trust.calibration_sentence)
    note = "Each point is a group of test rows, and its bar shows what chance allows."
    return Answer(trust.calibration_sentence, lambda: charts.calibration_chart(check), notes=[note])


@view("Do the ranges hold?", answer="ranges", **_SHOWN)
def ranges(subject: Subject) -> Answer:
    return _calibration(subject, "regression")


@view("Do the probabilities hold?", answer="probabilities", after=(train,), chapter=QUALITY)
def probabilities(subject: Subject) -> Answer:
    return _calibration(subject, "classification")


@view("Pretraining", **_SHOWN)
def pretraining(subject: Subject) -> Answer:
    if (found := subject.run.job(pretrain).result_so_far) is None or found.history.empty:
        raise DoesNotApply("This run has no pretraining.")
    sentence = ""
    if used := found.summary:
        unlabelled = f"{used.unlabelled:,}" if used.unlabelled else "none"
        sentence = (
            f"TabNet first learned to fill in hidden cells of {used.rows:,} rows, "
            f"{unlabelled} of them without a target."
        )
    return Answer(sentence, lambda: charts.loss_curves(found.history, "Reconstruction error"))


@view("Settings", chapter=SETTINGS, is_finding=False)
def settings(subject: Subject) -> Answer:
    run, spec = subject.run, subject.run.spec
    facts = {
        "Table": f"{counted(run.rows, 'row')}, SHA-256 {run.digest[:16]}…",
        "Task": spec.task,
        "Pretrained": "yes" if spec.pretrain else "no",
        "TabNet": ", ".join(map("=".join, tabnet_settings(run).items())),
        "Versions": ", ".join(map(" ".join, run.versions.items())),
    }
    table = pd.Series(facts, name="Value").rename_axis("Setting").to_frame
    seed = "The seed decided the split, the samples and every model's starting point."
    return Answer(subject.discreet(what_it_used(run)), table=table, basis=seed)


def what_it_used(run: Run) -> str:
    spec, reading = run.spec, run.spec.reading
    options = reading.get("choices", {}).get("options", {})
    source = "a table" if reading.get("file", "table") == "table" else reading["file"]
    if sheet := reading.get("format", {}).get("Sheet"):
        source = f"sheet {sheet} of {source}"
    retyped = [f"{name} as a {kind['kind']}" for name, kind in options.get("types", {}).items()]
    ignored = [n for n in reading.get("types", ()) if n not in spec.needed]
    parts = [
        f"This run predicts {in_words([spec.target])} from {counted(len(spec.columns), 'column')} "
        f"of {source} ({counted(run.rows, 'row')}), split {spec.split.describe()}, with the "
        f"{spec.tabnet.get('preset', 'default')} preset and seed {spec.seed}.",
        retyped and f"It reads {listed(retyped)}.",
        *(Fix.from_json(fix).describe() for fix in reading.get("fixes", ())),
        ignored and f"It ignores {in_words(ignored)}.",
        spec.exclude and f"No model sees {in_words(spec.exclude)}.",
        weighting_note(spec),
        spec.exposure and f"It predicts a rate per unit of {spec.exposure}.",
        spec.balance_classes and "Every class weighs the same.",
    ]
    return " ".join(part for part in parts if part and isinstance(part, str))


def tabnet_settings(run: Run) -> dict[str, str]:
    """Once it is trained, with the preset's choices filled in."""
    used = training_summary(run).settings if run.job(train).status.done else {}
    given = run.spec.tabnet | {name: used[name] for name in _ARGUMENTS if name in used}
    return {k: f"{v:g}" if type(v) is float else str(v) for k, v in given.items() if v is not None}


CURVES = (loss, metric)
VIEWS = (training, *CURVES, ranges, probabilities, pretraining, settings)
