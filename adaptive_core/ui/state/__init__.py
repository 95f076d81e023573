"""What a session keeps, and the controls that change it."""
