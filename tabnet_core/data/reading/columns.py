from tabnet_core.data.reading.typed import read_column

__all__ = ["read_column"]
