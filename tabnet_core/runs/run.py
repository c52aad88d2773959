"""A run is a folder with a table, a spec and fitted models. A job is one stage of it."""

import hashlib
import json
import platform
import shutil
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from copy import copy
from dataclasses import replace
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path
from typing import Any, Generic, Literal

import pandas as pd
from filelock import FileLock

from tabnet_core import __version__, old_formats
from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError
from tabnet_core.old_formats import FORMAT_VERSION
from tabnet_core.runs import files
from tabnet_core.runs.results import STATUS_FILE, load_result, result_files, save_result
from tabnet_core.runs.sharing import shared_spec, shared_table
from tabnet_core.runs.spec import RunSpec, problem_of
from tabnet_core.runs.stage import STAGES, Result, Stage, automatic_stages
from tabnet_core.runs.status import WRITING_STATUS, Status, read_status
from tabnet_core.words import listed

SHORT_ID = 8
ORIGINAL = "original"

_LIBRARIES = ("torch", "numpy", "pandas", "scikit-learn", "xgboost", "xgboost-cpu", "shap")


class Run:
    is_shared = False  # see `shared`

    def __init__(self, folder: Path) -> None:
        """Open `<home>/runs/<id>`, refusing a damaged folder or one of a newer format."""
        self.folder = folder
        self.id = folder.name
        self.short_id = self.id[:SHORT_ID]
        self.home = folder.parent.parent
        path = folder / "run.json"
        self._record = files.load_json(path)
        try:
            _refuse_newer(self._record["format_version"])
            if "seal" in self._record and self._record["seal"] != seal_of(self._record):
                raise files.damaged(path)
            self.spec = RunSpec.from_dict(old_formats.upgraded_spec(self._record))
            self.unusable_models = old_formats.unusable_models(self._record)
            self.created = float(self._record["created"])
            self.rows = int(self._record["rows"])
            self.digest = str(self._record["digest"])
            self.versions: dict[str, str] = dict(self._record["versions"])
        except TabNetLensError:
            raise
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise files.damaged(path) from error

    def table(self) -> pd.DataFrame:
        """The whole table, indexed 0, 1, 2…, with ignored columns and rows that lack a target."""
        path = self.folder / "table.parquet"
        content = path.read_bytes() if path.is_file() else b""
        if hashlib.sha256(content).hexdigest() != self.digest:
            raise files.damaged(path)
        table = files.read_parquet(content)
        return shared_table(table, self.spec) if self.is_shared else table

    def shared(self) -> "Run":
        """As anyone but its owner gets it: without the upload and the columns left out."""
        run = copy(self)
        run.is_shared, run.spec = True, shared_spec(self.spec)
        return run

    @property
    def original(self) -> Path | None:
        """The file that the table was read from, if it is kept and whole. No result needs it."""
        path = self.folder / ORIGINAL
        return path if self.spec.original and files.digest(path) == self.spec.original else None

    def problem(self) -> Problem:
        return problem_of(self.table(), self.spec)

    def model_path(self, name: str) -> Path:
        return self.folder / "models" / name

    @property
    def device(self) -> str:
        """Where its stored models predict. The card that trained them may be another machine's."""
        return "cpu" if self.spec.device == "cpu" else "auto"

    @property
    def is_from_other_versions(self) -> bool:
        return self.versions != library_versions()

    def choice(self, kind: type[Result]) -> Result | None:
        """What the user chose after the run was made, such as a threshold. None until then."""
        if paths := result_files(self._choice_folder(kind)):
            try:
                return load_result(paths, kind, paths[0].parent.name)
            except TabNetLensError as error:
                name = kind.__name__.lower()
                raise TabNetLensError(f"This run's {name} is damaged. Choose it again.") from error
        return None

    def choose(self, choice: object) -> None:
        """Keep a dataclass with the run. The name of its class is part of the format."""
        folder = self._choice_folder(type(choice))
        with files.writing_to(self.folder):
            folder.mkdir(parents=True, exist_ok=True)
        save_result(folder, choice)

    def forget(self, kind: type) -> None:
        shutil.rmtree(self._choice_folder(kind), ignore_errors=True)

    def _choice_folder(self, kind: type) -> Path:
        return self.folder / "choices" / kind.__name__.lower()

    def rename(self, name: str) -> None:
        if not name.strip():
            raise TabNetLensError("A run needs a name. Type one and try again.")
        spec = {**self._record["spec"], "name": name.strip()}
        files.save_json(self.folder / "run.json", {**self._record, "spec": spec})
        self.spec = replace(self.spec, name=spec["name"])

    def job(self, stage: Stage[Result] | str, /, **parameters: Any) -> "Job[Result]":
        """The handle of a stage with these parameters, which must be plain JSON values."""
        return Job(self, STAGES[stage] if isinstance(stage, str) else stage, parameters)

    def automatic_jobs(self) -> list["Job"]:
        return [self.job(stage) for stage in automatic_stages() if stage.applies(self.spec)]

    def requested_jobs(self, stage: Stage[Result] | None = None) -> "list[Job[Result]]":
        """The jobs asked for beyond the automatic ones, oldest first."""
        found = []
        for folder in self.folder.glob("stages/*"):
            name, _, has_parameters = folder.name.partition("-")
            wanted = name in STAGES and stage in (None, STAGES[name])
            if wanted and (has_parameters or not STAGES[name].automatic):
                status = read_status(folder)
                job: Job = self.job(name, **status.parameters)
                if job.folder == folder:
                    found.append((status.requested, job))
        return [job for _, job in sorted(found, key=lambda pair: pair[0])]

    def jobs(self) -> list["Job"]:
        return self.automatic_jobs() + self.requested_jobs()

    def refuse_damage(self) -> None:
        statuses = {job.stage.title: job.status for job in self.jobs() if not job.stage.private}
        if damage := [f"{t}: {s.message}" for t, s in statuses.items() if s.state == "damaged"]:
            raise TabNetLensError(
                f"This run is damaged. {' '.join(damage)} Resume on the Train page, or "
                f"`tabnet-lens runs {self.short_id} --resume`, rebuilds that and keeps the rest."
            )

    def start(self) -> None:
        """Queue every automatic stage that is not done: the way to begin, and to resume."""
        with self.queue_lock():
            for job in self.automatic_jobs():
                job.enqueue()

    def cancel(self) -> None:
        with self.queue_lock():
            for job in self.jobs():
                job.stop("cancelled")

    def queue_lock(self) -> AbstractContextManager[None]:
        return queue_lock(self.home)

    def mark_queued(self) -> None:
        """Leave a ticket, so that workers need not read every run to find work."""
        with files.writing_to(self.home):
            (self.home / "queue").mkdir(exist_ok=True)
            (self.home / "queue" / self.id).touch()


@contextmanager
def queue_lock(home: Path) -> Iterator[None]:
    """Held while any job is queued, claimed or stopped."""
    lock = FileLock(home / "queue" / ".lock")
    with files.writing_to(home):
        files.private_folder(home / "queue")
        lock.acquire(poll_interval=0.005)
    try:
        yield
    finally:
        lock.release()


def seal_of(record: dict[str, Any]) -> str:
    """A checksum of what decides the results, so that a changed seed or column is not believed."""
    spec = {k: v for k, v in record["spec"].items() if k not in ("name", "owner", "listed")}
    decisive = [spec, record["rows"], record["digest"], record["versions"]]
    return hashlib.sha256(files.to_json(decisive).encode()).hexdigest()


def _refuse_newer(version: int) -> None:
    if version > FORMAT_VERSION:
        raise TabNetLensError(
            f"This run has format version {version}, and this TabNet Lens reads up to version "
            f"{FORMAT_VERSION}. Update TabNet Lens to open it."
        )


@cache
def library_versions() -> dict[str, str]:
    versions = {"tabnet-lens": __version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions


class Job(Generic[Result]):
    """A handle: making one starts nothing. Equal parameters lead to the same folder."""

    def __init__(self, run: Run, stage: Stage[Result], parameters: dict[str, Any]) -> None:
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
        if status.done and (damaged := self._damaged_files(status.digests)):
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
                self._discard_damage(status.digests)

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

    def digests(self) -> dict[str, str]:
        """The SHA-256 of each file that the job left, by its path in the run."""
        return {
            path.relative_to(self.run.folder).as_posix(): files.digest(path)
            for path in self._files()
        }

    def _damaged_files(self, digests: dict[str, str]) -> list[Path]:
        if digests:
            paths = {self.run.folder / name: digest for name, digest in digests.items()}
            if not all(path.parent == self.folder or path in self._models() for path in paths):
                return [self.folder / STATUS_FILE]
            return [path for path, digest in paths.items() if files.digest(path) != digest]
        # Without digests, all that can be asked is whether the files open.
        damaged = [path for path in self._models() if not _opens(path, files.stamp(path))]
        with suppress(TabNetLensError):
            if self.result_so_far is not None:
                return damaged
        return [*damaged, self.folder]

    def _discard_damage(self, digests: dict[str, str]) -> None:
        damaged = self._damaged_files(digests)
        if self.folder in damaged:
            damaged += result_files(self.folder)
        for path in set(damaged).intersection(self._files()):
            path.unlink()
        if set(damaged).intersection(self._models()) and self.run.is_from_other_versions:
            self._discard_dependents()

    def _discard_dependents(self) -> None:
        """Other versions of the code fit another model, which these results would not describe."""
        for other in self.run.jobs():
            if self.stage in other.stage.needs:
                other._discard_dependents()
                shutil.rmtree(other.folder, ignore_errors=True)

    def _models(self) -> list[Path]:
        return [self.run.model_path(name) for name in self.stage.models]

    def _files(self) -> list[Path]:
        paths = [*self.folder.glob("[!.]*"), *self._models()]
        return [path for path in paths if path.is_file() and path.name != STATUS_FILE]


@lru_cache(maxsize=128)
def _cached_result(stage: Stage, stamps: tuple[tuple[Path, object], ...]) -> Any:
    return load_result([path for path, _ in stamps], stage.result_type, stage.name)


@lru_cache(maxsize=1024)
def _opens(model: Path, stamp: tuple[int, ...]) -> bool:
    return old_formats.is_whole_model(model)
