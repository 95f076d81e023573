"""Files in, a typed table and then a study out."""
