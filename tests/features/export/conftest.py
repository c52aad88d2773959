import pytest

from tests.awkward import SAVED_RUN


@pytest.fixture
def saved_run(store):
    """The run of format version 1, imported into this test's home."""
    from tabnet_core.runs.archive import unpack_run

    return unpack_run(SAVED_RUN.read_bytes(), store)
