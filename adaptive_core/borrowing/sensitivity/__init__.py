"""How the answer depends on the prior."""
