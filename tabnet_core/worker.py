"""A worker that knows every feature's stages. `runs/pool.py` starts it."""

import gc
import sys

from tabnet_core.features import all_features
from tabnet_core.runs.worker import main

if __name__ == "__main__":
    gc.set_threshold(100_000)  # as in `cli.main.command`
    all_features()
    main(*sys.argv[1:])
