"""Results as words and tables for people to read, and the one-file report."""
