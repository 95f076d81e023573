"""The lessons: their small models, their words and their steps."""
