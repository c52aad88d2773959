"""Whether a run's model is any use."""

from dataclasses import dataclass

from tabnet_core.runs.run import Run


@dataclass(frozen=True)
class Trust:
    is_useful: bool
    warning: str  # what is said in place of any finding; empty for a useful model


def read_trust(run: Run) -> Trust | None:
    """None until the model is trained."""
    job = run.job("tabnet")
    if not job.status.done or job.result.summary is None:
        return None
    if job.result.summary.check.beats_baseline:
        return Trust(True, "")
    warning = f"Do not rely on this model: it does not clearly predict {run.spec.target}."
    return Trust(False, warning)
