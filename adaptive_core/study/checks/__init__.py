"""Checks on a study's design."""
