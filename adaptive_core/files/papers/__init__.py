"""A published model, from whatever printed it to a history."""
