"""Moved to models/tabnet/. Kept until its callers follow."""

from tabnet_core.models.tabnet.estimators import TabNetPretrainer  # noqa: F401
