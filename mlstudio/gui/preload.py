"""The slow imports, which follow in the background once the start page is up."""

import threading
from collections.abc import Callable
from importlib import import_module

first_steps: list[Callable[[], None]] = []
"""What must happen once, before the imports."""

_lock = threading.Lock()


def preload() -> None:
    """Every thread calls this before it imports more, as two that import NumPy at once can fail."""
    with _lock:
        while first_steps:
            first_steps.pop()()
        import_module("mlstudio.gui.studio")
