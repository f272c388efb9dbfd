"""The Tune and Compare tabs."""
