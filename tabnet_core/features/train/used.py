"""What a run was trained on, and with which settings."""

from tabnet_core.features.train.stages import train, training_summary
from tabnet_core.runs.naming import split_in_words
from tabnet_core.runs.run import Run
from tabnet_core.words import counted, in_words


def what_it_used(run: Run) -> str:
    spec = run.spec
    inputs = {spec.target, *spec.columns}
    ignored = [name for name in spec.reading.get("types", ()) if name not in inputs]
    parts = [
        f"This run predicts {in_words([spec.target])} from {counted(len(spec.columns), 'column')} "
        f"of {spec.reading.get('file', 'a table')} ({counted(run.rows, 'row')}), "
        f"{split_in_words(spec)}, with the {spec.tabnet.get('preset', 'default')} preset and "
        f"seed {spec.seed}.",
        ignored and f"It ignores {in_words(ignored)}.",
        spec.exclude and f"No model sees {in_words(spec.exclude)}.",
        spec.balance_classes and "Every class weighs the same.",
    ]
    return " ".join(part for part in parts if isinstance(part, str))


def chosen_settings(run: Run) -> dict[str, str]:
    spec = run.spec
    return {
        "Table": f"{counted(run.rows, 'row')}, SHA-256 {run.digest[:16]}…",
        "Target": spec.target,
        "Task": spec.task,
        "Split": spec.split.kind + (f", by {spec.split.column}" if spec.split.column else ""),
        "Seed": str(spec.seed),
        "Classes balanced": "yes" if spec.balance_classes else "no",
        "Preset": spec.tabnet.get("preset", "default"),
        "Pretrained": "yes" if spec.pretrain else "no",
        "Kept from every model": ", ".join(spec.exclude) or "none",
    }


def tabnet_settings(run: Run) -> dict[str, str]:
    """Once it is trained, with the preset's choices filled in."""
    used = training_summary(run).settings if run.job(train).status.done else run.spec.tabnet
    given = {name: value for name, value in used.items() if value is not None}
    return {k: f"{v:g}" if isinstance(v, float) else str(v) for k, v in given.items()}
