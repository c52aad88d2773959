"""What the host of a shared server may limit: disk space, and how long visitors' runs stay."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tabnet_core.errors import TabNetLensError

if TYPE_CHECKING:
    from tabnet_core.runs.store import Store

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


def require_quota(store: "Store", owner: str, incoming_bytes: int) -> None:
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


def remove_expired(store: "Store") -> None:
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
