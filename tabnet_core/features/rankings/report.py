"""Which columns matter, and how sure that is."""

import json
from typing import Any

from tabnet_core.display.blocks import Block, Chart, Section, Table, Text
from tabnet_core.display.views import Subject
from tabnet_core.features.rankings import charts, sentences, tables
from tabnet_core.features.rankings.direction import ShapView
from tabnet_core.features.rankings.findings import CONSENSUS, Findings
from tabnet_core.features.rankings.needed import sentences as needed_sentences
from tabnet_core.features.rankings.needed.groups import ColumnGroups
from tabnet_core.features.rankings.noise_floor import VERDICT_LABELS
from tabnet_core.features.rankings.registry import label_of
from tabnet_core.features.rankings.stages import read_findings, read_proofs
from tabnet_core.runs.context import Workspace
from tabnet_core.words import listed


def describe(subject: Subject) -> Section:
    findings = read_findings(subject.run, subject.problem)
    if findings is None:
        return Section("No method gave a ranking.")
    top = findings.order()[: charts.MOST_COLUMNS]
    legend = sentences.ranks_legend(findings, has_ranges=True)
    blocks: list[Block] = [
        *(Text(caution, "warning") for caution in sentences.cautions(findings)),
        *_groups(findings),
        Text(sentences.basis(findings), "caption"),
        _ranks(findings),
        Text(f"{legend} {sentences.model_scores(findings)}", "caption"),
        Chart(
            charts.stability_chart(findings, findings.counted[0], top), "How stable the ranks are"
        ),
        Text(sentences.repeats_note(findings), "caption"),
    ]
    if min(findings.scores.shape) > 1:
        blocks.append(Chart(charts.agreement_heatmap(findings.scores), "How far the methods agree"))
        blocks.append(Text(sentences.agreement_answer(findings)))
    if proof := next((p for p in read_proofs(subject.run).values() if p.smallest_k), None):
        blocks.append(Chart(charts.retraining_chart(proof), "Proof by retraining"))
        blocks += [
            Text(sentences.proof_answer(proof)),
            Text(sentences.proof_note(proof), "caption"),
        ]
    blocks += _direction(subject, findings) + _methods(subject, findings)
    return Section(sentences.lead(findings), blocks)


def _groups(findings: Findings) -> list[Block]:
    if not (groups := findings.groups):
        return []
    needs = groups.needs
    blocks: list[Block] = [Text(needed_sentences.needed_basis(needs), "caption")]
    if needs.needed:
        blocks.append(Chart(charts.needed_chart(needs), "What is lost without each needed column"))
    if not needs.too_few:
        blocks.append(Table(tables.group_table(groups)))
    if smallest := needed_sentences.smallest_answer(groups):
        names = f"{listed(needs.smallest)}. " if len(needs.smallest) < len(findings.scores) else ""
        blocks += [Text(smallest), Text(f"{names}{needed_sentences.SMALLEST_NOTE}", "caption")]
    return [*blocks, Text("Ranks by method", "heading"), Text(sentences.answer(findings))]


def _ranks(findings: Findings) -> Table:
    ranks = tables.rank_texts(findings, with_range=[CONSENSUS]).rename(columns=label_of)
    if findings.verdicts is not None:
        ranks.insert(0, "Verdict", findings.verdicts.map(VERDICT_LABELS))
    return Table(ranks.loc[findings.order()].rename_axis("Column"))


def _direction(subject: Subject, findings: Findings) -> list[Block]:
    if not (models := findings.shap_models):
        return []
    view = ShapView.of(findings, models[0], subject.run.spec.target)
    title, answer = f"Direction, by {label_of(f'shap_{models[0]}')}", Text(view.sentence())
    if not subject.include_rows:
        return [Chart(charts.direction_chart(view), title), answer]
    # Every dot of these charts is a row, with its value.
    effect = Chart(charts.dependence_plot(view, view.order[0]), f"The effect of {view.order[0]}")
    return [Chart(charts.beeswarm(view), title), answer, effect]


def _methods(subject: Subject, findings: Findings) -> list[Block]:
    heads = {"measures": "Measures", "blind_to": "Blind to"}
    methods = tables.method_table(findings)[list(heads)].rename(index=label_of, columns=heads)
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
