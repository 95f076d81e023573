"""Array routines that several methods need."""
