"""Gaussian linear models: Bayes factors from training samples, and heavy-tailed priors."""
