"""What the user decided about a table. Whatever is left out takes its default."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from tabnet_core.data.fixes import Fix
from tabnet_core.data.reading.options import ColumnType, Kind, ReadOptions
from tabnet_core.data.splitting import SplitRule
from tabnet_core.data.target import Task


@dataclass(frozen=True)
class Remedy:
    """One click that changes the choices. Only the fields that are set change anything."""

    label: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)  # fields of ReadOptions
    types: Mapping[str, Kind | None] = field(default_factory=dict)  # None takes a choice back
    use: Mapping[str, bool | None] = field(default_factory=dict)
    fix: Fix | None = None
    choices: Mapping[str, Any] = field(default_factory=dict)  # fields of Choices


@dataclass(frozen=True)
class Choices:
    options: ReadOptions = field(default_factory=ReadOptions)
    fixes: tuple[Fix, ...] = ()
    use: Mapping[str, bool] = field(default_factory=dict)
    target: str | None = None
    task: Task | None = None
    split: SplitRule | None = None
    weight: str | None = None
    exposure: str | None = None
    keep_wild: bool = False
    balance_classes: bool = False

    @property
    def weighing(self) -> dict[str, str]:
        """The role of each column that weighs the rows. These are never inputs."""
        roles = ((self.weight, "weight"), (self.exposure, "exposure"))
        return {name: role for name, role in roles if name}

    def after(self, remedy: Remedy) -> "Choices":
        types = {**self.options.types, **{n: k and ColumnType(k) for n, k in remedy.types.items()}}
        chosen = {name: kind for name, kind in types.items() if kind}
        changed = replace(
            self,
            options=replace(self.options, types=chosen, **remedy.options),
            fixes=(*self.fixes, remedy.fix) if remedy.fix else self.fixes,
            use={name: use for name, use in {**self.use, **remedy.use}.items() if use is not None},
        )
        return replace(changed, **remedy.choices)

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Choices":
        restored = {
            "options": options_from_json(saved["options"]),
            "fixes": tuple(Fix.from_json(fix) for fix in saved["fixes"]),
            "split": saved["split"] and SplitRule(**saved["split"]),
        }
        return cls(**{**saved, **restored})


def options_from_json(saved: Mapping[str, Any]) -> ReadOptions:
    types = {name: ColumnType(**entry) for name, entry in saved["types"].items()}
    blanks = None if saved["blanks"] is None else tuple(saved["blanks"])
    known = {key: saved[key] for key in vars(ReadOptions()) if key in saved}
    return ReadOptions(**{**known, "types": types, "blanks": blanks})
