"""One stage of one run, with its parameters: a folder of results and a status."""

import hashlib
import json
import threading
import time
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, get_args

from tabnet_core.errors import TabNetLensError
from tabnet_core.runs import damage, files
from tabnet_core.runs.results import STATUS_FILE, load_result, result_files
from tabnet_core.runs.stage import Result, Stage
from tabnet_core.words import listed

if TYPE_CHECKING:
    from tabnet_core.runs.run import Run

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


class Job(Generic[Result]):
    """A handle: making one starts nothing. Equal parameters lead to the same folder."""

    def __init__(self, run: "Run", stage: Stage[Result], parameters: dict[str, Any]) -> None:
        self.run = run
        self.stage = stage
        self.parameters: dict[str, Any] = json.loads(files.to_json(parameters))
        digest = hashlib.sha256(json.dumps(self.parameters, sort_keys=True).encode()).hexdigest()
        self.key = f"{stage.name}-{digest[:12]}" if parameters else stage.name
        self.folder = run.folder / "stages" / self.key
        self.lock_path = self.folder / ".lock"
        self._stop_path = self.folder / ".stop"

    @property
    def result(self) -> Result:
        """Of a job that is done. Every reader gets the same object, so never change it."""
        result = self.result_so_far
        if result is None:
            raise files.damaged(self.folder)
        return result

    @property
    def result_so_far(self) -> Result | None:
        """What the stage saved last, whether or not it has finished."""
        stamps = tuple((path, files.stamp(path)) for path in result_files(self.folder))
        return _cached_result(self.stage, stamps) if stamps else None

    @property
    def needs(self) -> list["Job"]:
        return [Job(self.run, s, {}) for s in self.stage.needs if s.applies(self.run.spec)]

    @property
    def status(self) -> Status:
        status = read_status(self.folder)
        if status.state == "running" and not files.is_locked(self.lock_path):
            # Look again: it may have finished between the first look and the lock.
            status = read_status(self.folder)
            if status.state == "running":
                return replace(status, state="interrupted", message="")
        if status.done and (damaged := damage.damaged_files(self, status.digests)):
            names = listed([path.relative_to(self.run.folder).as_posix() for path in damaged])
            return replace(status, state="damaged", message=f"Missing or altered: {names}.")
        if status.state == "queued":
            for need in self.needs:
                if need.status.stopped:
                    message = f"It needs {need.stage.title}, which did not finish."
                    return replace(status, state="blocked", message=message)
        return status

    def write_status(self, status: Status) -> None:
        with WRITING_STATUS:
            files.save_json(self.folder / STATUS_FILE, replace(status, parameters=self.parameters))

    def request(self) -> None:
        """Queue this job and what it needs, unless done or under way. Saved results are kept."""
        with self.run.queue_lock():
            self.enqueue()

    def enqueue(self) -> None:
        """`request`, for callers that hold the queue's lock."""
        if self.status.done:
            return
        for need in self.needs:
            need.enqueue()
        self.run.mark_queued()
        if not self.status.active:
            self.prepare()
            self.write_status(Status("queued", requested=time.time()))
        elif self.asked_to_stop == "cancelled":
            self.stop("queued")  # Resumed before the cancel took effect.

    def prepare(self) -> None:
        with files.writing_to(self.folder):
            self.folder.mkdir(exist_ok=True)
            self._stop_path.unlink(missing_ok=True)
            if (status := read_status(self.folder)).done:
                damage.discard_damage(self, status.digests)

    def cancel(self) -> None:
        with self.run.queue_lock():
            self.stop("cancelled")

    def stop(self, then: Literal["cancelled", "queued"]) -> None:
        """Stop it and leave it in the state `then`. The caller holds the queue's lock."""
        status = self.status
        if status.state == "running":
            with files.atomic(self._stop_path) as temporary:
                temporary.write_text(then)
        elif status.state in ("queued", "blocked"):
            self.write_status(replace(status, state=then, message=""))

    @property
    def asked_to_stop(self) -> Literal["cancelled", "queued"] | None:
        try:
            return "queued" if self._stop_path.read_text() == "queued" else "cancelled"
        except OSError:
            return None


@lru_cache(maxsize=128)
def _cached_result(stage: Stage, stamps: tuple[tuple[Path, object], ...]) -> Any:
    return load_result([path for path, _ in stamps], stage.result_type, stage.name)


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
