"""The parts of the TabNet vs XGBoost page."""
