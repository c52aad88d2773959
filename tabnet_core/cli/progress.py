"""Progress on stderr: bars in a terminal, and one line a finished stage anywhere else."""

import sys

from tqdm import tqdm

from tabnet_core.cli.output import printable
from tabnet_core.display.labels import duration
from tabnet_core.runs.job import Job, Status

_LAYOUT = "{desc:<24}{percentage:3.0f}%|{bar:24}| {elapsed}{postfix}"


class Bar:
    def __init__(self, title: str) -> None:
        self._bar = tqdm(desc=title, total=1, bar_format=_LAYOUT, leave=False, disable=None)

    def show(self, fraction: float | None, message: str = "") -> None:
        self._bar.set_postfix_str(printable(message), refresh=False)
        self._bar.n = self._bar.n if fraction is None else fraction
        self._bar.refresh()

    def close(self) -> None:
        self._bar.close()


class StageBars:
    """An observer for `run_here`."""

    def __init__(self) -> None:
        self._bar: Bar | None = None

    def __call__(self, job: Job, status: Status) -> None:
        if status.state == "running":
            self._bar = self._bar or Bar(job.stage.title)
            self._bar.show(status.fraction, status.message)
            return
        self.close()
        print(f"{job.stage.title:<24}{status.state}, {duration(status.seconds)}", file=sys.stderr)

    def close(self) -> None:
        if self._bar:
            self._bar.close()
        self._bar = None
