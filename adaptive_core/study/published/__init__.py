"""A published table, lined up with the current data."""
