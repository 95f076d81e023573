"""The priors: their settings, and what each means for the coefficients."""
