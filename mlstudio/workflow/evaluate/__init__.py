"""Holding rows out, and scoring predictions."""
