"""The pages of neural networks."""
