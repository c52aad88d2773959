"""One folder a feature. Its `__init__` defines `FEATURE`, and is all that others may import."""

import pkgutil
from functools import cache
from importlib import import_module

from tabnet_core.display.views import Feature


@cache
def all_features() -> list[Feature]:
    """In the menu's order. This registers their stages, so it comes before any run is opened."""
    folders = (module.name for module in pkgutil.iter_modules(__path__) if module.ispkg)
    modules = (import_module(f"{__name__}.{name}") for name in folders)
    found = [module.FEATURE for module in modules if hasattr(module, "FEATURE")]
    return sorted(found, key=lambda feature: feature.position)
