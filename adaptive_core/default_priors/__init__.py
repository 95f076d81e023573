"""Default and robust priors: choosing predictors, linear models and latent traits."""
