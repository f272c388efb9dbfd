"""Where searches run. The address is a setting of the user's, and never comes from a file."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QWidget

from mlstudio.gui.preferences import recall, remember
from mlstudio.gui.text import tr

_KEY = "scheduler"


def scheduler_address() -> str:
    """Empty for this computer."""
    return recall(_KEY, "")


def ask_for_scheduler(parent: QWidget) -> QInputDialog:
    dialog = QInputDialog(parent)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle(tr("Where searches run"))
    dialog.setLabelText(
        tr(
            "The address of a Dask scheduler, such as tcp://host:8786.\n"
            "Tune and Compare send the table's rows there.\n"
            "Leave it empty to search on this computer."
        )
    )
    dialog.setTextValue(scheduler_address())
    dialog.textValueSelected.connect(lambda text: remember(_KEY, text.strip()))
    dialog.open()
    return dialog
