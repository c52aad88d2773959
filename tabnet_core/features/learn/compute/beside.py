"""A decision tree beside TabNet's steps, learned from the same rows and scored on the same."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tabnet_core.data.design import sample_rows
from tabnet_core.data.problem import Problem
from tabnet_core.display.views import Subject
from tabnet_core.features.masks import Box, path_boxes, prediction_text, select_masks
from tabnet_core.measures.baseline import in_sentence
from tabnet_core.words import counted

_MOST_ROWS, _MOST_COLUMNS, _MOST_LEVELS = 20_000, 100, 12
_LEAST_LEAF = 0.02


@dataclass(frozen=True)
class TreeAndSteps:
    sentence: str
    boxes: dict[str, list[Box]]  # by title


def tree_beside_steps(subject: Subject, depth: int) -> TreeAndSteps:
    """The first `depth` questions of a tree, and as many steps. The run must have paths."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    problem, target, stored = subject.problem, subject.target, select_masks(subject).stored
    names = problem.names if len(problem.names) <= _MOST_COLUMNS else stored.steps.names
    questions = list(_questions(problem, names))

    def inputs(rows: np.ndarray) -> np.ndarray:
        codes = problem.codes[rows]
        by_question = (
            codes[:, i] if level is None else codes[:, i] == level for i, level in questions
        )
        return np.column_stack(list(by_question))

    train, test = sample_rows(problem.split.train, _MOST_ROWS, 0), problem.split.test
    kind = DecisionTreeClassifier if target.classes else DecisionTreeRegressor
    tree = kind(max_depth=depth, min_samples_leaf=_LEAST_LEAF, random_state=0)
    nodes = tree.fit(inputs(train), problem.y[train], problem.design.take(train).weights).tree_
    outputs = np.zeros((nodes.node_count, target.width))
    outputs[:, getattr(tree, "classes_", [0])] = nodes.value[:, 0]

    def boxes(node: int, key: str, rule: str) -> Iterator[Box]:
        share, told = (
            nodes.n_node_samples[node] / len(train),
            prediction_text(target, outputs[node]),
        )
        if nodes.children_left[node] < 0:
            yield Box(key, share, rule, told)
            return
        column = problem.encoder.columns[questions[nodes.feature[node]][0]]
        yield Box(key, share, rule, told, "asks about", [column.name])
        rules = _answers(column, questions[nodes.feature[node]][1], nodes.threshold[node])
        children = nodes.children_left[node], nodes.children_right[node]
        for mark, child, answer in zip("12" if key else "AB", children, rules, strict=True):
            yield from boxes(child, key + mark, answer) if len(key) + 1 < depth else ()

    step, metric = min(depth, len(stored.scores)) - 1, target.metric_for(problem.y[test])
    theirs = metric.format(problem.score(outputs[tree.apply(inputs(test))]))
    sentence = (
        f"With {counted(depth, 'question')}, the tree has {in_sentence(metric)} {theirs} on the "
        f"test rows. TabNet has {metric.format(stored.scores[step])} after step {step + 1}, "
        f"from {counted(stored.steps.open_counts[step], 'cell')} of a row."
    )
    if stored.steps.ends_with_ensemble and step == len(stored.scores) - 1:
        sentence = f"{sentence[:-1]}: that step is the ensemble."
    paths = [each for each in stored.paths if each.step < depth and set(each.key) <= set("AB12")]
    own = path_boxes(paths, stored.steps.names, target)
    return TreeAndSteps(
        sentence, {"A decision tree": list(boxes(0, "", "")), "TabNet's steps": own}
    )


def _questions(problem: Problem, names: list[str]) -> Iterator[tuple[int, int | None]]:
    """A column's position, with one of its commonest levels unless it has an order."""
    for position in map(problem.names.index, names):
        column, codes = problem.encoder.columns[position], problem.codes[:, position]
        if column.kind != "category":
            yield position, None
            continue
        counts = np.bincount(codes[~np.isnan(codes)].astype(int))
        yield from ((position, int(level)) for level in np.argsort(-counts)[:_MOST_LEVELS])


def _answers(column: Any, level: int | None, threshold: float) -> tuple[str, str]:
    """What sends a row to a question's first branch, and to its second."""
    if level is not None:
        value = column.text(column.levels[level])
        return f"{column.name} is not {value}", f"{column.name} is {value}"
    if np.isinf(threshold):
        return f"{column.name} is not blank", f"{column.name} is blank"
    if not column.is_ordered:
        return f"the words of {column.name} score low", f"the words of {column.name} score high"
    value = column.text(column.decode(np.array([threshold]))[0], 4)
    return f"{column.name} ≤ {value}", f"{column.name} > {value}"
