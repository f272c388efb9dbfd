"""Runs, validation and pictures of models, free of Qt."""
