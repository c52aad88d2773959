"""A table and the choices made about it, kept on disk until they become a run.

An upload has a folder of its own. Changes to a run's table are kept inside that run and hold no
copy of it, so that deleting the run deletes them.
"""

import io
import re
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import pandas as pd

from tabnet_core.data.choices import Choices
from tabnet_core.data.reading.api import read
from tabnet_core.data.reading.options import MENDS, ColumnType
from tabnet_core.data.reading.result import FileFormat, Reading
from tabnet_core.data.reading.source import TABLE_SUFFIXES, binary_format, read_bytes, unpack
from tabnet_core.data.reading.workbook import open_workbook
from tabnet_core.data.review import Review, options_like
from tabnet_core.errors import TabNetLensError
from tabnet_core.runs import files
from tabnet_core.runs.run import Run
from tabnet_core.runs.spec import RunSpec
from tabnet_core.runs.store import Store, new_id, require_quota

_KEPT = 8  # uploads of each owner, and their changes to each run
_ID = re.compile(r"(?:([0-9a-f]+)-)?([0-9a-f]+)")
_RECORD, _UNREADABLE = "draft.json", "unreadable"


@dataclass(frozen=True)
class Draft:
    id: str
    name: str
    owner: str
    choices: Choices
    file: Path | None  # None for a run's table as it was analysed, for want of its file
    sample: str | None = None  # its key, if the table is one of the samples
    origin: Run | None = None  # the run whose table this is

    @classmethod
    def of_run(cls, run: Run, owner: str) -> "Draft":
        """With all its choices but which columns are used. The first change stores it."""
        spec = run.spec
        file = run.original if "choices" in spec.reading else None
        # A stored table has had its reading and its fixes already.
        made = Choices.from_json(spec.reading["choices"]) if file else Choices(split=spec.split)
        choices = replace(
            made,
            target=spec.target,
            task=spec.task,
            weight=spec.weight,
            exposure=spec.exposure,
            balance_classes=spec.balance_classes,
        )
        name, sample = spec.reading.get("file", spec.name), spec.reading.get("sample")
        return cls(f"{run.id}-{new_id()}", name, owner, choices, file, sample, run)

    @property
    def folder(self) -> Path:
        return _folder_of(self.id)

    @property
    def is_saved(self) -> bool:
        return self.folder.is_dir()

    def with_choices(self, choices: Choices) -> "Draft":
        changed = replace(self, choices=choices)
        if not self.is_saved:
            return changed.create()
        files.save_json(self.folder / _RECORD, changed._record)
        return changed

    def create(self, content: bytes | None = None) -> "Draft":
        with files.writing_to(Store().home):
            files.private_folder(self.folder.parent)
        with files.atomic(self.folder) as temporary:
            temporary.mkdir()
            if self.file and content is not None:
                (temporary / self.file.name).write_bytes(content)
            files.save_json(temporary / _RECORD, self._record)
        for old in _drafts_in(self.folder.parent, self.owner)[_KEPT:]:
            old.delete()
        return self

    @property
    def _record(self) -> dict[str, object]:
        kept = {"name": self.name, "owner": self.owner, "sample": self.sample}
        return kept | {"choices": self.choices, "is_shared": self.origin and self.origin.is_shared}

    def read(self) -> Reading:
        options = self.choices.options
        if self.file:
            return read(self.file, options)
        assert self.origin is not None
        # Its labels were settled once, and must not be taken for numbers or blanks now.
        table, before = self.origin.table(), options_like(self.origin.spec.reading)
        labels = [name for name in table if isinstance(table[name].dtype, pd.StringDtype)]
        worded = {n: kind for n, kind in before.types.items() if kind.words and n in table}
        types = worded | dict.fromkeys(labels, ColumnType("category")) | dict(options.types)
        options = replace(options, types=types, blanks=(), undo=MENDS, off=before.off)
        return read(io.BytesIO(table.to_parquet()), options)

    def mark(self, is_readable: bool) -> None:
        """An upload that cannot be read stays only for as long as its owner tries to."""
        with suppress(OSError):
            if is_readable:
                (self.folder / _UNREADABLE).unlink(missing_ok=True)
            elif self.choices == Choices():
                (self.folder / _UNREADABLE).touch()

    def sheets(self) -> FileFormat:
        """The sheets, or the files in a zip, to choose from when one of them cannot be read."""
        unpacked = unpack(read_bytes(self.file), None)
        if len(unpacked.members) < 2 and binary_format(unpacked.data) == "Workbook":
            with open_workbook(unpacked.data[:]) as (_, sheets):
                return FileFormat("Workbook", sheets=sheets)
        return FileFormat("", unpacked.compression, sheets=unpacked.members)

    def delete(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def spec(self, review: Review) -> RunSpec:
        """Changing a run's table changes nothing else, so that the two runs can be compared."""
        spec = spec_for(review, self.name)
        reading = {**spec.reading, "sample": self.sample}
        if self.origin is None:
            return replace(spec, reading=reading)
        before = self.origin.spec
        if self.file is None:  # New rows still come as the first file did.
            changed = {*review.choices.options.types, *review.codes}
            types = {n: t for n, t in before.reading.get("types", {}).items() if n not in changed}
            reading = {
                **before.reading,
                "types": reading["types"] | types,
                "fixes": [*before.reading.get("fixes", ()), *reading["fixes"]],
                "ignored": reading["ignored"],
                "choices": reading["choices"],
            }
        kept = ("name", "seed", "tabnet", "device", "pretrain", "auto_folds")
        exclude = tuple(name for name in before.exclude if name in spec.columns)
        return replace(
            spec,
            **{name: getattr(before, name) for name in kept},
            exclude=exclude if len(exclude) < len(spec.columns) else (),
            reading=reading,
        )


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
        split=review.split,
        set_aside=review.set_aside,
        weight=review.choices.weight,
        exposure=review.choices.exposure,
        doubtful=review.doubtful,
        auto_folds=True,
        balance_classes=review.choices.balance_classes and review.task == "classification",
        reading={"file": file_name, "choices": asdict(review.choices), **review.record()},
        warnings=tuple(finding.text for finding in review.findings),
    )


def create_draft(name: str, content: bytes, owner: str, sample: str | None = None) -> Draft:
    uploads_of(owner)
    require_quota(Store(), owner, len(content))
    folder = _folder_of(new_id())
    return Draft(folder.name, name, owner, Choices(), folder / "upload", sample).create(content)


def open_draft(draft_id: str) -> Draft | None:
    """None if there is no such draft, or it is damaged: uploading again is the cure for both."""
    if found := _ID.fullmatch(draft_id):
        with suppress(TabNetLensError, KeyError, TypeError, AttributeError, OSError):
            folder = _folder_of(draft_id)
            saved = files.load_json(folder / _RECORD)
            choices, file = Choices.from_json(saved["choices"]), folder / "upload"
            if found[1]:
                run = Store().open(found[1])
                draft = Draft.of_run(run.shared() if saved["is_shared"] else run, saved["owner"])
                return replace(draft, id=draft_id, choices=choices)
            if file.is_file():
                name, owner, sample = saved["name"], saved["owner"], saved["sample"]
                return Draft(draft_id, name, owner, choices, file, sample)
    return None


def uploads_of(owner: str) -> list[Draft]:
    """The most recently changed first. Those that could not be read are deleted."""
    uploads = _drafts_in(Store().home / "drafts", owner)
    for draft in uploads:
        if (draft.folder / _UNREADABLE).exists():
            draft.delete()
    return [draft for draft in uploads if draft.is_saved]


def _folder_of(draft_id: str) -> Path:
    run, is_of_run, _ = draft_id.partition("-")
    return (Store().folder / run / ".drafts" if is_of_run else Store().home / "drafts") / draft_id


def _drafts_in(folder: Path, owner: str) -> list[Draft]:
    dated = []
    for path in folder.glob(f"*/{_RECORD}"):
        with suppress(OSError):
            if (draft := open_draft(path.parent.name)) and draft.owner == owner:
                dated.append((path.stat().st_mtime_ns, draft))
    return [draft for _, draft in sorted(dated, key=lambda pair: -pair[0])]
