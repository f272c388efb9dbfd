"""The Predict tab, and the page of a model that was opened without its table."""
