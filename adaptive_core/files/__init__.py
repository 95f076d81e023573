"""Bytes in, a typed table or a published table out."""
