"""A table and the choices made about it, kept on disk until they become a run."""

import re
import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tabnet_core.data.choices import Choices
from tabnet_core.data.reading.result import FileFormat
from tabnet_core.data.reading.source import binary_format, read_bytes, unpack
from tabnet_core.data.reading.workbook import open_workbook
from tabnet_core.errors import TabNetLensError
from tabnet_core.runs import files
from tabnet_core.runs.original import link_or_copy
from tabnet_core.runs.quota import require_quota
from tabnet_core.runs.spec import RunSpec
from tabnet_core.runs.store import Store, new_id

_KEPT = 8  # for each owner; a run has its own copy of its table


@dataclass(frozen=True)
class Draft:
    id: str
    name: str
    owner: str
    choices: Choices
    sample: str | None = None  # its key, if the table is one of the samples
    origin: RunSpec | None = None  # of the run whose table this is
    is_stored_table: bool = False  # that run's table as it was analysed, for want of its file
    # A run's own choices are shown from the run's file. The first change makes a draft of them.
    borrowed: Path | None = None

    @property
    def file(self) -> Path:
        return self.borrowed or _folder() / self.id / "upload"

    def with_choices(self, choices: Choices) -> "Draft":
        changed = replace(self, choices=choices, borrowed=None)
        if self.borrowed:
            return _store(changed, self.borrowed)
        files.save_json(self.file.parent / "draft.json", changed)
        return changed

    def sheets(self) -> FileFormat:
        """The sheets, or the files in a zip, to choose from when one of them cannot be read."""
        unpacked = unpack(read_bytes(self.file), None)
        if len(unpacked.members) < 2 and binary_format(unpacked.data) == "Workbook":
            with open_workbook(unpacked.data[:]) as (_, sheets):
                return FileFormat("Workbook", sheets=sheets)
        return FileFormat("", unpacked.compression, sheets=unpacked.members)

    def delete(self) -> None:
        shutil.rmtree(_folder() / self.id, ignore_errors=True)


def _folder() -> Path:
    return Store().home / "drafts"


def create_draft(name: str, content: bytes, owner: str, sample: str | None = None) -> Draft:
    require_quota(Store(), owner, len(content))
    return _store(Draft(new_id(), name, owner, Choices(), sample), content)


def _store(draft: Draft, source: bytes | Path) -> Draft:
    with files.atomic(draft.file.parent) as temporary:
        temporary.mkdir(parents=True)
        if isinstance(source, Path):
            link_or_copy(source, temporary / draft.file.name, home=Store().home)
        else:
            (temporary / draft.file.name).write_bytes(source)
        (temporary / "draft.json").write_text(files.to_json(draft))
    for old in drafts_of(draft.owner)[_KEPT:]:
        old.delete()
    return draft


def open_draft(draft_id: str) -> Draft | None:
    """None if there is no such draft, or it is damaged: uploading again is the cure for both."""
    if re.fullmatch(r"[0-9a-f]+", draft_id):
        with suppress(TabNetLensError, KeyError, TypeError, AttributeError, OSError):
            saved = files.load_json(_folder() / draft_id / "draft.json")
            restored = {
                "id": draft_id,
                "choices": Choices.from_json(saved["choices"]),
                "origin": saved.get("origin") and RunSpec.from_dict(saved["origin"]),
                "borrowed": None,
            }
            draft = Draft(**saved | restored)
            return draft if draft.file.is_file() else None
    return None


def drafts_of(owner: str) -> list[Draft]:
    """The most recently changed first."""
    dated = []
    for path in _folder().glob("*/draft.json"):
        with suppress(OSError):
            if (draft := open_draft(path.parent.name)) and draft.owner == owner:
                dated.append((path.stat().st_mtime_ns, draft))
    return [draft for _, draft in sorted(dated, key=lambda pair: -pair[0])]
