"""Simulation studies: their designs, a resumable runner, and stored results."""
