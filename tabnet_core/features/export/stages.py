"""The stage that predicts an uploaded file, and the keeping of such files."""

import hashlib
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from tabnet_core.errors import TabNetLensError
from tabnet_core.features.decide import id_columns
from tabnet_core.features.export.predictions import FORMATS, Summary, score_new_rows
from tabnet_core.features.train import train
from tabnet_core.runs import files
from tabnet_core.runs.context import Context
from tabnet_core.runs.run import Job, Run
from tabnet_core.runs.stage import stage
from tabnet_core.runs.store import new_id

_KEPT_UPLOADS, _MOST_UPLOADS = 5, 500  # of one visitor to a run, and of all its visitors
_MARK_LENGTH = 8
_PREVIEW_ROWS, _PREVIEW_COLUMNS = 100, 50
_REMEDY = "Add or rename those columns, or choose to treat them as blank."


@dataclass(frozen=True, eq=False)
class Predictions:
    summary: Summary
    preview: pd.DataFrame


def keep_upload(run: Run, content: bytes, visitor: str = "") -> str:
    """Store a file of new rows under an id that cannot be guessed. The visitor's oldest goes."""
    mark, folder = _mark(run, visitor), run.folder / "new_rows"
    if len(list(folder.glob("*"))) >= _MOST_UPLOADS:
        raise TabNetLensError(
            f"This run already keeps {_MOST_UPLOADS} files of new rows. Download the run and "
            "import it, to predict with a copy of your own."
        )
    upload = mark + new_id()[_MARK_LENGTH:]
    with files.atomic(folder / upload) as temporary:
        folder.mkdir(exist_ok=True)
        temporary.write_bytes(content)
    newest_first = sorted(folder.glob(f"{mark}*"), key=lambda path: -path.stat().st_mtime_ns)
    for old in newest_first[_KEPT_UPLOADS:]:
        forget_upload(run, old.name, visitor)
    return upload


def is_own_upload(run: Run, upload: str, visitor: str) -> bool:
    """On one's own machine there is no visitor, and all are one's own."""
    return not visitor or upload.startswith(_mark(run, visitor))


def _mark(run: Run, visitor: str) -> str:
    """How the ids of a visitor's uploads begin."""
    return hashlib.sha256(f"{run.id}{visitor}".encode()).hexdigest()[:_MARK_LENGTH]


def find_upload(run: Run, upload: str) -> Path | None:
    path = run.folder / "new_rows" / upload
    return path if re.fullmatch("[0-9a-f]{24}", upload) and path.is_file() else None


def forget_upload(run: Run, upload: str, visitor: str = "") -> None:
    """Remove the file and all predictions made from it, unless it is another visitor's."""
    if not is_own_upload(run, upload, visitor):
        return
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
    context: Context,
    upload: str,
    file_format: str,
    allow_missing: bool,
    reading: dict[str, Any],
    reasons: bool = False,
    threshold: object = None,
) -> Predictions:
    """The whole file goes to `output_path`. `threshold` only makes a new job of a new one."""
    context.report(0, "Reading the rows")
    source = find_upload(context.run, upload)
    if source is None or file_format not in FORMATS:
        raise TabNetLensError("This file of new rows is no longer kept. Upload it again.")
    scored = score_new_rows(
        context.run,
        source,
        reasons=reasons,
        allow_missing=allow_missing,
        reading=reading,
        remedy=_REMEDY,
        report=context.report,
    )
    content = scored.as_file(file_format, lambda done: context.report(done, "Saving"))
    with files.atomic(output_path(context.job)) as temporary:
        temporary.write_bytes(content)
    table, summary = scored.written.head(_PREVIEW_ROWS), scored.summary
    # A sheet's column may mix numbers and text, which Parquet cannot.
    table = table.astype({name: "str" for name, dtype in table.dtypes.items() if dtype == "object"})
    ids = id_columns(context.spec, table)
    theirs = [name for name in table.columns[: -len(summary.added)] if name not in ids]
    ours = sorted(summary.added, key=lambda name: name.startswith("top_"))
    shown = [*ids, *ours, *theirs[:_PREVIEW_COLUMNS]]
    return Predictions(summary, table[shown])
