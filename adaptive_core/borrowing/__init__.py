"""Adaptive priors that borrow from a historical model."""
