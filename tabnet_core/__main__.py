"""`python -m tabnet_core` is the `tabnet-lens` command."""

import sys

from tabnet_core.cli.main import command

if __name__ == "__main__":
    sys.exit(command())
