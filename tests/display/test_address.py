import pytest
from streamlit.testing.v1 import AppTest

DEFAULTS = {"class": 0, "columns": ["a"], "share": 0.5, "span": ("x", "z"), "all": False}


def controls():
    import streamlit as st

    from tabnet_core.display.page.address import kept

    st.selectbox("Class", [0, 1], **kept("class", [0, 1], resets=["share"]))
    st.multiselect("Columns", ["a", "b,é"], **kept("columns", ["a", "b,é"], ["a"]))
    st.slider("Share", 0.0, 1.0, **kept("share", default=0.5, within=(0, 1)))
    st.select_slider("Span", list("xyz"), ("x", "z"), **kept("span", "xyz", ("x", "z")))
    st.toggle("All", **kept("all", default=False))


def opened(query):
    app = AppTest.from_function(controls, default_timeout=180)
    app.query_params.update(query)
    assert not app.run().exception
    return app


def view(app):
    return {name: app.session_state[name] for name in DEFAULTS}


@pytest.mark.parametrize("nonsense", ["nan", "7", "-1e999", "<b>", ["y", "q"]])
def test_nonsense_gives_the_defaults(nonsense):
    assert view(opened(dict.fromkeys(DEFAULTS, nonsense))) == DEFAULTS


@pytest.mark.parametrize("columns", [[], ["b,é", "a"]])
def test_a_copied_address_brings_the_view_back(columns):
    app = opened({"run": "1"})
    app.multiselect[0].set_value(columns).run()
    app.slider[0].set_value(0.25).run()
    app.select_slider[0].set_range("y", "z").run()
    app.toggle[0].set_value(True).run()
    changed = {"columns": columns, "share": 0.25, "span": ("y", "z"), "all": True}
    assert view(opened(app.query_params)) == DEFAULTS | changed

    app.selectbox[0].set_value(1).run()
    app.toggle[0].set_value(False).run()
    assert set(app.query_params) == {"run", "class", "columns", "span"}
