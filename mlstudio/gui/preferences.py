"""What the studio remembers between starts.

Qt waits for the disk whenever it stores a setting, which on a busy disk would pause the window.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from PySide6.QtCore import QSettings

_writer = ThreadPoolExecutor(1, "preferences")
_pending: dict[str, tuple[Any, Future[None]]] = {}


def remember(key: str, value: Any) -> None:
    _pending[key] = value, _writer.submit(lambda: QSettings().setValue(key, value))


def recall(key: str, default: Any) -> Any:
    """The value has the type of the default."""
    if key in _pending and not _pending[key][1].done():
        return _pending[key][0]
    return QSettings().value(key, default, type(default))
