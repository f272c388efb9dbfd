"""The Explain tab: the structure of a model, and the numbers that one would work out by hand."""
