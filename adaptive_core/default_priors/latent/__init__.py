"""Factor, item-response and spherical models, with priors matched on what can be observed."""
