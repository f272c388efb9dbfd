"""Samples, the icon and the style sheet."""
