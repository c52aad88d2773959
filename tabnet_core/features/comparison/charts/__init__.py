"""The charts of the TabNet vs XGBoost page."""
