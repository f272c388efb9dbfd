"""The picture of a model over its rows."""
