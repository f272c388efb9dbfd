"""The files that leave the studio."""
