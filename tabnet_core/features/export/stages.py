"""The stage that predicts an uploaded file, and the keeping of such files."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from tabnet_core.errors import TabNetLensError
from tabnet_core.features.export.new_rows import read_new_rows
from tabnet_core.features.export.predictions import FORMATS, Summary, file_bytes, predict_rows
from tabnet_core.features.train import train
from tabnet_core.runs import files
from tabnet_core.runs.context import Context, load_run_model
from tabnet_core.runs.job import Job
from tabnet_core.runs.run import Run
from tabnet_core.runs.stage import stage
from tabnet_core.runs.store import new_id

_KEPT_UPLOADS = 20  # for each run, which a class may share
_PREVIEW_ROWS, _PREVIEW_COLUMNS = 100, 50
_REMEDY = "Add or rename those columns, or choose to treat them as blank."


@dataclass(frozen=True, eq=False)
class Predictions:
    summary: Summary
    preview: pd.DataFrame


def keep_upload(run: Run, content: bytes) -> str:
    """Store a file of new rows under an id that cannot be guessed, and forget the oldest."""
    upload, folder = new_id(), run.folder / "new_rows"
    with files.atomic(folder / upload) as temporary:
        folder.mkdir(exist_ok=True)
        temporary.write_bytes(content)
    newest_first = sorted(folder.glob("[!.]*"), key=lambda path: -path.stat().st_mtime_ns)
    for old in newest_first[_KEPT_UPLOADS:]:
        forget_upload(run, old.name)
    return upload


def find_upload(run: Run, upload: str) -> Path | None:
    path = run.folder / "new_rows" / upload
    return path if re.fullmatch("[0-9a-f]{24}", upload) and path.is_file() else None


def forget_upload(run: Run, upload: str) -> None:
    """Remove the file and all predictions made from it."""
    for job in run.requested_jobs(predict):
        if job.parameters.get("upload") == upload:
            job.cancel()
            shutil.rmtree(job.folder, ignore_errors=True)
    if path := find_upload(run, upload):
        path.unlink(missing_ok=True)


def output_path(job: Job) -> Path:
    return job.folder / "output"


@stage("predict", "Predictions", needs=(train,), private=True)
def predict(
    context: Context, upload: str, file_format: str, allow_missing: bool, reading: dict[str, Any]
) -> Predictions:
    """The whole file goes to `output_path`."""
    context.report(0, "Reading the rows")
    source = find_upload(context.run, upload)
    if source is None or file_format not in FORMATS:
        raise TabNetLensError("This file of new rows is no longer kept. Upload it again.")
    new = read_new_rows(source, context.spec, reading)
    table, summary = predict_rows(
        load_run_model(context.run, "tabnet"),
        context.spec,
        new,
        allow_missing=allow_missing,
        remedy=_REMEDY,
        report=lambda done: context.report(0.1 + 0.5 * done, "Predicting"),
    )
    content = file_bytes(
        table, file_format, lambda done: context.report(0.6 + 0.4 * done, "Saving")
    )
    with files.atomic(output_path(context.job)) as temporary:
        temporary.write_bytes(content)
    shown = [*summary.added, *new.given.columns][: len(summary.added) + _PREVIEW_COLUMNS]
    return Predictions(summary, table[shown].head(_PREVIEW_ROWS))
