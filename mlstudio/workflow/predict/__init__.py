"""Answers for new rows."""
