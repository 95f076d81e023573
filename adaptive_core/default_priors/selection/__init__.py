"""Choosing predictors for logistic regression: model averaging and penalized fits."""
