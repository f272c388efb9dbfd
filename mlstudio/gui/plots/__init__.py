"""The pyqtgraph views."""
