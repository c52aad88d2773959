"""From the choices about a table to a run's spec, and back."""

from dataclasses import asdict, replace
from pathlib import Path

from tabnet_core.data.choices import Choices
from tabnet_core.data.reading.source import TABLE_SUFFIXES
from tabnet_core.data.review import FixedTable, Review
from tabnet_core.data.splitting import SplitRule
from tabnet_core.errors import TabNetLensError
from tabnet_core.runs.spec import RunSpec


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
        reading={"file": file_name, "choices": asdict(review.choices), **review.record()},
        warnings=tuple(finding.text for finding in review.findings),
    )


def with_settings_of(origin: RunSpec, spec: RunSpec) -> RunSpec:
    """Changing a run's table changes nothing else, so that the two runs can be compared."""
    exclude = tuple(name for name in origin.exclude if name in spec.columns)
    return replace(
        spec,
        name=origin.name,
        seed=origin.seed,
        tabnet=origin.tabnet,
        pretrain=origin.pretrain,
        exclude=exclude if len(exclude) < len(spec.columns) else (),
    )


def with_reading_of(origin: RunSpec, spec: RunSpec) -> RunSpec:
    """For a run made from another's stored table: new rows still come as the first file did."""
    before, now = origin.reading, spec.reading
    unchanged = {
        name: kind
        for name, kind in before.get("types", {}).items()
        if name not in now["choices"]["options"]["types"]
    }
    reading = {
        **before,
        "types": now["types"] | unchanged,
        "fixes": [*before.get("fixes", ()), *now["fixes"]],
        "ignored": now["ignored"],
    }
    return replace(spec, reading=reading)


def choices_of(spec: RunSpec, *, with_reading: bool) -> Choices:
    """All but which columns are used. A stored table has had its reading and fixes already."""
    made = Choices.from_json(spec.reading["choices"]) if with_reading else Choices()
    return replace(
        made,
        target=spec.target,
        task=spec.task,
        split=spec.split,
        balance_classes=spec.balance_classes,
    )


def settled(choices: Choices, fixed: FixedTable) -> Choices:
    """Without a split that can no longer be made, and without ticks that change nothing."""
    target, split = fixed.target(choices.target), choices.split
    if split.column == target or split.column not in (None, *fixed.summaries):
        split = SplitRule()
    left_out = fixed.ignored_by_default(split)
    use = {
        name: used
        for name, used in choices.use.items()
        if name in fixed.summaries and name != target and used == (name in left_out)
    }
    return replace(choices, split=split, use=use)
