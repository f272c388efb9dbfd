"""The light and the dark theme."""

from dataclasses import asdict, dataclass
from functools import cache
from importlib import resources
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from mlstudio.gui.preferences import recall, remember

RESOURCES = resources.files("mlstudio.resources")
MODES = {"system": "Follow the system", "light": "Light", "dark": "Dark"}


@dataclass(frozen=True)
class Colours:
    window: str
    card: str
    ink: str
    muted: str
    faint: str
    line: str
    hover: str
    accent: str
    on_accent: str
    accent_wash: str
    danger: str
    danger_wash: str


LIGHT = Colours(
    window="#F2F4F7",
    card="#FFFFFF",
    ink="#1B2230",
    muted="#5F6B7E",
    faint="#A4ADBB",
    line="#DCE1E9",
    hover="#E9EDF3",
    accent="#3A56D4",
    on_accent="#FFFFFF",
    accent_wash="#E5EAFD",
    danger="#B3261E",
    danger_wash="#FDEDEB",
)
DARK = Colours(
    window="#13161C",
    card="#1C212A",
    ink="#E7EAF0",
    muted="#9BA5B5",
    faint="#5C6677",
    line="#303846",
    hover="#283040",
    accent="#8399FF",
    on_accent="#10142A",
    accent_wash="#283157",
    danger="#FF968C",
    danger_wash="#3D2426",
)

_Role = QPalette.ColorRole
_PALETTE = {
    "window": (_Role.Window,),
    "card": (_Role.Base, _Role.Button, _Role.ToolTipBase, _Role.AlternateBase),
    "ink": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
    "muted": (_Role.PlaceholderText,),
    "line": (_Role.Mid, _Role.Dark, _Role.Light, _Role.Midlight),
    "accent": (_Role.Highlight, _Role.Link, _Role.Accent),
    "on_accent": (_Role.HighlightedText,),
}


class Theme(QObject):
    """Styles the whole application. Whatever paints itself listens to ``changed``."""

    changed = Signal()

    def __init__(self, application: QApplication) -> None:
        super().__init__(application)
        self._application = application
        self.mode = recall("theme", "system")
        self.colours = LIGHT
        application.setStyle("Fusion")
        application.styleHints().colorSchemeChanged.connect(self._apply)
        self._apply()

    def set_mode(self, mode: str) -> None:
        self.mode = mode
        remember("theme", mode)
        self._apply()

    def _apply(self) -> None:
        system_is_dark = self._application.styleHints().colorScheme() == Qt.ColorScheme.Dark
        self.colours = {"light": LIGHT, "dark": DARK}.get(
            self.mode, DARK if system_is_dark else LIGHT
        )
        colours = asdict(self.colours)
        palette = QPalette()
        for name, roles in _PALETTE.items():
            for role in roles:
                palette.setColor(role, QColor(colours[name]))
        for role in _PALETTE["ink"]:
            palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(self.colours.faint))
        self._application.setPalette(palette)
        sheet = Template((RESOURCES / "style.qss").read_text(encoding="utf-8"))
        folder = str(RESOURCES / "style.qss").removesuffix("style.qss").replace("\\", "/")
        self._application.setStyleSheet(sheet.substitute(colours, resources=folder))
        self.changed.emit()


@cache
def theme() -> Theme:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    return Theme(application)
