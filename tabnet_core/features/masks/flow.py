"""Rows flowing through a tree of boxes: TabNet's paths, or a decision tree's beside them."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tabnet_core.data.design import sample_rows
from tabnet_core.data.problem import Problem
from tabnet_core.data.target import Target
from tabnet_core.display.drawing import Diagram, Span
from tabnet_core.display.labels import plain, shorten
from tabnet_core.display.theme import GREY, category_colour, faded
from tabnet_core.display.views import Subject
from tabnet_core.features.masks.compute import collect_masks
from tabnet_core.features.masks.paths import Branch, find_paths
from tabnet_core.features.masks.sentences import prediction_text, score_text
from tabnet_core.words import counted, percent

# In pixels, at a window's width of 1280.
_WIDTH, _NARROW_WIDTH, _LINE, _PADDING, _GAP, _HEADER, _THICKEST = 900, 360, 17, 18, 10, 30, 58
_INDENT, _CHARACTER = 20, 6.6
_SPANS = {1: [(0, 360)], 2: [(0, 250), (400, 900)], 3: [(0, 150), (210, 500), (560, 900)]}
_HEADS = ("</b>", "</b>, given what step 1 found", "</b>, given what steps 1 and 2 found")
_TREE_ROWS, _TREE_COLUMNS, _TREE_LEVELS, _LEAST_LEAF = 20_000, 100, 12, 0.02


@dataclass(frozen=True)
class Box:
    """All text is plain."""

    key: str  # its parent's, and one more character
    share: float  # of all rows
    rule: str  # what sends rows here
    prediction: str
    verb: str = ""  # "opens"
    names: Sequence[str] = ()

    @property
    def colour(self) -> str:
        """That of its branch at step 2, as in the strip above the heatmaps."""
        return category_colour(ord(self.key[0]) - ord("A")) if self.key else GREY

    def children(self, boxes: list["Box"]) -> list["Box"]:
        return [box for box in boxes if box.key and box.key[:-1] == self.key]

    def lines(self, pixels: float, *, compact: bool) -> list[str]:
        """What it says. No column's name is split over lines."""
        width, share = int(pixels / _CHARACTER) - 1, f"{percent(self.share)} of rows"
        rule = self.rule or ("All of them" if self.key else "All rows")
        rule = f"{rule} ({share})" if compact and self.key else rule
        rule = re.sub(" ([<>≤]) ", "\xa0\\1\xa0", shorten(rule, 3 * width))  # no break at a sign
        lines = textwrap.wrap(rule, width + 6, break_on_hyphens=False)
        lines, figure = [plain(line) for line in lines], f"<b>{plain(self.prediction)}</b>"
        if compact:
            lines.append(f"{figure} so far{'; ' * bool(self.verb)}{self.verb}")
        else:
            lines += [f'<span style="font-size:1.4em">{figure}</span> so far', self.verb]
            lines[-2] += f", for {share}" * bool(self.key)
        used = len(self.verb) + compact * (len(self.prediction) + 9)
        for place, name in enumerate(self.names, 1):
            text = shorten(name, width - 1) + "," * (place < len(self.names))
            if used + len(text) >= width:
                lines, used = [*lines, ""], -1
            lines[-1], used = f"{lines[-1]} <b>{plain(text)}</b>".lstrip(), used + len(text) + 1
        return lines


def path_boxes(paths: list[Branch], names: list[str], target: Target) -> list[Box]:
    boxes = []
    for branch in paths:
        opened, verb = [names[column] for column in branch.columns], branch.verb
        if len(opened) > 3:
            opened, verb = [f"the other {len(opened)} columns"], "opens"
        rule = f"{branch.key}: {branch.rule or f'all of {branch.key[:-1]}'}" if branch.key else ""
        so_far = prediction_text(target, branch.before)
        boxes.append(Box(branch.key, branch.share, rule.removesuffix(" of "), so_far, verb, opened))
    return boxes


def flow_chart(trees: Mapping[str, list[Box]], narrow: bool = False) -> go.Figure:
    """Trees by title. One runs from left to right; on a phone, or among several, it runs down."""
    diagram, width = Diagram(_NARROW_WIDTH if narrow else _WIDTH, 0), _WIDTH / len(trees)
    for place, (title, boxes) in enumerate(trees.items()):
        left, top = (0, diagram.height) if narrow else (place * width, 0)
        title = plain(shorten(title, 52 if narrow else 110))
        diagram.text((left, top + 10), f"<b>{title}</b>", 14, "start")
        if narrow or len(trees) > 1:
            span = left, _NARROW_WIDTH if narrow else left + width - _INDENT
            bottom = _draw_down(diagram, boxes, boxes[0], span, top + _HEADER)
        else:
            bottom = _draw_across(diagram, boxes)
        diagram.height = max(diagram.height, round(bottom))
    return diagram.figure()


def _draw_across(diagram: Diagram, boxes: list[Box]) -> float:
    """Returns how far down it reaches."""
    spans = _SPANS[max(len(box.key) for box in boxes) + 1]
    for step, (left, _) in enumerate(spans):
        diagram.text((left, _HEADER + 8), f"<b>Step {step + 1}{_HEADS[step]}", 14, "start")

    def place(box: Box, top: float) -> tuple[float, float]:
        """Draws it with all that follows it. Returns its middle, and its room's lower edge."""
        left, right = spans[len(box.key)]
        lines, middles, bottom = box.lines(right - left, compact=False), [], top
        for child in box.children(boxes):
            middle, bottom = place(child, bottom)
            middles.append(middle)
        height = _LINE * len(lines) + _PADDING
        middle = max(float(np.mean(middles or 0)), top + height / 2)
        edge, along = middle - _THICKEST * box.share / 2, np.linspace(0, 1, 16)
        for child, end in zip(box.children(boxes), middles, strict=True):
            half, colour = _THICKEST * child.share / 2, faded(child.colour, 0.35)
            x = right + (spans[len(child.key)][0] - right) * along
            y = edge + half + (end - edge - half) * (3 * along**2 - 2 * along**3)
            look = {"fill": "toself", "fillcolor": colour, "line": {"width": 1, "color": colour}}
            diagram.line(np.r_[x, x[::-1]], np.r_[y - half, y[::-1] + half], **look)
            edge += 2 * half
        _draw_box(diagram, box, (left, right), (middle - height / 2, height), lines)
        return middle, max(bottom, middle + height / 2 + _GAP)

    return place(boxes[0], 2 * _HEADER - 4)[1]


def _draw_down(diagram: Diagram, boxes: list[Box], box: Box, span: Span, top: float) -> float:
    """As an outline. Returns how far down it reaches."""
    (left, right), lines = span, box.lines(span[1] - span[0] + _INDENT, compact=True)
    height = _LINE * len(lines) + _PADDING / 2
    _draw_box(diagram, box, span, (top, height), lines)
    bottom = top + height + _GAP / 2
    for child in box.children(boxes):
        line = {"color": faded(child.colour, 0.5), "width": 1 + 8 * child.share, "shape": "vh"}
        diagram.line([left + _INDENT / 2, left + _INDENT], [top + height, bottom + 12], line=line)
        bottom = _draw_down(diagram, boxes, child, (left + _INDENT, right), bottom)
    return bottom


def _draw_box(diagram: Diagram, box: Box, span: Span, down: Span, lines: list[str]) -> None:
    (left, right), (top, height) = span, down
    centre, extent = ((left + right) / 2, top + height / 2), (right - left, height)
    diagram.box(centre, extent, colour=box.colour, fill=0.1, edge=1.5, key=box.key)
    diagram.text((left + 8, centre[1]), "<br>".join(lines), 13, "start")


def tree_beside_steps(subject: Subject, depth: int) -> tuple[str, dict[str, list[Box]]]:
    """A sentence on a tree of `depth` questions and as many steps, and the boxes of both."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    problem, target, stored = subject.problem, subject.target, subject.run.job(collect_masks).result
    steps, test = stored.steps, problem.split.test
    asked = problem.names if len(problem.names) <= _TREE_COLUMNS else steps.names
    questions, train = (
        [*_questions(problem, asked)],
        sample_rows(problem.split.train, _TREE_ROWS, 0),
    )

    def inputs(rows: np.ndarray) -> np.ndarray:
        codes = problem.codes[rows].T
        return np.column_stack([codes[i] if at is None else codes[i] == at for i, at in questions])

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
        position, level = questions[nodes.feature[node]]
        column = problem.encoder.columns[position]
        yield Box(key, share, rule, told, "asks about", [column.name])
        children = nodes.children_left[node], nodes.children_right[node]
        rules = _answers(column, level, nodes.threshold[node])
        for mark, child, answer in zip("12" if key else "AB", children, rules, strict=True):
            yield from boxes(child, key + mark, answer) if len(key) + 1 < depth else ()

    step = min(depth, len(stored.scores))
    theirs = score_text(subject, problem.score(outputs[tree.apply(inputs(test))]))
    is_ensemble = steps.ends_with_ensemble and step == len(stored.scores)
    sentence = (
        f"With {counted(depth, 'question')}, the tree has {theirs} on the test rows. TabNet has "
        f"{score_text(subject, stored.scores[step - 1])} after step {step}"
        f"{', the ensemble' * is_ensemble}, from {counted(steps.open_counts[step - 1], 'cell')}."
    )
    paths = [branch for branch in find_paths(steps, subject.table, 2) if len(branch.key) < depth]
    own = path_boxes(paths, steps.names, target)
    return sentence, {"A decision tree": list(boxes(0, "", "")), "TabNet's steps": own}


def _questions(problem: Problem, names: list[str]) -> Iterator[tuple[int, int | None]]:
    """A column's position, with one of its commonest levels unless it has an order."""
    for position in map(problem.names.index, names):
        if problem.encoder.columns[position].kind != "category":
            yield position, None
            continue
        counts = np.bincount(np.nan_to_num(problem.codes[:, position]).astype(int))
        yield from ((position, int(level)) for level in np.argsort(-counts)[:_TREE_LEVELS])


def _answers(column: Any, level: int | None, threshold: float) -> tuple[str, str]:
    """What sends a row to a question's first branch, and to its second."""
    if level is not None or np.isinf(threshold):
        value = "blank" if level is None else column.text(column.levels[level])
        return f"{column.name} is not {value}", f"{column.name} is {value}"
    if not column.is_ordered:
        return f"the words of {column.name} score low", f"the words of {column.name} score high"
    value = column.text(column.decode(np.array([threshold]))[0], 4)
    return f"{column.name} ≤ {value}", f"{column.name} > {value}"
