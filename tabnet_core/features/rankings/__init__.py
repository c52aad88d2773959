"""How far rankings can be trusted: consensus, repeats, noise floor, agreement, retraining."""
