"""The lessons that train a model. Each has an unlisted run, and one stage that trains it."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.problem import Problem, make_problem
from tabnet_core.data.samples import SAMPLES
from tabnet_core.data.splitting import make_split
from tabnet_core.data.synthetic import SWITCH, make_synthetic
from tabnet_core.features.rankings import all_methods
from tabnet_core.models.registry import Models, fit_model
from tabnet_core.runs.context import Context
from tabnet_core.runs.run import Job
from tabnet_core.runs.spec import RunSpec
from tabnet_core.runs.stage import stage
from tabnet_core.runs.store import Store
from tabnet_core.training.progress import Callback, Progress

# The published network, narrow enough for every value to be printed.
LAYERS_SETTINGS = {
    "preset": "paper",
    "n_d": 4,
    "n_a": 4,
    "n_steps": 3,
    "n_shared": 2,
    "n_independent": 2,
    "max_epochs": 40,
    "patience": 40,
}


@dataclass(frozen=True)
class LayerPass:
    """The layers are the shared ones and then the step's own."""

    features: np.ndarray  # (columns,), embedded and normalised
    scores: np.ndarray  # (columns,), from the attentive transformer; the first prior is all 1
    mask: np.ndarray  # (columns,)
    masked: np.ndarray  # (columns,), what the first layer reads
    values: np.ndarray  # (layers, width): the first half of each layer's linear map and norm
    gates: np.ndarray  # (layers, width): the sigmoid of the second half
    states: np.ndarray  # (layers, width): what each layer hands on
    decisions: np.ndarray  # (steps, n_d): ReLU(d) of every step


def record_layers(model: Any, row: np.ndarray) -> LayerPass:
    """Listen to a fitted one-member TabNet as it predicts one row of codes."""
    encoder = model.network.encoder
    transformer = encoder.transformers[0]
    heard: dict[Any, list[tuple[Any, Any]]] = {}  # by module: each call's input and output

    def listen(module: Any, inputs: tuple[Any, ...], output: Any) -> None:
        heard.setdefault(module, []).append((inputs[0], output))

    with ExitStack() as hooks:
        for module in encoder.modules():
            hooks.enter_context(module.register_forward_hook(listen))
        trace = model.trace(row[None], 0)

    # A shared layer has already been called once, by the transformer that comes before step 1.
    calls = [heard[layer][1] for layer in encoder.shared] + [heard[o][0] for o in transformer.own]
    masked, *states = [given for given, _ in calls] + [heard[transformer][0][1]]
    halves = [heard[norm][0][1].chunk(2, dim=1) for norm in transformer.norms]
    return LayerPass(
        features=_first_row([heard[encoder.input_norm][0][1]])[0],
        scores=trace.scores[0, 0],
        mask=trace.masks[0, 0],
        masked=_first_row([masked])[0],
        values=_first_row([value for value, _ in halves]),
        gates=_first_row([gate.sigmoid() for _, gate in halves]),
        states=_first_row(states),
        decisions=_first_row(heard[encoder][0][1].decisions),
    )


def _first_row(activations: list[Any]) -> np.ndarray:
    """Each (members, channels, rows) → (activations, channels)."""
    return np.array([each[0, :, 0].cpu().numpy() for each in activations])


WEIGHTS = (0.0, 0.03, 0.1, 1.0)
# Large batches and a low rate slow learning down enough to watch.
FORMING_SETTINGS = {
    "preset": "fast",
    "n_members": 1,
    "n_steps": 3,
    "batch_size": 1000,
    "learning_rate": 0.008,
    "max_epochs": 16,
    "patience": 16,
}
_SHOWN_ROWS = 100


@dataclass(frozen=True)
class Forming:
    """The first two axes are (weights, epochs), but for `weights` and `truth`."""

    weights: np.ndarray
    masks: np.ndarray  # (…, steps + 1, shown rows, features); the last one is the aggregate
    truth: np.ndarray  # (shown rows, features); the rows are in the order of x11
    columns_used: np.ndarray  # by a step for a row, on average over the test rows
    on_truth: np.ndarray  # the share of the aggregate mask on the test rows' true features
    auc: np.ndarray  # on the validation rows


def watch_training(
    problem: Problem,
    truth: np.ndarray,
    settings: dict[str, Any],
    report: Callable[[float, str], None],
) -> Forming:
    """Train once for each weight, from the same seed. `truth` covers all of the problem's rows."""
    codes, truth = problem.codes[problem.split.test], truth[problem.split.test]
    order = problem.X[SWITCH].to_numpy()[problem.split.test].argsort()
    shown = order[np.linspace(0, len(order) - 1, _SHOWN_ROWS).astype(int)]

    def watch(position: int, weight: float) -> list[tuple[np.ndarray, float, float, float]]:
        in_training: list[Any] = []
        epochs = []

        def look(progress: Progress) -> None:
            done = (position + progress.fraction) / len(WEIGHTS)
            report(done, f"Sparsity weight {weight:g}, epoch {progress.epoch}")
            seen = in_training[-1].masks(codes)
            aggregate = seen.aggregate.to_numpy("float32")
            masks = np.concatenate([seen.masks, aggregate[None]])[:, shown]
            used, on_truth = (seen.masks > 0).sum(axis=2), (aggregate * truth).sum(axis=1)
            epochs.append((masks, used.mean(), on_truth.mean(), progress.valid_metric))

        options = {**settings, "lambda_sparse": weight, "watch": in_training.append}
        fit_model("tabnet", problem, 0, look, **options)
        return epochs

    fits = [watch(position, weight) for position, weight in enumerate(WEIGHTS)]
    masks, *figures = (np.array([[epoch[i] for epoch in fit] for fit in fits]) for i in range(4))
    return Forming(np.array(WEIGHTS), masks, truth[shown], *figures)


FILLING_SETTINGS = {"n_members": 2}
# A number counts as close within this many standard deviations of its column.
CLOSE = 0.5


@dataclass(frozen=True)
class Filling:
    truth: pd.DataFrame
    guesses: pd.DataFrame  # like `truth`, with the hidden cells filled in
    hidden: np.ndarray  # booleans (rows, columns), as are the next two
    close: np.ndarray  # hidden, and the guess is the right level or a close number
    close_by_default: np.ndarray  # the same for the column's median or commonest level


def seen_and_unseen(table: pd.DataFrame, problem: Problem) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that the lesson's pretrainer learns from, and the test rows, shuffled."""
    unseen = table.iloc[problem.split.test]
    return table.drop(unseen.index), unseen.sample(frac=1, random_state=0)


def hide_cells(shape: tuple[int, int], share: float, flipped: Iterable[int] = ()) -> np.ndarray:
    """A larger share hides the same cells and more. `flipped` cells then change sides."""
    turn = np.random.default_rng(0).permutation(shape[0] * shape[1]).reshape(shape)
    hidden = turn < round(share * turn.size)
    hidden.flat[list(flipped)] ^= True
    return hidden


def fill_in(
    pretrainer: Any, seen: pd.DataFrame, unseen: pd.DataFrame, hidden: np.ndarray
) -> Filling:
    """`seen` holds the rows that the pretrainer learned from. `unseen` has no blanks."""
    guesses = pretrainer.impute(unseen.mask(hidden))
    numbers = seen.select_dtypes("number")
    typical = pd.DataFrame({**seen.mode().iloc[0], **numbers.median()}, unseen.index)

    def is_close(answers: pd.DataFrame) -> np.ndarray:
        near = (unseen[numbers.columns] - answers[numbers.columns]).abs() <= CLOSE * numbers.std()
        return hidden & (unseen.astype(object) == answers).assign(**near).to_numpy()

    return Filling(unseen, guesses, hidden, is_close(guesses), is_close(typical))


COLUMNS = [f"x{number}" for number in range(1, 7)]
TRUE_COLUMNS = 2  # the first two
BLENDS = (0.0, 0.7, 0.8, 0.9, 1.0)
RIVALS_SETTINGS = {"preset": "fast", "n_members": 1, "max_epochs": 12, "lambda_sparse": 0.03}
_SAN_SETTINGS = {"max_epochs": 25}
_ROWS = 2000


@dataclass(frozen=True)
class Rivals:
    """The first axis follows `blends`, but for `points`. The rows are the test rows."""

    blends: np.ndarray
    points: np.ndarray  # (rows, features)
    classes: np.ndarray  # (…, rows)
    tabnet: np.ndarray  # (…, rows, features): the aggregate mask
    san: np.ndarray  # (…, rows, features): the attention
    mutual_information: np.ndarray  # (…, features), on the training rows
    relieff: np.ndarray  # (…, features), on the training rows


def make_table() -> pd.DataFrame:
    """Even draws from −1 to 1, with the target of the pure interaction."""
    X = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (_ROWS, len(COLUMNS))), None, COLUMNS)
    return X.assign(y=blended_target(X, 1.0))


def blended_target(X: pd.DataFrame, blend: float) -> pd.Series:
    """The sign of x1 + x2 at blend 0, and of x1 · x2 at blend 1."""
    return ((1 - blend) * (X.x1 + X.x2) + blend * X.x1 * X.x2 > 0).astype(int)


def compare_methods(
    X: pd.DataFrame, settings: dict[str, Any], report: Callable[[float, str], None]
) -> Rivals:
    # One split for all: a stratified one would move with the target, and the points with it.
    split = make_split(np.zeros(len(X)), stratify=False, keys=None, seed=0)
    by_model = {"tabnet": settings, "san": {**_SAN_SETTINGS, "device": settings["device"]}}
    found = []
    for position, blend in enumerate(BLENDS):
        report(position / len(BLENDS), f"TabNet and SAN on table {position + 1} of {len(BLENDS)}")
        problem = make_problem(X, blended_target(X, blend), task="classification")
        models = Models(problem.with_split(split), settings=by_model)
        codes, methods = models.problem.codes[split.test], all_methods()
        scores = {
            key: methods[key].rank(models).scores for key in ("mutual_information", "relieff")
        }
        tabnet, san = models["tabnet"].aggregate(codes), models["san"].attention_of(codes)
        found.append({"classes": problem.y[split.test], "tabnet": tabnet, "san": san, **scores})
    stacked = {name: np.array([each[name] for each in found]) for name in found[0]}
    return Rivals(np.array(BLENDS), X.to_numpy()[split.test], **stacked)


def _penguins() -> pd.DataFrame:
    """Only complete rows, so that every cell has a true value to show."""
    return SAMPLES["penguins"].load().drop(columns="year").dropna()


# By stage: the table, with its target last, and TabNet's arguments.
_RECIPES: dict[str, tuple[Callable[[], pd.DataFrame], dict[str, Any]]] = {
    "lesson_layers": (_penguins, LAYERS_SETTINGS),
    "lesson_forming": (lambda: make_synthetic("syn4").table, FORMING_SETTINGS),
    "lesson_filling": (_penguins, FILLING_SETTINGS),
    "lesson_rivals": (make_table, RIVALS_SETTINGS),
    "masks": (_penguins, {}),  # the same stage as for any run, with the default model
}


def lesson_job(store: Store, stage: str) -> Job:
    """The same job for every visitor, until the table or the settings change."""
    make_table, settings = _RECIPES[stage]
    table = make_table()
    *columns, target = table.columns
    spec = RunSpec(
        name=stage,
        target=target,
        task="classification",
        columns=tuple(columns),
        tabnet=settings,
        device="cpu",  # Models this small train before a GPU has started.
        listed=False,
    )
    return store.create(table, spec, reuse_within=float("inf")).job(stage)


@stage("lesson_layers", "The lesson's network")
def layers_lesson(context: Context) -> LayerPass:
    problem = context.problem
    model = context.models.fit("tabnet", _epochs(context))
    # The row with the widest first mask has the most to show.
    codes = problem.codes[problem.split.test]
    row = (model.trace(codes, 0).masks[0] > 0.05).sum(axis=1).argmax()
    return record_layers(model, codes[row])


@stage("lesson_forming", "The lesson's networks")
def forming_lesson(context: Context) -> Forming:
    truth = make_synthetic("syn4").truth.to_numpy()
    return watch_training(context.problem, truth, _settings(context), context.report)


@dataclass(frozen=True)
class Pretrained:
    """All that this lesson needs is in its model."""


@stage("lesson_filling", "The lesson's pretraining", models=("pretrainer",))
def filling_lesson(context: Context) -> Pretrained:
    from tabnet_core.models.tabnet.pretrainer import FittedPretrainer

    seen, _ = seen_and_unseen(context.table, context.problem)
    pretrainer = FittedPretrainer.fit(seen, 0, _epochs(context), **_settings(context))
    context.save_model("pretrainer", pretrainer)
    return Pretrained()


@stage("lesson_rivals", "The lesson's models")
def rivals_lesson(context: Context) -> Rivals:
    return compare_methods(context.problem.X, _settings(context), context.report)


def _settings(context: Context) -> dict[str, Any]:
    return {**context.spec.tabnet, "device": context.spec.device}


def _epochs(context: Context) -> Callback:
    return lambda progress: context.report(progress.fraction, f"Epoch {progress.epoch}")
