"""Which columns matter, and how sure that is."""

import json
from typing import Any

import pandas as pd

from tabnet_core.display.blocks import Block, Chart, Section, Table, Text
from tabnet_core.display.subject import Subject
from tabnet_core.features.rankings import sentences
from tabnet_core.features.rankings.agreement import agreement_matrix
from tabnet_core.features.rankings.charts.agreement import agreement_heatmap
from tabnet_core.features.rankings.charts.common import VERDICT_LABELS
from tabnet_core.features.rankings.charts.direction import direction_chart
from tabnet_core.features.rankings.charts.needed import needed_chart
from tabnet_core.features.rankings.charts.retraining import retraining_chart
from tabnet_core.features.rankings.charts.shap import (
    ShapView,
    beeswarm,
    dependence_plot,
    direction_sentence,
)
from tabnet_core.features.rankings.charts.stability import stability_chart
from tabnet_core.features.rankings.findings import CONSENSUS, Findings
from tabnet_core.features.rankings.needed.groups import ColumnGroups
from tabnet_core.features.rankings.needed.sentences import (
    SMALLEST_NOTE,
    needed_basis,
    smallest_answer,
)
from tabnet_core.features.rankings.registry import label_of
from tabnet_core.features.rankings.stages import read_findings, read_proofs, retrain
from tabnet_core.features.rankings.tables import class_output, group_table, method_table, rank_texts
from tabnet_core.runs.context import Workspace
from tabnet_core.words import listed

_COLUMNS_DRAWN = 25


def describe(subject: Subject) -> Section:
    findings = read_findings(subject.run, subject.problem)
    if findings is None:
        return Section("No method gave a ranking.")
    method, top = findings.counted[0], findings.order()[:_COLUMNS_DRAWN]
    blocks: list[Block] = [
        *(Text(caution, "warning") for caution in sentences.cautions(findings)),
        *_groups(findings),
        Text(sentences.basis(findings), "caption"),
        Table(_ranks(findings)),
        Text(f"{_legend(findings)} {sentences.model_scores(findings)}", "caption"),
        Chart(stability_chart(findings, method, top), "How stable the ranks are"),
        Text(sentences.repeats_note(findings), "caption"),
    ]
    if min(findings.scores.shape) > 1:
        matrix = agreement_matrix(findings.scores, "spearman")
        blocks.append(Chart(agreement_heatmap(matrix, signed=True), "How far the methods agree"))
        blocks.append(Text(sentences.agreement_answer(findings)))
    blocks += _proof(subject) + _direction(subject, findings) + _methods(subject, findings)
    return Section(sentences.lead(findings), blocks)


def _groups(findings: Findings) -> list[Block]:
    if not (groups := findings.groups):
        return []
    needs = groups.needs
    blocks: list[Block] = [Text(needed_basis(needs), "caption")]
    if needs.needed:
        blocks.append(Chart(needed_chart(needs), "What is lost without each needed column"))
    if groups.group_of and not needs.too_few:
        blocks.append(Table(group_table(groups)))
    if smallest := smallest_answer(needs, len(findings.scores)):
        names = f"{listed(needs.smallest)}. " if len(needs.smallest) < len(findings.scores) else ""
        blocks += [Text(smallest), Text(f"{names}{SMALLEST_NOTE}", "caption")]
    return [*blocks, Text("Ranks by method", "heading"), Text(sentences.answer(findings))]


def _ranks(findings: Findings) -> pd.DataFrame:
    ranks = rank_texts(findings, findings.order(), ranges=False)
    ranks[CONSENSUS] = rank_texts(findings, findings.order(), ranges=True)[CONSENSUS]
    if findings.verdicts is not None:
        ranks.insert(0, "Verdict", findings.verdicts.map(VERDICT_LABELS))
    heads = {method.key: method.label for method in findings.methods} | {CONSENSUS: "Consensus"}
    return ranks.rename(columns=heads).rename_axis("Column")


def _legend(findings: Findings) -> str:
    if findings.above_noise is None:
        return "1 is the most important. The noise floor had not been measured yet."
    return (
        "1 is the most important; brackets hold the best and worst rank over the repeats. "
        "✓ marks a column that reliably beats its decoys."
    )


def _proof(subject: Subject) -> list[Block]:
    proofs = read_proofs(subject.run.job(retrain)).values()
    proof = next((proof for proof in proofs if proof.smallest_k is not None), None)
    if proof is None:
        return []
    return [
        Chart(retraining_chart(proof), "Proof by retraining"),
        Text(sentences.proof_answer(proof)),
        Text(sentences.proof_note(proof), "caption"),
    ]


def _direction(subject: Subject, findings: Findings) -> list[Block]:
    if not (models := findings.shap_models):
        return []
    output = class_output(subject.problem, None)
    view = ShapView.of(findings, models[0], output, subject.run.spec.target)
    title = f"Direction, by {label_of(f'shap_{models[0]}')}"
    if not subject.include_rows:
        return [Chart(direction_chart(view), title), Text(direction_sentence(view))]
    # Every dot of these charts is a row, with its value.
    return [
        Chart(beeswarm(view), title),
        Text(direction_sentence(view)),
        Chart(dependence_plot(view, view.order[0]), f"The effect of {view.order[0]}"),
    ]


def _methods(subject: Subject, findings: Findings) -> list[Block]:
    heads = {"measures": "Measures", "blind_to": "Blind to"}
    methods = method_table(findings)[list(heads)].rename(index=label_of, columns=heads)
    skipped = [
        Text(subject.discreet(f"{label_of(key)} gave no ranking. {reason}"), "caption")
        for key, reason in findings.first.skipped.items()
    ]
    return [Text("The methods", "heading"), Table(methods.rename_axis("Method")), *skipped]


def answers(workspace: Workspace) -> dict[str, str]:
    findings = read_findings(workspace.run, workspace.problem)
    if findings is None:
        return {}
    needed = {"needed": sentences.lead(findings)} if findings.groups else {}
    return needed | {"ranking": sentences.answer(findings)}


def as_json(workspace: Workspace) -> dict[str, Any]:
    findings = read_findings(workspace.run, workspace.problem)
    if findings is None:
        return {"ranking": None, "needed": None}
    verdicts = {} if findings.verdicts is None else findings.verdicts
    ranks = findings.all_ranks.loc[findings.order()].to_dict("index")
    columns = [
        {"column": name, "verdict": verdicts.get(name), "ranks": ranks[name]} for name in ranks
    ]
    return {"ranking": columns, "needed": findings.groups and _groups_as_json(findings.groups)}


def _groups_as_json(groups: ColumnGroups) -> dict[str, Any]:
    needs = groups.needs
    return {
        "metric": needs.metric_key,
        "too_few_rows": needs.too_few,
        "columns": json.loads(groups.table().reset_index(names="column").to_json(orient="records")),
        "smallest_set": needs.smallest,
        "smallest_set_score": needs.smallest_score,
        "score_with_all": needs.with_all,
    }
