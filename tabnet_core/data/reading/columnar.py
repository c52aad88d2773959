from tabnet_core.data.reading.stored import table_cells

__all__ = ["table_cells"]
