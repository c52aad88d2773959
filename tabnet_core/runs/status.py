"""How far a job is, as its folder records it."""

import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from tabnet_core.errors import TabNetLensError
from tabnet_core.runs import files
from tabnet_core.runs.results import STATUS_FILE

# "absent" was never asked for; "blocked" is queued behind a stage that stopped short.
State = Literal[
    "absent",
    "queued",
    "blocked",
    "running",
    "done",
    "failed",
    "cancelled",
    "interrupted",
    "damaged",
]

# A worker that leaves takes this for good, or its stage could still report that it is running.
WRITING_STATUS = threading.RLock()


@dataclass(frozen=True)
class Status:
    state: State = "absent"
    # What a running stage is doing, or why one failed or is blocked.
    message: str = ""
    fraction: float | None = None
    seconds_left: float | None = None
    requested: float = 0.0
    seconds: float = 0.0
    # Rises whenever a result is saved, so that a page knows when to draw again.
    revision: int = 0
    warnings: list[str] = field(default_factory=list)
    parameters: dict[str, Any] = field(default_factory=dict)
    pid: int | None = None
    # Of a job that is done: the SHA-256 of each file that it left, by its path in the run.
    digests: dict[str, str] = field(default_factory=dict)

    @property
    def done(self) -> bool:
        return self.state == "done"

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def stopped(self) -> bool:
        """Asked for, but will not finish unless it is resumed."""
        return self.state in ("blocked", "failed", "cancelled", "interrupted", "damaged")


def read_status(folder: Path) -> Status:
    """The status as last written. A damaged one counts as a failure, which can be run again."""
    path = folder / STATUS_FILE
    if not path.exists():
        return Status()
    try:
        status = Status(**files.load_json(path))
        # The queue reads these of every run, so one bad file must not stop it.
        is_sound = isinstance(status.parameters | status.digests, dict) and status.requested >= 0
        if is_sound and status.state in get_args(State):
            return status
    except (TabNetLensError, TypeError):
        pass
    return Status("damaged", "Its status file is damaged.")
