"""Fitted models: the scikit-learn estimators, their explanations and their files."""
