"""The run that a report is about, and how much of its table the report may show."""

import re

from tabnet_core.runs.context import Workspace
from tabnet_core.runs.run import Run

# Messages quote names and cells as Python does.
_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")


class Subject(Workspace):
    def __init__(self, run: Run, include_rows: bool) -> None:
        super().__init__(run)
        self.include_rows = include_rows

    def discreet(self, message: str) -> str:
        """A message without the cells and lines that it quotes. Column names and classes stay."""
        if self.include_rows:
            return message
        known = {repr(str(name)) for name in (*self.table.columns, *self.problem.classes)}
        return _QUOTED.sub(lambda found: found[0] if found[0] in known else "[hidden]", message)
