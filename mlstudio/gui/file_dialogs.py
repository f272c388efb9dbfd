"""Asking for files, starting in the folder that was used last."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from mlstudio.data.options import SUFFIXES
from mlstudio.gui.preferences import recall, remember
from mlstudio.gui.text import tr

_MOST_RECENT = 8


def _dialog(
    parent: QWidget, title: str, filters: str, chosen: Callable[[Path], None]
) -> QFileDialog:
    dialog = QFileDialog(parent, title, recall("folder", ""), filters)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def accepted() -> None:
        path = Path(dialog.selectedFiles()[0])
        remember("folder", str(path.parent))
        chosen(path)

    dialog.accepted.connect(accepted)
    return dialog


def ask_for_table(
    parent: QWidget, title: str, chosen: Callable[[Path], None], also: tuple[str, ...] = ()
) -> None:
    patterns = " ".join(f"*{suffix}" for suffix in (*SUFFIXES, *also))
    kind = tr("Tables and mlstudio files") if also else tr("Tables")
    dialog = _dialog(parent, title, f"{kind} ({patterns});;{tr('All files')} (*)", chosen)
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.open()


def ask_for_model(parent: QWidget, suffix: str, chosen: Callable[[Path], None]) -> None:
    filters = f"{tr('mlstudio model')} (*{suffix});;{tr('All files')} (*)"
    dialog = _dialog(parent, tr("Open a saved model"), filters, chosen)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.open()


def ask_where_to_save(
    parent: QWidget, title: str, kind: str, name: str, chosen: Callable[[Path], None]
) -> None:
    suffix = Path(name).suffix
    dialog = _dialog(parent, title, f"{kind} (*{suffix})", chosen)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(name)
    dialog.open()


def recent_files() -> list[Path]:
    return [Path(name) for name in recall("recent", [])]


def remember_file(path: Path) -> None:
    paths = dict.fromkeys([path.absolute(), *recent_files()])
    remember("recent", [str(entry) for entry in paths][:_MOST_RECENT])
