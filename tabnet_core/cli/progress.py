"""Progress on stderr: bars in a terminal, and one line a finished stage anywhere else."""

from tqdm import tqdm

from tabnet_core.cli.output import printable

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
