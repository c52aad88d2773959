"""Who is looking. On one's own machine that is nobody in particular; a shared server tells
browsers apart by a random cookie."""

import hashlib
import os
import secrets
from typing import Any
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.runtime.scriptrunner import get_script_run_ctx

from tabnet_core.runs.run import Run

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_FORWARDED = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-Ip", "Via")
_COOKIE = "tabnet_lens_visitor"
_COOKIE_SECONDS = 365 * 24 * 3600


def is_hosted() -> bool:
    """Whether others can reach this server: directly, or by a proxy, which its requests show."""
    if st.get_option("server.address") not in _LOOPBACK or os.getenv("TABNET_LENS_HOSTED") == "1":
        return True
    headers = st.context.headers if get_script_run_ctx(suppress_warning=True) else {}
    origin = urlsplit(headers.get("Origin", "http://localhost")).hostname
    return origin not in _LOOPBACK or any(name in headers for name in _FORWARDED)


def poll_seconds(alone: float) -> float:
    """How often a waiting page asks for news. A class asking every second would fill the server."""
    return 5.0 if is_hosted() else alone


def owner() -> str:
    """What a new run records. A digest, so that a run's folder does not give the cookie away."""
    if not is_hosted():
        return ""
    cookie = st.context.cookies.get(_COOKIE)
    if not isinstance(cookie, str) or not cookie:
        # A browser that refuses cookies owns its runs until the tab is reloaded.
        cookie = st.session_state.setdefault("visitor", secrets.token_hex(16))
    return hashlib.sha256(cookie.encode()).hexdigest()[:32]


def owns(run: Run) -> bool:
    return not is_hosted() or run.spec.owner == owner()


def owner_only(run: Run) -> dict[str, Any]:
    """The arguments of a widget that changes a run. The server ignores a disabled widget."""
    return {} if owns(run) else {"disabled": True, "help": "Only who started this run can do this."}


class VisitorCookie:
    """ASGI middleware that gives each new browser its cookie along with the page."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                cookie = f"{_COOKIE}={secrets.token_hex(16)}; Max-Age={_COOKIE_SECONDS}"
                headers = MutableHeaders(scope=message)
                headers.append("set-cookie", f"{cookie}; Path=/; HttpOnly; SameSite=Lax")
            await send(message)

        is_new = scope["type"] == "http" and _COOKIE not in HTTPConnection(scope).cookies
        await self.app(scope, receive, send_with_cookie if is_new else send)
