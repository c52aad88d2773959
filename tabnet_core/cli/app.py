"""`tabnet-lens app`: the dashboard, and a browser for it, which Streamlit leaves to an `st.App`."""

import argparse
import os
import socket
import sys
import threading
import time
import webbrowser
from contextlib import suppress

from tabnet_core.bundle import BUNDLE
from tabnet_core.errors import TabNetLensError

HELP = "Open the dashboard."
EXAMPLES = ("app", "app --port 8600", "app --host 0.0.0.0 --quota 200 --keep-days 14")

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
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument(
        "--cluster", metavar="ADDRESS", help="a Dask scheduler, for repeats and folds"
    )
    flags = parser.add_argument_group("limits of a shared server (none by default)")
    flags.add_argument("--quota", metavar="MB", type=float, help="disk space for each visitor")
    flags.add_argument("--total-quota", metavar="MB", type=float, help="disk space for all")
    flags.add_argument(
        "--keep-days", metavar="N", type=float, help="delete visitors' runs after it"
    )


def run(arguments: argparse.Namespace) -> None:
    _set_environment(arguments)
    host, port = arguments.host, _free_port(arguments.host, arguments.port)
    name = socket.gethostname() if host in _EVERY_ADDRESS else f"[{host}]" if ":" in host else host
    print(f"TabNet Lens is starting at http://{name}:{port}. Ctrl+C stops it.", flush=True)
    if host not in _OWN_MACHINE:
        print(_SHARED, flush=True)
    elif has_screen() and not arguments.no_browser:
        open_when_listening(f"http://{name}:{port}", host, port)

    from streamlit.web.cli import main as streamlit

    streamlit(["run", str(BUNDLE / "app.py"), *server_flags(host, port)], standalone_mode=False)


def _set_environment(arguments: argparse.Namespace) -> None:
    """The flags are other spellings of variables, which the workers inherit."""
    from tabnet_core.parallel import CLUSTER_VARIABLE, on_cluster
    from tabnet_core.runs import store

    limits = {
        store.VISITOR_QUOTA: arguments.quota,
        store.TOTAL_QUOTA: arguments.total_quota,
        store.KEEP_DAYS: arguments.keep_days,
    }
    given = limits | {CLUSTER_VARIABLE: arguments.cluster}
    os.environ.update({name: str(value) for name, value in given.items() if value is not None})
    for variable in limits:
        store.limit(variable)
    with on_cluster(arguments.cluster):
        pass  # A wrong address is refused now, and not in the middle of someone's run.


def server_flags(host: str, port: int) -> list[str]:
    # Streamlit's own greeting would ask an outside service for this machine's address.
    options = {"server.address": host, "server.port": port, "logger.hideWelcomeMessage": "true"}
    options["server.headless"] = "true"  # We open the browser ourselves.
    if host not in _OWN_MACHINE[:2] and "STREAMLIT_SERVER_ALLOWED_HOSTS" not in os.environ:
        # Visitors may know this machine by any name.
        options["server.allowedHosts"] = host if host in _OWN_MACHINE else "*"
    return [f"--{name}={value}" for name, value in options.items()]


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


_PATIENCE_SECONDS = 120


def has_screen() -> bool:
    """Without one, as over SSH, Linux would start a text browser in the server's terminal."""
    if os.environ.get("STREAMLIT_SERVER_HEADLESS", "").lower() in ("1", "true"):
        return False
    signs = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    return sys.platform != "linux" or any(map(os.environ.get, signs))


def open_when_listening(url: str, host: str, port: int) -> threading.Thread:
    def wait_and_open() -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection((host, port), timeout=1):
                webbrowser.open(url)
                return
            time.sleep(0.1)

    thread = threading.Thread(target=wait_and_open, daemon=True)
    thread.start()
    return thread
