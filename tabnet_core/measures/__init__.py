"""What several features measure with: metrics, intervals, samples of rows, Shapley values."""
