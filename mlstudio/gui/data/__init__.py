"""The Data tab and the import dialog."""
