"""The real application, with a stopwatch on its event loop."""

import tempfile
import time
from pathlib import Path

from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer

import mlstudio.cli.main  # noqa: F401 (a real start pays for it)
from mlstudio.gui.application import Application
from mlstudio.gui.worker import Worker


class Paints(QObject):
    """Calls back whenever a widget is painted."""

    def __init__(self, widget, painted):
        super().__init__(widget)
        self._painted = painted
        widget.installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            self._painted()
        return False


class Driver:
    def __init__(self):
        self.application = Application()
        self.window = self.application.window
        self.window.showNormal()
        self._recovery = tempfile.TemporaryDirectory()
        self.window.projects.recovery_folder = Path(self._recovery.name)
        self.window.projects.asks = False
        self.window.resize(1280, 720)
        self._longest, self._beat = 0, time.perf_counter()
        self._pulse = QTimer(interval=4, timerType=Qt.TimerType.PreciseTimer, timeout=self._tick)
        self._pulse.start()
        self._loop, self._condition = QEventLoop(), None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.window.close()
        self.application.close()
        self._recovery.cleanup()

    @property
    def studio(self):
        return self.window.studio

    def _tick(self):
        now = time.perf_counter()
        self._longest, self._beat = max(self._longest, now - self._beat), now
        if self._condition and self._condition():
            self._loop.quit()

    def longest_pause(self):
        """Since this was last asked."""
        longest, self._longest, self._beat = self._longest, 0, time.perf_counter()
        return longest

    def until(self, condition):
        """Run the event loop until the condition holds, and return how long that took."""
        start, self._condition = time.perf_counter(), condition
        self._loop.exec()
        return time.perf_counter() - start

    def wait(self, seconds):
        end = time.perf_counter() + seconds
        self.until(lambda: time.perf_counter() > end)

    def settle(self):
        for _ in range(2):
            self.until(lambda: self.studio)
            workers = self.window.findChildren(Worker)
            self.until(lambda workers=workers: not any(worker.busy for worker in workers))

    def shows_finished_model(self):
        studio = self.studio
        if not (studio and studio.viewer.picture and studio.trainer.is_current):
            return False
        model = studio.trainer.model
        return model and model.finished and studio.viewer.picture.request.model is model

    def watch_plot(self, painted):
        """Call back with the picture whenever the plot is painted."""
        return Paints(
            self.studio.model_tab.plot.viewport(), lambda: painted(self.studio.viewer.picture)
        )
