"""Tables, the readers that make them, and their preparation for training."""
