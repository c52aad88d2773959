"""Names that tell the runs of one table apart."""

from collections.abc import Sequence
from itertools import count

from tabnet_core.runs.spec import RunSpec
from tabnet_core.words import counted, in_words

_MARK = " · "
_MOST_DIFFERENCES = 2


def distinct_name(spec: RunSpec, others: Sequence[RunSpec]) -> str:
    """`visits · split by patient`: how it differs from the last of `others` with its name."""
    stem = spec.name.partition(_MARK)[0]
    namesakes = [other for other in others if other.name.partition(_MARK)[0] == stem]
    if not namesakes:
        return stem
    usual = _traits(namesakes[-1])
    differences = [trait for trait in _traits(spec) if trait not in usual][:_MOST_DIFFERENCES]
    taken = {other.name for other in namesakes}
    if differences and (name := stem + _MARK + ", ".join(differences)) not in taken:
        return name
    numbered = (stem + _MARK + ", ".join([*differences, f"run {number}"]) for number in count(2))
    return next(name for name in numbered if name not in taken)


def split_in_words(spec: RunSpec) -> str:
    return f"split {spec.split.describe()}"


def _traits(spec: RunSpec) -> list[str]:
    """The most telling first."""
    settings = {"preset": "default", **spec.tabnet}
    return [
        f"predicts {in_words([spec.target])}",
        split_in_words(spec),
        spec.task,
        counted(len(spec.columns), "column"),
        f"{settings.pop('preset')} preset",
        "pretrained" if spec.pretrain else "not pretrained",
        "balanced" if spec.balance_classes else "not balanced",
        f"{len(spec.exclude) or 'none'} excluded",
        f"seed {spec.seed}",
        *(
            f"{name} {value:.3g}" if isinstance(value, float) else f"{name} {value}"
            for name, value in settings.items()
        ),
    ]
