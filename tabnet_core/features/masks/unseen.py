"""The inputs that the network never sees, and why."""

from tabnet_core.errors import quote_some
from tabnet_core.features.masks.stages import collect_masks
from tabnet_core.features.train import training_summary
from tabnet_core.runs.run import Run

CLOSED = "closed in training, since the model did as well without"
TWIN_NOTE = "A closed column is not thereby useless: a twin may stand in for it."


def unseen_columns(run: Run) -> dict[str, list[str]]:
    """Their names, by the reason."""
    facts = run.job(collect_masks).result.facts
    reasons = {
        **dict.fromkeys(run.spec.columns, "constant in the training rows"),
        **dict.fromkeys(training_summary(run).screened_out, "screened out before training"),
        **dict.fromkeys(facts.closed, CLOSED),
        **dict.fromkeys(run.spec.exclude, "excluded in the settings"),
    }
    seen = set(facts.names)
    unseen: dict[str, list[str]] = {}
    for name in run.spec.columns:
        if name not in seen:
            unseen.setdefault(reasons[name], []).append(name)
    return unseen


def unseen_note(unseen: dict[str, list[str]]) -> str:
    if not unseen:
        return ""
    parts = [f"{quote_some(names)} ({reason})" for reason, names in unseen.items()]
    note = f"With no attention and no influence: {'; '.join(parts)}."
    return f"{note} {TWIN_NOTE}" if CLOSED in unseen else note
