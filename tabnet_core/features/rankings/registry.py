"""The list of methods: every `Method` defined by a module of `methods`."""

import pkgutil
from collections.abc import Iterable
from functools import cache
from importlib import import_module

from tabnet_core.errors import TabNetLensError, quote_some
from tabnet_core.features.rankings import methods
from tabnet_core.features.rankings.method import Method


@cache
def all_methods() -> dict[str, Method]:
    """By key, in the order in which they are run and shown."""
    found = [
        value
        for module in pkgutil.iter_modules(methods.__path__)
        for value in vars(import_module(f"{methods.__name__}.{module.name}")).values()
        if isinstance(value, Method)
    ]
    return {method.key: method for method in sorted(found, key=lambda method: method.position)}


def find_methods(keys: Iterable[str] | str | None) -> list[Method]:
    """The methods with these keys, in the order given; all of them for None."""
    known = all_methods()
    if keys is None:
        return list(known.values())
    wanted = list(dict.fromkeys([keys] if isinstance(keys, str) else keys))
    unknown = [key for key in wanted if key not in known]
    if unknown or not wanted:
        problem = f"There is no method {quote_some(unknown)}" if unknown else "`methods` is empty"
        raise TabNetLensError(f"{problem}. Choose from {quote_some(list(known), len(known))}.")
    return [known[key] for key in wanted]


def methods_on(model: str) -> list[Method]:
    return [method for method in all_methods().values() if method.model == model]


def label_of(key: str) -> str:
    """A method's label; other keys, such as "consensus", are only capitalised."""
    method = all_methods().get(key)
    return method.label if method else key.replace("_", " ").capitalize()
