"""The view lives in the address, so that Back, a reload and a copied link all bring it back."""

import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner_utils.script_run_context import ThreadState, get_script_run_ctx

_FIRST: Any = object()
_DEFAULTS, _LATEST = "defaults_of_kept_widgets", "latest_address"


def kept(
    name: str,
    options: Iterable[Any] | None = None,
    default: Any = _FIRST,
    *,
    within: tuple[float, float] = (-math.inf, math.inf),
    resets: Iterable[str] = (),
) -> dict[str, Any]:
    """The arguments that keep a widget in the address as `?name=`, which is also its key.

        st.selectbox("Column", names, **kept("column", names))

    The other arguments are those of `asked`. A change drops the parameters in `resets`.
    """
    options = None if options is None else list(options)
    default = _default(options, default)
    st.session_state[name] = asked(name, options, default, within=within)

    st.session_state.setdefault(_DEFAULTS, {})[name] = default
    return {"key": name, "on_change": unless_polling(lambda: keep(**dict.fromkeys(resets)))}


def unless_polling(callback: Callable[[], None]) -> Callable[[], None]:
    """For `on_change`. A poll resends each widget's value, which may lag and look like a change."""
    fragment = ThreadState.get().fragment_id

    def answer() -> None:
        if not running_fragments() or fragment in running_fragments():
            callback()

    return answer


def asked(
    name: str,
    options: Iterable[Any] | None = None,
    default: Any = _FIRST,
    *,
    within: tuple[float, float] = (-math.inf, math.inf),
) -> Any:
    """The address's value, or the default if it has none that makes sense.

    Args:
        options: the values allowed. Without them, any value of the default's type will do.
        default: the first option unless given. A list asks for several values, a pair for a range.
        within: the least and the most that a number may be.
    """
    options = None if options is None else list(options)
    default = _default(options, default)
    texts = st.query_params.get_all(name)
    if options is None:
        kind = type(default[0] if isinstance(default, tuple) else default)
        values = [value for text in texts if (value := _parse(text, kind, within)) is not None]
    else:
        by_text = {_text(option): option for option in options}
        values = [by_text[text] for text in texts if text in by_text]
    if isinstance(default, list):
        return list(dict.fromkeys(values)) if values or texts == [""] else default
    if isinstance(default, tuple):
        ends = sorted(values, key=None if options is None else options.index)
        return tuple(ends) if len(ends) == 2 else default
    return values[-1] if values else default


def keep(**values: Any) -> None:
    """Change the view from a callback, such as a click on a chart. None drops a parameter.

    The widgets' values are written too: a message that left the browser before it had heard of the
    last change brings that change in its widgets, but not yet in its address.
    """
    state = st.session_state
    shown = {
        name: None if state[name] == default else state[name]
        for name, default in state.get(_DEFAULTS, {}).items()
        if name in state
    }
    _write(as_query(_now() | shown | values))


def enter(*, is_new_page: bool) -> None:
    """Comes first in every full script."""
    st.session_state[_LATEST] = _now()
    if is_new_page:
        st.session_state.pop(_DEFAULTS, None)  # Here, their keys may name other things.


def catch_up() -> None:
    """A poll that left the browser just after a change still names the address from before it."""
    _write(st.session_state.get(_LATEST, _now()))


def running_fragments() -> list[str]:
    """Empty when the whole script runs."""
    context = get_script_run_ctx()
    return (context and context.fragment_ids_this_run) or []


def _now() -> dict[str, list[str]]:
    return {name: st.query_params.get_all(name) for name in st.query_params}


def _write(query: dict[str, list[str]]) -> None:
    st.session_state[_LATEST] = query
    if query != _now():
        st.query_params.from_dict(query)


def as_query(values: Mapping[str, Any]) -> dict[str, list[str]]:
    """An empty list is written as `?name=`, which tells it from the default."""
    return {
        name: [*map(_text, value if isinstance(value, list | tuple) else [value])] or [""]
        for name, value in values.items()
        if value is not None
    }


def _default(options: list[Any] | None, default: Any) -> Any:
    return next(iter(options or ()), None) if default is _FIRST else default


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _parse(text: str, kind: type, within: tuple[float, float]) -> Any:
    if kind is bool:
        return {"true": True, "false": False}.get(text)
    if not issubclass(kind, int | float):
        return text
    with suppress(ValueError):
        # Beyond 2**53 the browser's numbers are no longer exact, and Streamlit refuses them.
        if within[0] <= (number := kind(text)) <= within[1] and abs(number) < 2**53:
            return number
    return None
