"""Checks of the target, and of how many rows there are to learn it from."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tabnet_core.data.checks import Finding, Severity, TableSetup
from tabnet_core.data.choices import Remedy
from tabnet_core.data.fixes import Fix
from tabnet_core.data.intervals import effective_count
from tabnet_core.data.problem import unlabelled_sentence
from tabnet_core.data.target import is_labelled, wild_sentence
from tabnet_core.errors import quote_some
from tabnet_core.words import counted, percent

_FEW_ROWS = 200
_RARE_CLASS_ROWS = 10
_IMBALANCE = 5
_SEEN_SHARE = 0.01


def check_rows(setup: TableSetup) -> Iterator[Finding]:
    labelled, rows = int(is_labelled(setup.table[setup.target]).sum()), len(setup.table)
    if labelled < rows:
        level: Severity = "warning" if labelled < 0.95 * rows else "note"
        yield Finding(
            "blank target", level, unlabelled_sentence(rows - labelled, rows), (setup.target,)
        )
    if labelled < _FEW_ROWS:
        text = f"With only {labelled} rows, scores and rankings will be rough."
        yield Finding("few rows", "warning", text)
    if len(setup.inputs) > labelled:
        text = (
            f"There are more columns ({len(setup.inputs):,}) than rows, so some will look "
            "useful by chance. Trust only those that pass the noise floor on Rankings."
        )
        yield Finding("few rows", "note", text)


def check_weights(setup: TableSetup) -> Iterator[Finding]:
    table, weights = setup.table, setup.problem.design.weights
    for name, role in setup.choices.weighing.items():
        if lost := int((is_labelled(table[setup.target]) & ~(table[name] > 0)).sum()):
            text = (
                f"The {role} {name!r} is 0 or blank in {counted(lost, 'row')}, left out for that."
            )
            yield Finding(
                "weights", "warning" if lost > 0.05 * len(table) else "note", text, (name,)
            )
    if weights is not None and (worth := round(effective_count(weights))) < len(weights) / 4:
        text = (
            f"A few rows carry most of the weight, so the {len(weights):,} rows count for about "
            f"{worth:,}. Intervals are wider for that."
        )
        yield Finding("weights", "warning", text, tuple(setup.choices.weighing))


def check_classes(setup: TableSetup) -> Iterator[Finding]:
    y, split, classes = setup.problem.y, setup.problem.split, setup.problem.classes
    if not classes:
        return
    counts = np.bincount(y, minlength=len(classes))
    target = (setup.target,)
    is_rare = (counts < _RARE_CLASS_ROWS) & (counts < 0.2 * len(y))
    if rare := tuple(classes[index] for index in np.flatnonzero(is_rare)):
        subject_words = "Class {} has" if len(rare) == 1 else "Classes {} have"
        text = (
            f"{subject_words.format(quote_some(rare))} fewer than {_RARE_CLASS_ROWS} rows, "
            "too few to learn or to test."
        )
        fix = Fix("drop_classes", target, rare)
        remedy = Remedy("Drop those rows", fix=fix) if sum(~is_rare) > 1 else None
        yield Finding("rare classes", "warning", text, target, remedy)
    is_unseen = ~np.isin(np.arange(len(classes)), y[split.train]) & ~is_rare
    if unseen := [classes[index] for index in np.flatnonzero(is_unseen)]:
        text = f"No model can learn {quote_some(unseen)}: this split leaves no such training rows."
        yield Finding("split", "warning", text, target)
    elif len(np.unique(y[split.test])) == 1:
        text = "The test rows are all of one class, so most scores will be undefined."
        yield Finding("split", "warning", text, target)
    judged = np.flatnonzero(~is_rare) if sum(~is_rare) > 1 else np.arange(len(classes))
    least, most = judged[counts[judged].argmin()], counts.argmax()
    if counts[most] >= _IMBALANCE * counts[least] and not setup.choices.balance_classes:
        shares = counts / counts.sum()
        text = (
            f"The classes are imbalanced: {str(classes[most])!r} has {percent(shares[most])} "
            f"of the rows and {str(classes[least])!r} {percent(shares[least])}."
        )
        if setup.problem.target.metric.key == "accuracy":
            text += " Accuracy will flatter a model that overlooks the small class."
        remedy = Remedy("Weight classes equally", choices={"balance_classes": True})
        yield Finding("imbalance", "note", text, target, remedy)


def report_wild(cells: pd.Series) -> Iterator[Finding]:
    """`cells` are the target's wild ones, by their position in the table."""
    if len(cells):
        remedy = Remedy("Use anyway", choices={"keep_wild": True})
        yield Finding("wild target", "warning", wild_sentence(cells), (str(cells.name),), remedy)


def check_duplicate_rows(setup: TableSetup) -> Iterator[Finding]:
    names = (*setup.inputs, setup.target)
    rng = np.random.default_rng(0)
    # Each row's hash, and what it would be if the columns were unrelated.
    real, by_chance = np.zeros((2, len(setup.problem.y)), np.uint64)
    for count, name in enumerate(sorted(names, key=lambda n: -setup.summaries[n].distinct)):
        hashes = pd.util.hash_pandas_object(setup.table[name], index=False)
        cells = hashes.to_numpy()[setup.problem.source_rows]
        real = real * np.uint64(1_000_003) + cells
        by_chance = by_chance * np.uint64(1_000_003) + rng.permutation(cells)
        if count in (0, 4, 30) and _seen_share(real, setup) < _SEEN_SHARE:
            return  # more columns can only tell more rows apart
    share = _seen_share(real, setup)
    # With a few coarse columns, different cases look the same, and that is no fault.
    if share >= _SEEN_SHARE and share > 3 * _seen_share(by_chance, setup):
        text = (
            f"{percent(share)} of the test rows are exact copies of a training row. "
            "If they are repeats of one record, test scores will look too good."
        )
        remedy = Remedy("Drop the repeats", fix=Fix("drop_duplicates", names))
        yield Finding("duplicate rows", "warning", text, (), remedy)


def _seen_share(hashes: np.ndarray, setup: TableSetup) -> float:
    split = setup.problem.split
    return float(pd.Index(hashes[split.test]).isin(hashes[split.train]).mean())
