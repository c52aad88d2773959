"""`tabnet-lens app`: the dashboard."""

import argparse
import os
import socket
import subprocess
import sys
from contextlib import suppress

from tabnet_core.bundle import BUNDLE
from tabnet_core.errors import TabNetLensError

HELP = "Open the dashboard."
EXAMPLES = ("app", "app --port 8600", "app --host 0.0.0.0")

_OWN_MACHINE = ("127.0.0.1", "localhost", "::1")
_EVERY_ADDRESS = ("0.0.0.0", "::")
_USUAL_PORTS = range(8501, 8601)
_SHARED = (
    "It is shared: anyone who can reach this address can start runs, and anyone who has a run's\n"
    "address can open it. Each browser lists only its own runs. There is no login and no\n"
    "encryption, so do not use it for confidential tables."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="default: 8501, or the next free one")
    parser.add_argument(
        "--host",
        metavar="ADDRESS",
        default=_OWN_MACHINE[0],
        help="0.0.0.0 shares it with your network; by default only this machine can reach it",
    )


def run(arguments: argparse.Namespace) -> None:
    host, port = arguments.host, _free_port(arguments.host, arguments.port)
    name = socket.gethostname() if host in _EVERY_ADDRESS else f"[{host}]" if ":" in host else host
    print(f"TabNet Lens is starting at http://{name}:{port}. Ctrl+C stops it.")
    if host not in _OWN_MACHINE:
        print(_SHARED)
    sys.stdout.flush()
    command = server_command(host, port)
    if os.name == "posix":
        # Becoming the server means that whatever stops this process stops the server.
        os.execv(sys.executable, command)
    if code := subprocess.call(command):
        raise TabNetLensError(f"The dashboard stopped with exit code {code}; the reason is above.")


def server_command(host: str, port: int) -> list[str]:
    # Streamlit's own greeting would ask an outside service for this machine's address.
    options = {"server.address": host, "server.port": port, "logger.hideWelcomeMessage": "true"}
    if host not in _OWN_MACHINE:
        options["server.headless"] = "true"
    if host not in _OWN_MACHINE[:2] and "STREAMLIT_SERVER_ALLOWED_HOSTS" not in os.environ:
        # Visitors may know this machine by any name.
        options["server.allowedHosts"] = host if host in _OWN_MACHINE else "*"
    flags = [f"--{name}={value}" for name, value in options.items()]
    # -P keeps the user's working directory off the import path.
    return [sys.executable, "-P", "-m", "streamlit", "run", str(BUNDLE / "app.py"), *flags]


def _free_port(host: str, wanted: int | None) -> int:
    if wanted is not None and not 0 < wanted < 65536:
        raise TabNetLensError(f"--port must be from 1 to 65535, not {wanted}.")
    if not _can_listen(host, 0):
        raise TabNetLensError(
            f"{host!r} is no address of this machine. Use --host 0.0.0.0 for all of them."
        )
    for port in [wanted] if wanted else _USUAL_PORTS:
        if _can_listen(host, port):
            return port
    raise TabNetLensError(f"Port {port} is in use or not allowed. Choose another with --port.")


def _can_listen(host: str, port: int) -> bool:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with suppress(OSError, TypeError), socket.create_server((host, port), family=family):
        return bool(host)
    return False
