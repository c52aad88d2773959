"""`python -m tabnet_core` is the `tabnet-lens` command."""

import sys

from tabnet_core.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
