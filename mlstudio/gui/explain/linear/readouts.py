"""A row of headline figures, each under its name."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from mlstudio.gui.widgets import ShortLabel, column, row


class Readouts(QWidget):
    def __init__(self, *names: str) -> None:
        super().__init__()
        self.figures = {name: ShortLabel(role="title") for name in names}
        cards = (column(ShortLabel(n, "muted"), f, spacing=0) for n, f in self.figures.items())
        self.setLayout(row(*((card, 1) for card in cards)))

    def show_texts(self, texts: Sequence[str]) -> None:
        for figure, text in zip(self.figures.values(), texts, strict=True):
            figure.setText(text)
