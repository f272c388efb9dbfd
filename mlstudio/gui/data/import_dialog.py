"""The import dialog."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QWidget

from mlstudio.gui.state.sources import Import


class ImportDialog(QDialog):
    chosen = Signal(object)

    def __init__(self, source: Import, parent: QWidget) -> None:
        super().__init__(parent)
