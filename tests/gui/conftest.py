import gc
import threading

import pytest
from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QApplication

from mlstudio.gui.window import MainWindow
from tests.gui.user import User


@pytest.fixture(scope="session")
def qapp_args(tmp_path_factory):
    """Keeps the tests' settings apart from the user's, and has Qt's own file dialogs used."""
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    folder = str(tmp_path_factory.mktemp("settings"))
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
    QApplication.setOrganizationName("mlstudio")
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    return ["mlstudio"]


@pytest.fixture
def user(qtbot):
    """Someone at a new window of 1280 x 720. It must close without leaving a thread behind."""
    QSettings().clear()
    gc.disable()  # As in the application: a Qt object must not be collected on a worker.
    window = MainWindow()
    window.projects.asks = False
    window.resize(1280, 720)
    window.show()
    person = User(qtbot, window)
    person.settle()
    yield person
    window.projects.asks = False
    window.close()
    left = [t.name for t in threading.enumerate() if t.name.startswith("mlstudio-")]
    window.deleteLater()
    qtbot.wait(1)
    gc.collect(1)
    gc.enable()
    assert [name for name in left if not name.startswith("mlstudio-kernel")] == []
