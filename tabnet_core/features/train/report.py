"""Whether the model learned, and the settings, seed and versions behind it."""

from tabnet_core.display.blocks import Block, Chart, Section, Text, facts
from tabnet_core.display.labels import duration
from tabnet_core.display.subject import Subject
from tabnet_core.features.train.charts import honesty_chart, loss_curves, metric_curve, trials_note
from tabnet_core.features.train.sentences import (
    closing_note,
    honesty_sentence,
    screening_note,
    training_headline,
)
from tabnet_core.features.train.stages import pretrain, train, training_summary
from tabnet_core.runs.context import Workspace


def describe(subject: Subject) -> Section:
    run = subject.run
    job, summary = run.job(train), training_summary(run)
    history, rows = job.result.history, summary.rows
    blocks: list[Block] = [
        Text(
            f"Trained on {rows['train']:,} rows in {duration(summary.fit_seconds)} on "
            f"{summary.device.upper()}; {rows['valid']:,} others decided when to stop.",
            "caption",
        ),
        *(Text(subject.discreet(warning), "warning") for warning in job.status.warnings),
        Text(screening_note(summary, run.spec) or "", "note"),
        Text(closing_note(summary, run.spec) or "", "note"),
        Chart(loss_curves(history), "Loss", is_narrow=True),
        Chart(metric_curve(history), "Validation score", is_narrow=True),
        Text(trials_note(history), "caption"),
    ]
    if check := summary.honesty:
        title = "Ranges" if summary.ranges else "Probabilities"
        blocks += [
            Text(honesty_sentence(summary, run.spec) or ""),
            Chart(honesty_chart(check), title),
        ]
    if not summary.check.beats_baseline:
        blocks.insert(0, Text("The masks and rankings of such a model mean little.", "warning"))
    if run.spec.pretrain:
        curves = loss_curves(run.job(pretrain).result.history, "Reconstruction error")
        blocks.append(Chart(curves, "Pretraining"))
    return Section(training_headline(summary, run.spec), blocks)


def describe_settings(subject: Subject) -> Section:
    run, spec = subject.run, subject.run.spec
    split = spec.split.kind + (f", by {spec.split.column}" if spec.split.column else "")
    chosen = {
        "Target": spec.target,
        "Task": spec.task,
        "Split": split,
        "Seed": spec.seed,
        "Classes balanced": "yes" if spec.balance_classes else "no",
        "Preset": spec.tabnet.get("preset", "default"),
        "Pretrained": "yes" if spec.pretrain else "no",
        "Kept from every model": ", ".join(spec.exclude) or "none",
        "The table's SHA-256": f"{run.digest[:16]}…",
    }
    used = training_summary(run).settings if run.job(train).status.done else spec.tabnet
    tabnet = ", ".join(
        f"{name}={value:.6g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in used.items()
    )
    return Section(
        f"Seed {spec.seed} decided the split, the samples and every model's starting point.",
        [
            facts(chosen, "Setting", "Value"),
            facts(dict(run.versions), "Library", "Version"),
            Text("TabNet's settings in full", "heading"),
            Text(tabnet, "caption"),
        ],
    )


def answers(workspace: Workspace) -> dict[str, str]:
    run = workspace.run
    if not run.job(train).status.done:
        return {}
    return {"training": training_headline(training_summary(run), run.spec)}
