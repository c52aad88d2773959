"""`rank_features`, and what it returns."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any, Literal

import numpy as np
import pandas as pd

from tabnet_core.bar import progress_bar
from tabnet_core.data.checks.dependence import dependence_of
from tabnet_core.data.encoding import typed_table
from tabnet_core.data.problem import make_problem
from tabnet_core.data.splitting import SplitRule, split_keys
from tabnet_core.errors import TabNetLensError, TabNetLensWarning
from tabnet_core.features.rankings import sentences
from tabnet_core.features.rankings.compute.association import associate
from tabnet_core.features.rankings.compute.findings import NEEDED, Findings
from tabnet_core.features.rankings.compute.needed import check_together, find_needs
from tabnet_core.features.rankings.compute.noise_floor import run_repeats
from tabnet_core.features.rankings.compute.retraining import EVALUATORS, retrain_on
from tabnet_core.features.rankings.compute.scores import (
    FirstPass,
    agreement_matrix,
    checked_rankings,
)
from tabnet_core.features.rankings.compute.stages import findings_of
from tabnet_core.features.rankings.methods import CONSENSUS, find_methods
from tabnet_core.models.arguments import check_choice, check_whole, seed_from
from tabnet_core.models.registry import Models
from tabnet_core.runs.context import Workspace


@dataclass(frozen=True, eq=False)
class Retraining:
    """Test scores of new models on each ranking's top k columns."""

    summary: str
    metric: str
    curves: pd.DataFrame  # k × ("random", "consensus" and each method)
    with_all: float  # the score with every column
    winner: str | None  # None when the evaluator does not beat the baseline


class FeatureRanking:
    """Rankings of a table's columns, and how far they can be trusted.

    Frames and series have one row for each column of the table, in its order.

    Attributes:
        summary: What the methods agree on, and where they differ most.
        scores, ranks: Columns × methods. Rank 1 is the most important; ties share a rank.
        consensus: One rank a column, in which each family of methods counts once.
        methods: What each method measures, the rows it used, and its model's test score.
        skipped: For each method that failed or does not apply, the reason.
        above_noise: Booleans, columns × (methods and "consensus").
        verdicts: How clearly the methods set it above noise: "matters", "unclear" or "noise".
        best_ranks, worst_ranks: The range of each rank, columns × ("consensus" and methods).
        needed: Booleans: whether a model does worse without the column, given all the others.
            Twins and named groups are tested as one, and all their members share the answer.
        needs: Each column's `group` ("needed", "covered", "no signal" or "cannot tell"), the score
            lost without it (`loss`, `loss_low`, `loss_high`), `tested_with`, `covered_by`, and
            its own `association` with the target, with its interval, `direction` and `q_value`.
        needed_summary: Those groups in a sentence.
        smallest_set: The needed columns, and as few others as it takes to keep the score.

    From `above_noise` on, they are None unless `repeats` was above 1.
    """

    def __init__(self, findings: Findings, labels: pd.Index, seed: int) -> None:
        self._findings, self._labels, self._seed = findings, labels, seed
        self.summary = sentences.answer(findings)
        self.scores = self._relabel(findings.scores)
        self.ranks = self._relabel(findings.ranks[0].drop(columns=CONSENSUS))
        self.consensus = self._relabel(findings.ranks[0][CONSENSUS])
        self.methods = _method_table(findings)
        self.skipped = dict(findings.first.skipped)
        self.above_noise = self._relabel(findings.above_noise)
        self.verdicts = self._relabel(findings.floor_words)
        ranges = findings.ranks[1:] if findings.repeat_scores else (None, None)
        self.best_ranks, self.worst_ranks = map(self._relabel, ranges)
        self.needed = self.needs = self.needed_summary = self.smallest_set = None
        if findings.needs:
            label_of = dict(zip(findings.problem.names, labels, strict=True))
            table = findings.verdicts.table().loc[findings.problem.names]
            for key in ("tested_with", "covered_by"):
                table[key] = [[label_of[name] for name in names] for names in table[key]]
            self.needs = self._relabel(table)
            self.needed = (self.needs["group"] == NEEDED).rename("needed")
            self.needed_summary = findings.verdicts.sentence
            self.smallest_set = [label_of[name] for name in findings.needs.smallest_set]

    def __repr__(self) -> str:
        return "\n".join([*self._sentences(), self._overview().to_string(max_rows=30)])

    def _repr_html_(self) -> str:
        first, *others = map(escape, self._sentences() + sentences.cautions(self._findings))
        notes = "".join(f"<p>{sentence}</p>" for sentence in others)
        return f"<p><b>{first}</b></p>{notes}{self._overview().to_html(max_rows=30)}"

    def _sentences(self) -> list[str]:
        found = [self.summary, self.needed_summary, *sentences.own_lines(self._findings)]
        return list(filter(None, found))

    def _overview(self) -> pd.DataFrame:
        findings = self._findings
        ranks = findings.ranks[0].loc[findings.order()]
        if findings.needs:
            ranks.insert(0, "group", [findings.verdicts[name].group for name in ranks.index])
        return ranks

    def agreement(self, measure: str = "fuji", *, k: int | None = None) -> pd.DataFrame:
        """Methods × methods, by "fuji" area, "spearman", or "overlap" of the top `k`."""
        return agreement_matrix(self._findings.sizes, measure, k)

    def disagreements(self) -> pd.DataFrame:
        """The columns on which methods differ most, with a likely reason or an empty one."""
        return self._findings.disagreements.copy()

    def retrain(self, evaluator: str = "boosted") -> Retraining:
        """Fit a "boosted" or "linear" model on the top k columns of each ranking, for many k."""
        check_choice("evaluator", evaluator, tuple(EVALUATORS))
        orders = {key: self._findings.order(key) for key in self._findings.ranks[0]}
        *_, proof = retrain_on(self._findings.problem, orders, evaluator, self._seed)
        return Retraining(
            summary=sentences.proof_answer(proof),
            metric=proof.metric_key,
            curves=pd.DataFrame(proof.curves, index=pd.Index(proof.sizes, name="k")),
            with_all=proof.with_all,
            winner=proof.leaders[0] if proof.learned else None,
        )

    def shap_values(self, model: str = "tabnet", *, label: Any = None) -> pd.DataFrame:
        """Signed values of "tabnet" or "xgboost" for class `label` (by default the rarest).

        The index holds the sampled rows' positions in the table. A row's values plus
        `attrs["base"]` give its prediction; XGBoost's is in log-odds for classes.
        """
        values = self._findings.shap(model, label)
        rows = pd.Index(self._findings.problem.source_rows[values.index], name="row")
        return values.set_axis(rows).set_axis(self._labels, axis=1)

    def _relabel(self, values: Any) -> Any:
        """Inside, names are text; the user gets back the labels that the table came with."""
        return None if values is None else values.set_axis(self._labels)


def rank_features(
    X: Any,
    y: Any,
    *,
    methods: Iterable[str] | None = None,
    repeats: int = 1,
    task: str = "auto",
    random_state: int | None = 0,
    groups: Any = None,
    times: Any = None,
    together: Mapping[str, Iterable[Any]] | None = None,
    extra_rankings: Mapping[str, Any] | None = None,
    sample_weight: Any = None,
) -> FeatureRanking:
    """Rank the columns of `X` by how much they matter for `y`.

    Rows are split 70/15/15. Scores come from the training rows (permutation's from the validation
    rows), and the test rows only check that each model has learned.

    Args:
        X: A DataFrame as it comes, with text, dates and blanks, or a 2-d array.
        y: The target. Rows where it is blank are left out.
        methods: Keys such as "tabnet" or "relieff"; all that apply by default.
        repeats: Above 1, rank that many more times, on subsamples with decoy columns, to give
            rank ranges and the noise floor, and test which columns are needed. 5 is a good number.
        task: "auto", "classification" or "regression".
        random_state: Decides the split, the samples and the models.
        groups: Each row's customer, site or the like, or the name of a column of `X`.
            A group's rows stay together in every split, shuffle and test.
        times: Each row's date or place in time, or the name of a column of `X`.
        together: Columns to test as one, as in `{"address": ["lat", "long"]}`.
        extra_rankings: Your own, as in `{"expert": scores}`: a Series by column name, in which
            higher matters more. They are compared and retrained on, but not in the consensus.
        sample_weight: Each row's weight, such as a survey's.
    """
    chosen = find_methods(methods)
    repeats, seed = check_whole("repeats", repeats, least=1), seed_from(random_state)
    frame = typed_table(X)
    groups, times = row_keys("group", groups, frame), row_keys("time", times, frame)
    labels, frame = frame.columns, frame.set_axis(list(map(str, frame.columns)), axis=1)
    sets, own = check_together(together, frame), checked_rankings(extra_rankings, list(frame))
    if sets and repeats == 1:
        raise TabNetLensError("`together` is for the test of needed columns. Pass repeats=5 too.")
    problem = make_problem(
        frame, y, task=task, sample_weight=sample_weight, groups=groups, times=times, seed=seed
    )
    models, first = Models(problem, seed=seed), FirstPass()
    steps, repeated, needs = 1 if repeats == 1 else repeats + 2, None, None
    with progress_bar("Ranking") as show:
        for index, method in enumerate(chosen):
            show(index / len(chosen) / steps, method.label)
            first.add(method, models)
            expected = methods is None and not method.applies_to(problem)
            if method.key in first.skipped and not expected:
                _warn(f"{method.key} gave no ranking. {first.skipped[method.key]}")
        first.require_a_ranking()
        if repeats > 1:
            first.associations, order = associate(problem, seed), Findings(problem, first).order()
            needs = find_needs(
                models, order, sets, lambda n: show((1 + n) / steps, "Needed columns")
            )
            keys, each = list(first.rankings), range(repeats)
            done = run_repeats(models, keys, each, lambda n: show((2 + n) / steps, "Repeats"))
            repeated = pd.concat(done)
    findings = Findings(problem, first, repeated, needs, own)
    if dependence := dependence_of(problem):
        _warn(f"{dependence} Noise can then pass for signal. Pass groups= or times=.")
    for caution in sentences.cautions(findings):
        _warn(caution)
    return FeatureRanking(findings, labels, seed)


def ranking_of(workspace: Workspace) -> FeatureRanking:
    """What a run has found so far."""
    findings = findings_of(workspace)
    return FeatureRanking(findings, findings.problem.X.columns, workspace.run.spec.seed)


def row_keys(kind: Literal["group", "time"], given: Any, frame: pd.DataFrame) -> np.ndarray | None:
    """Each row's group code or time rank, from a column's name or from one value a row."""
    if given is None:
        return None
    argument = f"{kind}s"
    if isinstance(given, str | int):
        if given not in frame.columns:
            raise TabNetLensError(
                f"{argument}={given!r} is not a column of X. Pass a column's name, or one value "
                "for each row."
            )
        given = frame[given]
    if np.ndim(given) != 1 or len(given) != len(frame):
        raise TabNetLensError(
            f"`{argument}` has shape {np.shape(given)}, but X has {len(frame):,} rows. "
            "Pass one value a row."
        )
    return split_keys(pd.Series(given).to_frame(argument), SplitRule(kind, argument))


def _method_table(findings: Findings) -> pd.DataFrame:
    """A row for each method that gave a ranking. Test scores are NaN where it has no model."""
    rows = {}
    for method in findings.methods:
        check = findings.first.checks.get(method.model or "")
        rows[method.key] = {
            "family": method.family,
            "measures": f"{method.measures} {sentences.source_of(findings, method)}",
            "blind_to": method.blind_to,
            "rows": findings.first.rankings[method.key].rows,
            "metric": check and check.metric,
            "test_score": check and check.score,
            "baseline_score": check and check.baseline,
            "in_consensus": method.key in findings.counted,
        }
    table = pd.DataFrame.from_dict(rows, orient="index")
    return table.astype({"test_score": float, "baseline_score": float})


def _warn(message: str) -> None:
    warnings.warn(message, TabNetLensWarning, stacklevel=3)
