"""Predictions on real cohorts, for every prior and every classical update."""
