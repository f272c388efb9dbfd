"""The rows of the algorithm benchmark. Each module lists its own in ``ROWS``."""
