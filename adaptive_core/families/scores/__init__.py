"""How each kind of outcome judges predictions."""
