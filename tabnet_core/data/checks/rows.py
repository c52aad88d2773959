"""Checks of the target, and of how many rows there are to learn it from."""

from collections.abc import Iterator

import numpy as np

from tabnet_core.data.checks.finding import Finding, Severity, Subject
from tabnet_core.data.checks.unusable import has_id_name
from tabnet_core.data.choices import Remedy
from tabnet_core.data.encoding import Level
from tabnet_core.data.fixes import Fix
from tabnet_core.data.splitting import SplitRule
from tabnet_core.data.summaries import format_share
from tabnet_core.errors import quote_some
from tabnet_core.words import counted

_FEW_ROWS = 200
_RARE_CLASS_ROWS = 10
_IMBALANCE = 5


def check_rows(subject: Subject) -> Iterator[Finding]:
    labelled, rows = len(subject.rows), len(subject.table)
    if labelled < rows:
        text = (
            f"The target is blank in {rows - labelled:,} of {rows:,} rows. Such rows are left out "
            "of training and testing; pretraining can still learn from them."
        )
        level: Severity = "warning" if labelled < 0.95 * rows else "note"
        yield Finding("blank target", level, text, (subject.target,))
    if labelled < _FEW_ROWS:
        text = (
            f"With only {labelled} rows, the test has {counted(len(subject.split.test), 'row')}, "
            "so scores and rankings will be rough. Cross-validation gives a steadier score."
        )
        yield Finding("few rows", "warning", text)
    if len(subject.inputs) > labelled:
        text = (
            f"There are more columns ({len(subject.inputs):,}) than rows, so some will look "
            "useful by chance. Trust only those that pass the noise floor on Rankings."
        )
        yield Finding("few rows", "note", text)


def check_classes(subject: Subject, classes: list[Level]) -> Iterator[Finding]:
    counts = np.bincount(subject.y, minlength=len(classes))
    target = (subject.target,)
    is_rare = (counts < _RARE_CLASS_ROWS) & (counts < 0.2 * len(subject.y))
    if rare := tuple(classes[index] for index in np.flatnonzero(is_rare)):
        subject_words = "Class {} has" if len(rare) == 1 else "Classes {} have"
        text = (
            f"{subject_words.format(quote_some(rare))} fewer than {_RARE_CLASS_ROWS} rows, "
            "too few to learn or to test."
        )
        fix = Fix("drop_classes", target, rare)
        remedy = Remedy("Drop those rows", fix=fix) if sum(~is_rare) > 1 else None
        yield Finding("rare classes", "warning", text, target, remedy)
    is_unseen = ~np.isin(np.arange(len(classes)), subject.y[subject.split.train]) & ~is_rare
    if unseen := [classes[index] for index in np.flatnonzero(is_unseen)]:
        text = f"No model can learn {quote_some(unseen)}: this split leaves no such training rows."
        yield Finding("split", "warning", text, target)
    elif len(np.unique(subject.y[subject.split.test])) == 1:
        text = "The test rows are all of one class, so most scores will be undefined."
        yield Finding("split", "warning", text, target)
    judged = np.flatnonzero(~is_rare) if sum(~is_rare) > 1 else np.arange(len(classes))
    least, most = judged[counts[judged].argmin()], counts.argmax()
    if counts[most] >= _IMBALANCE * counts[least] and not subject.choices.balance_classes:
        shares = counts / counts.sum()
        text = (
            f"The classes are imbalanced: {str(classes[most])!r} has {format_share(shares[most])} "
            f"of the rows and {str(classes[least])!r} {format_share(shares[least])}. Accuracy will "
            "flatter a model that overlooks the small class."
        )
        remedy = Remedy("Weight classes equally", choices={"balance_classes": True})
        level: Severity = "warning" if shares[most] >= 0.9 else "note"
        yield Finding("imbalance", level, text, target, remedy)


def check_groups(subject: Subject) -> Iterator[Finding]:
    """An id that repeats marks rows that belong together, such as one patient's visits."""
    if subject.choices.split.kind != "random":
        return
    for name, summary in subject.summaries.items():
        repeats = 20 <= summary.distinct <= summary.filled / 1.5
        is_code = summary.kind == "category" or summary.is_whole
        if repeats and is_code and name != subject.target and has_id_name(name):
            text = (
                f"Values of {name!r} repeat, so a random split tests on ones already seen in "
                "training. To score on new ones, split by this column."
            )
            remedy = Remedy("Split by group", choices={"split": SplitRule("group", name)})
            yield Finding("repeated ids", "note", text, (name,), remedy)
            return
