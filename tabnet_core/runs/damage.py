"""Telling whether a finished job's files are still as it left them, and clearing what is not."""

import shutil
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from tabnet_core.errors import TabNetLensError
from tabnet_core.old_formats import is_whole_model
from tabnet_core.runs import files
from tabnet_core.runs.results import STATUS_FILE, result_files

if TYPE_CHECKING:
    from tabnet_core.runs.job import Job


def digests_of(job: "Job") -> dict[str, str]:
    """The SHA-256 of each file that the job left, by its path in the run."""
    return {
        path.relative_to(job.run.folder).as_posix(): files.digest(path) for path in _files_of(job)
    }


def damaged_files(job: "Job", digests: dict[str, str]) -> list[Path]:
    if digests:
        paths = {job.run.folder / name: digest for name, digest in digests.items()}
        if not all(path.parent == job.folder or path in _models_of(job) for path in paths):
            return [job.folder / STATUS_FILE]
        return [path for path, digest in paths.items() if files.digest(path) != digest]
    # Without digests, all that can be asked is whether the files open.
    damaged = [path for path in _models_of(job) if not _opens(path, files.stamp(path))]
    with suppress(TabNetLensError):
        if job.result_so_far is not None:
            return damaged
    return [*damaged, job.folder]


def discard_damage(job: "Job", digests: dict[str, str]) -> None:
    damaged = damaged_files(job, digests)
    if job.folder in damaged:
        damaged += result_files(job.folder)
    for path in set(damaged).intersection(_files_of(job)):
        path.unlink()
    if set(damaged).intersection(_models_of(job)) and job.run.is_from_other_versions:
        _discard_dependents(job)


def _discard_dependents(job: "Job") -> None:
    """Other versions of the code fit another model, which these results would not describe."""
    for other in job.run.jobs():
        if job.stage in other.stage.needs:
            _discard_dependents(other)
            shutil.rmtree(other.folder, ignore_errors=True)


def _models_of(job: "Job") -> list[Path]:
    return [job.run.model_path(name) for name in job.stage.models]


def _files_of(job: "Job") -> list[Path]:
    paths = [*job.folder.glob("[!.]*"), *_models_of(job)]
    return [path for path in paths if path.is_file() and path.name != STATUS_FILE]


@lru_cache(maxsize=1024)
def _opens(model: Path, stamp: tuple[int, ...]) -> bool:
    return is_whole_model(model)
