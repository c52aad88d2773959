import pytest


@pytest.fixture
def import_oracle(monkeypatch):
    """Import another package with numba off: on tiny tables, compiling is all that takes time."""
    import numba

    def load(name):
        with monkeypatch.context() as patch:
            patch.setattr(numba.config, "DISABLE_JIT", True)
            return pytest.importorskip(name)

    return load
