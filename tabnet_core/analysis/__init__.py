"""A whole analysis without a browser: what the command line and the notebook share."""

from tabnet_core.features import all_features

all_features()  # registers the stages
