"""Tuning one algorithm, and comparing several."""
