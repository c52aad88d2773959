"""The earlier place of `counterfactuals`."""

from tabnet_core.features.one_row.compute.counterfactuals import counterfactuals

__all__ = ["counterfactuals"]
