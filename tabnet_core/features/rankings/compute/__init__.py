"""From models and rows to scores, verdicts and stored results. Nothing here draws."""
