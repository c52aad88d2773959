"""A progress bar for long calls. It shows in a terminal or a notebook, and nowhere else."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

_LAYOUT = "{desc:<24}{percentage:3.0f}%|{bar:24}| {elapsed}{postfix}"
_QUIET_SECONDS = 1.0


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[..., None]]:
    """Gives `show(fraction, message="")`. A call that ends within a second shows nothing."""
    # A notebook's stderr is no terminal, but it does redraw a line.
    disable = False if "ipykernel" in sys.modules else None
    options = {"leave": False, "delay": _QUIET_SECONDS, "miniters": 0}
    with tqdm(desc=title, total=1, bar_format=_LAYOUT, disable=disable, **options) as bar:

        def show(fraction: float | None, message: str = "") -> None:
            bar.set_postfix_str("".join(filter(str.isprintable, message)), refresh=False)
            bar.update(0 if fraction is None else min(fraction, 1) - bar.n)

        yield show
