"""What a person does with the window, by real mouse and key events."""

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QStyle, QStyleOptionSlider

from mlstudio.gui.worker import Worker

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
PATIENCE_MS = 60_000
"""Enough for kernels to compile. It is no measure of speed."""


class User:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    @property
    def studio(self):
        return self.window.studio

    def wait_until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def settle(self):
        """Wait until nothing is being loaded, trained, scored, drawn or saved."""
        for _ in range(2):
            self.qtbot.wait(1)
            self.wait_until(
                lambda: self.studio and not any(w.busy for w in self.window.findChildren(Worker))
            )

    def click(self, widget, at=None):
        assert widget.isVisible()
        assert widget.isEnabled()
        QTest.mouseClick(widget, LEFT, PLAIN, at or widget.rect().center())

    def drag(self, widget, points, modifier=PLAIN):
        QTest.mousePress(widget, LEFT, modifier, points[0])
        for point in points[1:]:
            self.qtbot.wait(15)  # pyqtgraph drops moves that follow each other too closely.
            QTest.mouseMove(widget, point)
        QTest.mouseRelease(widget, LEFT, modifier, points[-1])

    def slide(self, slider, share):
        """Drag a slider's handle to a share of its length."""
        assert slider.isVisible()
        option = QStyleOptionSlider()
        slider.initStyleOption(option)
        control, part = QStyle.ComplexControl.CC_Slider, QStyle.SubControl.SC_SliderHandle
        start = slider.style().subControlRect(control, option, part, slider).center()
        self.drag(slider, [start, QPoint(round(share * slider.width()), start.y())])

    def type(self, box, text):
        assert box.isVisible()
        box.setFocus()
        QTest.keyClick(box, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
        QTest.keyClicks(box, text)
        QTest.keyClick(box, Qt.Key.Key_Return)

    def pick(self, chooser, text):
        """Open a combo box and choose an entry."""
        index = chooser.findText(text)
        assert index >= 0, [chooser.itemText(i) for i in range(chooser.count())]
        self.click(chooser, QPoint(chooser.width() - 8, chooser.height() // 2))
        chooser.view().setCurrentIndex(chooser.model().index(index, 0))
        QTest.keyClick(chooser.view(), Qt.Key.Key_Return)
        chooser.hidePopup()

    def press(self, shortcut):
        self.window.activateWindow()
        self.wait_until(self.window.isActiveWindow)
        QTest.keySequence(self.window, QKeySequence(shortcut))

    def drop(self, path, settle=True):
        content = QMimeData()
        content.setUrls([QUrl.fromLocalFile(str(path))])
        details = Qt.DropAction.CopyAction, content, LEFT, PLAIN
        QApplication.sendEvent(self.window, QDragEnterEvent(QPointF(600, 200), *details))
        QApplication.sendEvent(self.window, QDropEvent(QPointF(600, 200), *details))
        if settle:
            self.settle()

    def open_tile(self, title):
        self.click(next(t for t in self.window.start_page.tiles if t.accessibleName() == title))
        self.settle()

    def choose_file(self, path):
        """Answer the file dialog that is open."""
        dialog = next(d for d in self.window.findChildren(QFileDialog) if d.isVisible())
        box = dialog.findChild(QLineEdit, "fileNameEdit")
        box.setText(str(path))
        QTest.keyClick(box, Qt.Key.Key_Return)
        self.settle()
