"""What `rank_features` returns. Its attributes and methods are public."""

from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd

from tabnet_core.display.views import position_of
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.rankings import sentences
from tabnet_core.features.rankings.agreement import agreement_matrix
from tabnet_core.features.rankings.disagreements import largest_disagreements
from tabnet_core.features.rankings.findings import Findings
from tabnet_core.features.rankings.needed.groups import NEEDED
from tabnet_core.features.rankings.retraining import EVALUATORS, Retrainer
from tabnet_core.features.rankings.stages import findings_of
from tabnet_core.features.rankings.tables import method_table
from tabnet_core.models.arguments import check_choice
from tabnet_core.runs.context import Workspace


@dataclass(frozen=True, eq=False)
class Retraining:
    """Test scores of new models on each ranking's top k columns."""

    summary: str
    metric: str
    curves: pd.DataFrame  # k × ("random", "consensus" and each method)
    with_all: float  # the score with every column
    winner: str | None  # None when the evaluator does not beat the baseline
    smallest_k: int | None  # of the winner's columns, to keep the score


class FeatureRanking:
    """Rankings of a table's columns, and how far they can be trusted.

    Frames and series have one row for each column of the table, in its order.

    Attributes:
        summary: The answer in a sentence.
        scores, ranks: Columns × methods. Rank 1 is the most important; ties share a rank.
        consensus: One rank a column, in which each family of methods counts once.
        methods: What each method measures, the rows it used, and its model's test score.
        skipped: For each method that failed or does not apply, the reason.
        above_noise: Booleans, columns × (methods and "consensus").
        verdicts: "matters", "unclear" or "noise".
        best_ranks, worst_ranks: The range of each rank, columns × ("consensus" and methods).
        needed: Booleans: whether a model does worse without the column, given all the others.
            Twins and named groups are tested as one, and all their members share the answer.
        needs: Each column's `group` ("needed", "covered", "no signal" or "cannot tell"), the score
            lost without it (`loss`, `loss_low`, `loss_high`), `tested_with` and `covered_by`.
        needed_summary: Those groups in a sentence.
        smallest_set: The needed columns, and as few others as it takes to keep the score.

    From `above_noise` on, they are None unless `repeats` was above 1.
    """

    def __init__(self, findings: Findings, labels: pd.Index, seed: int) -> None:
        self._findings, self._labels, self._seed = findings, labels, seed
        self.summary = sentences.answer(findings)
        self.scores = self._relabel(findings.scores)
        self.ranks = self._relabel(findings.ranks)
        self.consensus = self._relabel(findings.consensus)
        self.methods = method_table(findings)
        self.skipped = dict(findings.first.skipped)
        self.above_noise = self._relabel(findings.above_noise)
        self.verdicts = self._relabel(findings.verdicts)
        ranges = findings.rank_range if findings.finished_repeats else (None, None)
        self.best_ranks, self.worst_ranks = map(self._relabel, ranges)
        self.needed = self.needs = self.needed_summary = self.smallest_set = None
        if groups := findings.groups:
            label_of = dict(zip(findings.problem.names, labels, strict=True))
            table = groups.table().loc[findings.problem.names]
            for key in ("tested_with", "covered_by"):
                table[key] = [[label_of[name] for name in names] for names in table[key]]
            self.needs = self._relabel(table)
            self.needed = (self.needs["group"] == NEEDED).rename("needed")
            self.needed_summary = sentences.lead(findings)
            self.smallest_set = [label_of[name] for name in groups.needs.smallest]

    def __repr__(self) -> str:
        return "\n".join([*self._sentences(), self._overview().to_string(max_rows=30)])

    def _repr_html_(self) -> str:
        first, *others = map(escape, self._sentences() + sentences.cautions(self._findings))
        notes = "".join(f"<p>{sentence}</p>" for sentence in others)
        return f"<p><b>{first}</b></p>{notes}{self._overview().to_html(max_rows=30)}"

    def _sentences(self) -> list[str]:
        return [sentence for sentence in (self.needed_summary, self.summary) if sentence]

    def _overview(self) -> pd.DataFrame:
        findings = self._findings
        ranks = findings.all_ranks.loc[findings.order()]
        if findings.groups:
            ranks.insert(0, "group", pd.Series(findings.groups.group_of))
        return ranks

    def agreement(self, measure: str = "fuji", *, k: int | None = None) -> pd.DataFrame:
        """Methods × methods, by "fuji" area, "spearman", or "overlap" of the top `k`."""
        return agreement_matrix(self._findings.scores, measure, k)

    def disagreements(self) -> pd.DataFrame:
        """The columns on which methods differ most, with a likely reason or an empty one."""
        return largest_disagreements(self._findings)

    def retrain(self, evaluator: str = "boosted") -> Retraining:
        """Fit a "boosted" or "linear" model on the top k columns of each ranking, for many k."""
        check_choice("evaluator", evaluator, tuple(EVALUATORS))
        *_, proof = Retrainer(self._findings, evaluator, self._seed).prove()
        return Retraining(
            summary=sentences.proof_answer(proof),
            metric=proof.metric_key,
            curves=pd.DataFrame(proof.curves, index=pd.Index(proof.sizes, name="k")),
            with_all=proof.with_all,
            winner=proof.leaders[0] if proof.learned else None,
            smallest_k=proof.smallest_k if proof.learned else None,
        )

    def shap_values(self, model: str = "tabnet", *, label: Any = None) -> pd.DataFrame:
        """Signed values of "tabnet" or "xgboost" for class `label` (by default the last).

        The index holds the sampled rows' positions in the table. A row's values plus
        `attrs["base"]` give its prediction; XGBoost's is in log-odds for classes.
        """
        ranking = self._findings.first.rankings.get(f"shap_{model}")
        if ranking is None:
            raise TabNetLensError(
                f"There are no SHAP values of {model!r}. Use 'tabnet' or 'xgboost', and include "
                "'shap_tabnet' or 'shap_xgboost' in `methods`."
            )
        problem, details = self._findings.problem, ranking.details
        output = -1 if label is None else position_of("class", label, problem.classes)
        rows = pd.Index(problem.source_rows[details["rows"]], name="row")
        values = pd.DataFrame(details["values"][:, :, output], rows, self._labels, copy=True)
        values.attrs["base"] = float(details["base"][output])
        return values

    def _relabel(self, values: Any) -> Any:
        """Inside, names are text; the user gets back the labels that the table came with."""
        return None if values is None else values.set_axis(self._labels)


def ranking_of(workspace: Workspace) -> FeatureRanking:
    """What a run has found so far."""
    findings = findings_of(workspace)
    return FeatureRanking(findings, findings.problem.X.columns, workspace.run.spec.seed)
