"""The folder of all runs: creating, finding and deleting them, within a server's limits."""

import hashlib
import os
import re
import secrets
import shutil
import time
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd
from platformdirs import user_data_path

from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.old_formats import FORMAT_VERSION
from tabnet_core.runs import files
from tabnet_core.runs.run import ORIGINAL, Run, library_versions, queue_lock, seal_of
from tabnet_core.runs.spec import RunSpec

_ID = re.compile(r"[0-9a-f]{24}")
_DOUBLE_CLICK_SECONDS = 10.0
_STOP_SECONDS = 10.0


def new_id() -> str:
    """96 random bits: knowing a run's address is what lets a visitor open it."""
    return secrets.token_hex(12)


class Store:
    def __init__(self, home: Path | None = None) -> None:
        chosen = home or os.environ.get("TABNET_LENS_HOME")
        default = user_data_path("tabnet-lens", appauthor=False)
        self.home = Path(chosen or default).expanduser().absolute()
        self.folder = self.home / "runs"

    def create(
        self,
        table: pd.DataFrame,
        spec: RunSpec,
        *,
        original: Path | None = None,
        reuse_within: float = _DOUBLE_CLICK_SECONDS,
    ) -> Run:
        """Store a run without starting it. `original` is the file that the table was read from.

        The same table and spec, under any name, within `reuse_within` seconds give the same run,
        so that a double click makes one.
        """
        content = _to_parquet(table, spec)
        digest = hashlib.sha256(content).hexdigest()
        spec = replace(spec, original=files.digest(original) if original else "")
        with queue_lock(self.home):
            for run in self._readable():
                stored = replace(run.spec, name=spec.name)
                same = run.digest == digest and files.to_json(stored) == files.to_json(spec)
                if same and time.time() - run.created < reuse_within:
                    return run
            original_bytes = original.stat().st_size if original else 0
            require_quota(self, spec.owner, len(content) + original_bytes)
            record = {
                "format_version": FORMAT_VERSION,
                "created": time.time(),
                "rows": len(table),
                "digest": digest,
                "versions": library_versions(),
                "spec": asdict(spec),
            }
            folder = self.folder / new_id()
            with files.atomic(folder) as temporary:
                files.private_folder(self.folder)
                (temporary / "stages").mkdir(parents=True)
                (temporary / "table.parquet").write_bytes(content)
                if original:
                    _link_or_copy(original, temporary / ORIGINAL, home=self.home)
                files.save_json(temporary / "run.json", record | {"seal": seal_of(record)})
        return Run(folder)

    def exists(self, run_id: str) -> bool:
        return bool(_ID.fullmatch(run_id)) and (self.folder / run_id).is_dir()

    def open(self, run_id: str) -> Run:
        if not self.exists(run_id):
            raise TabNetLensError(
                "There is no run with this id. It may have been deleted, or the id is incomplete."
            )
        return Run(self.folder / run_id)

    def runs(self, owner: str | None = None) -> list[Run]:
        """The listed runs of one owner, or of everyone, newest first."""
        listed = [r for r in self._readable() if r.spec.listed and owner in (None, r.spec.owner)]
        return sorted(listed, key=lambda run: run.created, reverse=True)

    def unreadable(self) -> dict[str, str]:
        """Why each damaged or too new run cannot be opened, by id."""
        reasons = {}
        for run_id in self._ids():
            try:
                self.open(run_id)
            except TabNetLensError as error:
                reasons[run_id] = str(error)
        return reasons

    def delete(self, run_id: str) -> None:
        """Stop the run's work and remove its folder. Works on damaged runs and on a full disk."""
        if not self.exists(run_id):
            return
        folder = self.folder / run_id
        with suppress(TabNetLensError):
            Run(folder).cancel()
        deadline = time.monotonic() + _STOP_SECONDS
        while any(map(files.is_locked, folder.glob("stages/*/.lock"))):
            if time.monotonic() > deadline:
                break
            time.sleep(0.05)
        # Renaming first means that no reader sees half a run.
        removed = folder.with_name(f".deleted-{new_id()}")
        with files.writing_to(self.folder), suppress(FileNotFoundError):
            folder.rename(removed)
        shutil.rmtree(removed, ignore_errors=True)

    def _ids(self) -> list[str]:
        return [path.name for path in self.folder.glob("*") if _ID.fullmatch(path.name)]

    def _readable(self) -> list[Run]:
        runs = []
        for run_id in self._ids():
            with suppress(TabNetLensError):
                runs.append(Run(self.folder / run_id))
        return runs


def _to_parquet(table: pd.DataFrame, spec: RunSpec) -> bytes:
    table = table.rename(columns=str).reset_index(drop=True)
    table.attrs = {}
    missing = [name for name in (spec.target, *spec.columns) if name not in table.columns]
    if missing:
        raise TabNetLensError(f"The table has no column {quote_some(missing)}. Check the spelling.")
    for name in table.columns[table.dtypes == "object"]:
        # Parquet holds one type a column, so a mix such as 10.0 and "OK" becomes text.
        if pd.api.types.infer_dtype(table[name]).startswith("mixed"):
            table[name] = table[name].astype("str")
    return table.to_parquet(index=False)


def _link_or_copy(source: Path, target: Path, *, home: Path) -> None:
    """Our own files never change, so one copy on the disk serves every run of an upload."""
    if source.is_relative_to(home):
        with suppress(OSError):  # Some file systems have no links.
            os.link(source, target)
            return
    shutil.copyfile(source, target)


VISITOR_QUOTA, TOTAL_QUOTA = "TABNET_LENS_QUOTA_MB", "TABNET_LENS_TOTAL_QUOTA_MB"
KEEP_DAYS = "TABNET_LENS_KEEP_DAYS"

_MEGABYTE = 1_000_000
_DAY_SECONDS = 86_400
# What a run's stages will add, at the least: many small runs could otherwise be queued at once.
_RESULTS_BYTES = 2 * _MEGABYTE


def limit(variable: str) -> float | None:
    if not (text := os.environ.get(variable, "").strip()):
        return None
    with suppress(ValueError):
        if float(text) > 0:
            return float(text)
    raise TabNetLensError(f"{variable} must be a number above 0, not {text!r}. Or leave it unset.")


def require_quota(store: Store, owner: str, incoming_bytes: int) -> None:
    """Before anything is stored for a visitor. The host's own work, with no owner, is free."""
    if not owner:
        return
    if allowed := limit(VISITOR_QUOTA):
        used = sum(max(_bytes(run.folder), _RESULTS_BYTES) for run in store.runs(owner))
        if used + incoming_bytes > allowed * _MEGABYTE:
            raise TabNetLensError(
                f"This server allows each visitor {allowed:,g} MB. Your runs take "
                f"{used / _MEGABYTE:,.1f} MB, and this needs {incoming_bytes / _MEGABYTE:,.1f} MB "
                "more. Delete earlier runs on the Train page, or use a smaller table."
            )
    allowed = limit(TOTAL_QUOTA)
    if allowed and _bytes(store.home) + incoming_bytes > allowed * _MEGABYTE:
        raise TabNetLensError(
            f"This server has used the {allowed:,g} MB that its host allows. Delete earlier runs "
            "on the Train page, or ask the host for more room."
        )


def remove_expired(store: Store) -> None:
    """Visitors' runs and uploads in which nothing has changed for the days that the host set."""
    if (days := limit(KEEP_DAYS)) is None:
        return
    oldest = time.time() - days * _DAY_SECONDS
    for run in store.runs():
        is_old = run.spec.owner and _changed(run.folder) < oldest
        if is_old and not any(job.status.active for job in run.jobs()):
            store.delete(run.id)
    for upload in store.home.glob("drafts/*"):
        if _changed(upload) < oldest:
            shutil.rmtree(upload, ignore_errors=True)


def _bytes(folder: Path) -> int:
    return sum(stat.st_size for stat in _stats(folder))


def _changed(folder: Path) -> float:
    return max((stat.st_mtime for stat in _stats(folder)), default=time.time())


def _stats(folder: Path) -> list[os.stat_result]:
    stats = []
    for parent, _, names in os.walk(folder):
        for name in (name for name in names if not name.startswith(".")):
            with suppress(OSError):  # it may be replaced meanwhile
                stats.append(Path(parent, name).stat())
    return stats
