"""An uploaded table and the choices made about it, kept on disk from before any run exists."""

import re
import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tabnet_core.data.choices import Choices
from tabnet_core.data.reading.source import TABLE_SUFFIXES
from tabnet_core.data.review import Review
from tabnet_core.errors import TabNetLensError
from tabnet_core.runs import files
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

    @property
    def file(self) -> Path:
        """The uploaded bytes. They never change, so the id is a safe key for caches."""
        return _folder() / self.id / "upload"

    def with_choices(self, choices: Choices) -> "Draft":
        changed = replace(self, choices=choices)
        files.save_json(self.file.parent / "draft.json", changed)
        return changed

    def delete(self) -> None:
        shutil.rmtree(self.file.parent, ignore_errors=True)


def _folder() -> Path:
    return Store().home / "drafts"


def create_draft(name: str, content: bytes, owner: str, sample: str | None = None) -> Draft:
    draft = Draft(new_id(), name, owner, Choices(), sample)
    with files.atomic(draft.file.parent) as temporary:
        temporary.mkdir(parents=True)
        (temporary / draft.file.name).write_bytes(content)
        (temporary / "draft.json").write_text(files.to_json(draft))
    for old in drafts_of(owner)[_KEPT:]:
        old.delete()
    return draft


def open_draft(draft_id: str) -> Draft | None:
    """None if there is no such draft, or it is damaged: uploading again is the cure for both."""
    if re.fullmatch(r"[0-9a-f]+", draft_id):
        with suppress(TabNetLensError, KeyError, TypeError, AttributeError):
            saved = files.load_json(_folder() / draft_id / "draft.json")
            return Draft(
                **{**saved, "id": draft_id, "choices": Choices.from_json(saved["choices"])}
            )
    return None


def drafts_of(owner: str) -> list[Draft]:
    """The most recently changed first."""
    dated = []
    for path in _folder().glob("*/draft.json"):
        with suppress(OSError):
            if (draft := open_draft(path.parent.name)) and draft.owner == owner:
                dated.append((path.stat().st_mtime_ns, draft))
    return [draft for _, draft in sorted(dated, key=lambda pair: -pair[0])]


def spec_for(review: Review, file_name: str) -> RunSpec:
    """The run that analyses a reviewed table with default settings."""
    if errors := review.found("error"):
        raise TabNetLensError(errors[0].text)
    stem = Path(file_name)
    while stem.suffix.lower() in TABLE_SUFFIXES | {".gz", ".zip", ".bz2", ".xz"}:
        stem = stem.with_suffix("")
    return RunSpec(
        name=stem.name,
        target=review.target,
        task=review.task,
        columns=tuple(review.inputs),
        split=review.choices.split,
        balance_classes=review.choices.balance_classes and review.task == "classification",
        reading={"file": file_name, **review.record()},
        warnings=tuple(finding.text for finding in review.findings),
    )
