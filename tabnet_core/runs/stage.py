"""What a stage is. The list of them is in `stages/__init__.py`."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from tabnet_core.runs.spec import RunSpec


@dataclass(frozen=True)
class Stage:
    name: str
    title: str
    # "module:function" under runs/stages, called as function(context, **parameters). It is text
    # so that listing the stages imports none of them.
    function: str
    # Automatic stages that must be done first.
    needs: tuple[str, ...] = ()
    # Starts with every run. The others wait for a request, which can carry parameters.
    automatic: bool = False
    # Takes many fits, so it must leave a worker free for quick stages.
    slow: bool = False
    applies: Callable[[RunSpec], bool] = lambda spec: True

    def load(self) -> Callable[..., None]:
        module, function = self.function.split(":")
        return getattr(import_module(f"tabnet_core.runs.stages.{module}"), function)
