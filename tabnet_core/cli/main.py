"""The `tabnet-lens` command. To add a command, write its file and list it in `COMMANDS`."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from tabnet_core import __version__
from tabnet_core.cli.output import printable
from tabnet_core.errors import MEMORY_REMEDY, TabNetLensError, is_out_of_memory

# Each is a module here with HELP, EXAMPLES, add_arguments(parser) and run(arguments).
# They import what they need inside `run`, so that --help answers at once.
COMMANDS = ("app", "inspect", "analyse", "predict", "runs")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}. See {self.prog} --help.\n")


def build_parser() -> argparse.ArgumentParser:
    modules = {name: import_module(f"tabnet_core.cli.{name}") for name in COMMANDS}
    parser = _Parser(
        prog="tabnet-lens",
        description="Train TabNet on a table, see its masks, and compare it with other methods.",
        epilog=_examples([module.EXAMPLES[0] for module in modules.values()]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module in modules.items():
        own = commands.add_parser(
            name,
            help=module.HELP,
            description=module.HELP,
            epilog=_examples(module.EXAMPLES),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.add_arguments(own)
        own.set_defaults(handler=module.run)
    return parser


def _examples(examples: Sequence[str]) -> str:
    return "examples:\n" + "\n".join(f"  tabnet-lens {example}" for example in examples)


def command() -> int:
    """`main`, as a whole process."""
    # The libraries make a million objects that live to the end. Looking for garbage among them,
    # during the imports and again on exit, takes a quarter of a short command's time.
    # A prediction has no long loops whose garbage must go early, so it can wait longer still.
    gc.set_threshold(1_000_000 if sys.argv[1:2] == ["predict"] else 100_000)
    try:
        return main()
    finally:
        gc.freeze()


def main(argv: Sequence[str] | None = None) -> int:
    """Exit with 0 when done, 1 for input that is refused, 2 for wrong usage."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every console knows every script
    if sys.platform == "darwin":  # before torch and XGBoost load; see runs/schedule.py
        os.environ.setdefault("OMP_NUM_THREADS", "1")
    # Arrow's own allocator keeps gigabytes of address space after a large file is read.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    arguments = build_parser().parse_args(argv)
    try:
        arguments.handler(arguments)
        sys.stdout.flush()
    except TabNetLensError as error:
        return _refuse(error)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as after `| head`
        _silence_stdout()
    except OSError as error:
        _silence_stdout()
        where = error.filename or "the output"
        return _refuse(f"Cannot use {where}: {error.strerror}. Check the disk and its free space.")
    except (MemoryError, RuntimeError, ValueError) as error:
        if not is_out_of_memory(error):
            raise
        return _refuse(f"Out of memory. {MEMORY_REMEDY}")
    return 0


def _refuse(reason: object) -> int:
    print(f"tabnet-lens: error: {printable(reason)}", file=sys.stderr)
    return 1


def _silence_stdout() -> None:
    """Python would try to write what is left on exit, and complain again."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
