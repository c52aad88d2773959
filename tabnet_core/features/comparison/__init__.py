"""TabNet against XGBoost: scores, intervals, costs and the verdict."""
