"""The Data tab."""

from PySide6.QtWidgets import QWidget

from mlstudio.gui.state.document import Document
from mlstudio.gui.state.setup import Setup


class DataTab(QWidget):
    def __init__(self, document: Document, setup: Setup) -> None:
        super().__init__()
