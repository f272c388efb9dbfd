"""What training produces: immutable values that predict."""
