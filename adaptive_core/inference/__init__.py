"""What every sampler shares: the checks, the driver and importance weights."""
