"""Whether the model learned, and the settings, seed and versions behind it."""

from tabnet_core.display.blocks import Block, Chart, Section, Text, facts
from tabnet_core.display.views import Subject
from tabnet_core.features.train import sentences
from tabnet_core.features.train.charts import honesty_chart, loss_curves, metric_curve, trials_note
from tabnet_core.features.train.stages import pretrain, train, training_summary
from tabnet_core.features.train.used import chosen_settings, tabnet_settings
from tabnet_core.runs.context import Workspace


def describe(subject: Subject) -> Section:
    run, spec = subject.run, subject.run.spec
    summary, history = training_summary(run), run.job(train).result.history
    blocks: list[Block] = [
        Text(sentences.training_basis(summary), "caption"),
        *(Text(subject.discreet(text), "warning") for text in sentences.training_warnings(run)),
        Text(sentences.screening_note(summary, spec), "note"),
        Text(sentences.closing_note(summary, spec), "note"),
        Chart(loss_curves(history), "Loss", is_narrow=True),
        Chart(metric_curve(history), "Validation score", is_narrow=True),
        Text(trials_note(history), "caption"),
    ]
    if summary.honesty:
        title = "Ranges" if summary.ranges else "Probabilities"
        blocks.append(Chart(honesty_chart(summary.honesty), title))
    blocks.append(Text(sentences.honesty_sentence(summary, spec)))
    if spec.pretrain:
        curves = loss_curves(run.job(pretrain).result.history, "Reconstruction error")
        blocks.append(Chart(curves, "Pretraining"))
    return Section(sentences.training_headline(summary, spec), blocks)


def describe_settings(subject: Subject) -> Section:
    run = subject.run
    return Section(
        f"Seed {run.spec.seed} decided the split, the samples and every model's starting point.",
        [
            facts(dict(chosen_settings(run)), "Setting", "Value"),
            facts(dict(run.versions), "Library", "Version"),
            Text("TabNet's settings in full", "heading"),
            Text(", ".join(map("=".join, tabnet_settings(run).items())), "caption"),
        ],
    )


def answers(workspace: Workspace) -> dict[str, str]:
    run, spec = workspace.run, workspace.run.spec
    if not run.job(train).status.done:
        return {}
    summary = training_summary(run)
    kind = "ranges" if spec.task == "regression" else "probabilities"
    return {
        "training": sentences.training_headline(summary, spec),
        kind: sentences.honesty_sentence(summary, spec),
    }
