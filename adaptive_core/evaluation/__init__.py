"""How well models predict, and what an update means for patients."""
