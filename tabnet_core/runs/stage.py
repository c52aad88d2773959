"""What a stage is, and the register of them. Features fill it with the `stage` decorator."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar, get_type_hints

from tabnet_core.runs.spec import RunSpec

Result = TypeVar("Result")

STAGES: dict[str, "Stage"] = {}


@dataclass(frozen=True, eq=False)
class Stage(Generic[Result]):
    function: Callable[..., Result]  # called as function(context, **parameters)
    name: str  # of its folder
    title: str
    needs: tuple["Stage", ...]
    place: int | None
    slow: bool
    private: bool
    models: tuple[str, ...]
    applies: Callable[[RunSpec], bool]

    @property
    def automatic(self) -> bool:
        return self.place is not None

    @cached_property
    def result_type(self) -> type[Result]:
        return get_type_hints(self.function)["return"]


def stage(
    name: str,
    title: str,
    *,
    needs: tuple[Stage, ...] = (),
    place: int | None = None,
    slow: bool = False,
    private: bool = False,
    models: tuple[str, ...] = (),
    applies: Callable[[RunSpec], bool] = lambda spec: True,
) -> Callable[[Callable[..., Result]], Stage[Result]]:
    """Register a function of a `Context` that returns a dataclass, as its annotation names.

    Args:
        needs: automatic stages that must be done first.
        place: its turn among the stages that start with every run. Without one it waits for a
            request, which can carry parameters.
        slow: it takes many fits, so it must leave a worker free for quick stages.
        private: its result belongs to one visitor, and is never exported.
        models: the stored models that it leaves, and rebuilds if they are damaged.
    """

    def register(function: Callable[..., Result]) -> Stage[Result]:
        made = Stage(function, name, title, needs, place, slow, private, models, applies)
        STAGES[name] = made
        return made

    return register


def automatic_stages() -> list[Stage]:
    return sorted((s for s in STAGES.values() if s.automatic), key=lambda s: s.place or 0)
