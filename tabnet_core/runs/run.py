"""A run: a folder with a table, a spec, fitted models and the results of each stage."""

import hashlib
import platform
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from copy import copy
from dataclasses import replace
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from tabnet_core import __version__, old_formats
from tabnet_core.data.problem import Problem
from tabnet_core.errors import TabNetLensError
from tabnet_core.old_formats import FORMAT_VERSION
from tabnet_core.runs import files
from tabnet_core.runs.job import Job, read_status
from tabnet_core.runs.results import load_result, result_files, save_result
from tabnet_core.runs.sharing import shared_spec, shared_table
from tabnet_core.runs.spec import RunSpec, problem_of
from tabnet_core.runs.stage import STAGES, Result, Stage, automatic_stages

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

    def job(self, stage: Stage[Result] | str, /, **parameters: Any) -> Job[Result]:
        """The handle of a stage with these parameters, which must be plain JSON values."""
        return Job(self, STAGES[stage] if isinstance(stage, str) else stage, parameters)

    def automatic_jobs(self) -> list[Job]:
        return [self.job(stage) for stage in automatic_stages() if stage.applies(self.spec)]

    def requested_jobs(self, stage: Stage[Result] | None = None) -> list[Job[Result]]:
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

    def jobs(self) -> list[Job]:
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
