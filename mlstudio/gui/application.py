"""Starting the window, with the process set up so that its threads get along."""

import gc
import signal
import sys
from collections.abc import Iterator
from types import TracebackType
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from mlstudio.gui.preload import first_steps, preload
from mlstudio.gui.projects import recovery_folder
from mlstudio.gui.state.sources import Source
from mlstudio.gui.text import explain
from mlstudio.gui.window import MainWindow
from mlstudio.gui.worker import Worker

if TYPE_CHECKING:
    from mlstudio.kernels.compiling import BackgroundCompiler

FIRST_KERNELS = (
    *("tree_levels", "tree_categories", "tree_search", "tree_orders"),
    *("tree_descent", "raster", "columns", "tree_pruning"),
)
"""The kernel modules of the first picture, the slowest to compile first."""

_FRAME_HEIGHT = 40
_COLLECT_MS = 1000
_FULL_COLLECTION_EVERY = 20


class Application:
    def __init__(self) -> None:
        self.qt = QApplication.instance() or QApplication(sys.argv[:1])
        self.qt.setApplicationName("mlstudio")
        self.qt.setOrganizationName("mlstudio")
        # A kernel's return waits for the GIL, for as long as this interval.
        sys.setswitchinterval(0.0005)
        # Qt objects crash when they are collected on another thread, so only the timer collects.
        gc.disable()
        self._collections = 0
        self._collector = QTimer(self.qt, interval=_COLLECT_MS)
        self._collector.timeout.connect(self._collect)
        self._collector.start()
        self._compiler: BackgroundCompiler | None = None
        first_steps.append(self._start_compiler)
        self.window = MainWindow()
        if self.window.height() + _FRAME_HEIGHT > self.window.screen().availableSize().height():
            self.window.setWindowState(Qt.WindowState.WindowMaximized)
        self.window.show()
        Worker(self.window, "kernels").stream(self._ready_kernels, self._freeze, self.window.warn)

    def run(self) -> int:
        sys.excepthook = self._show_error
        signal.signal(signal.SIGINT, lambda *_: self.window.close())
        try:
            return self.qt.exec()
        finally:
            self.close()

    def close(self) -> None:
        if self._compiler is not None:
            self._compiler.close()

    def _ready_kernels(self) -> Iterator[None]:
        preload()
        from mlstudio.kernels.cache import modules_with_kernels
        from mlstudio.kernels.compiling import load_compiled

        yield
        load_compiled(FIRST_KERNELS)
        yield
        load_compiled(modules_with_kernels())
        yield

    def _start_compiler(self) -> None:
        from mlstudio.kernels.compiling import BackgroundCompiler

        self._compiler = BackgroundCompiler(FIRST_KERNELS)

    def _freeze(self, _: None) -> None:
        """What start-up made lives on, and would only make each collection slow."""
        gc.freeze()

    def _collect(self) -> None:
        self._collections += 1
        if self.window.studio is None:
            gc.freeze()  # Imports are still under way.
        gc.collect(1 if self._collections % _FULL_COLLECTION_EVERY else 2)

    def _show_error(
        self, _: type[BaseException], error: BaseException, __: TracebackType | None
    ) -> None:
        self.window.warn(explain(error))


def launch(
    source: Source | None = None, key: str | None = None, assignments: list[str] | None = None
) -> int:
    application = Application()
    application.window.projects.recovery_folder = recovery_folder()
    if source is not None:
        application.window.open(source, (key, assignments or []) if key or assignments else None)
    return application.run()
