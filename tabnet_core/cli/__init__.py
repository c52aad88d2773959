"""The tabnet-lens command."""
