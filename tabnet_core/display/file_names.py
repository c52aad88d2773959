"""Names for downloaded files."""

import re

from tabnet_core.runs.run import Run


def file_name(run: Run, ending: str) -> str:
    """The run's name, cut down to what every file system takes, then `ending`."""
    stem = re.sub(r"\W+", "-", run.spec.name).strip("-")[:60]
    return f"{stem or 'run'}{ending}"
