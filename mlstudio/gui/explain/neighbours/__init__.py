"""The Explain pages of k nearest neighbours."""
