"""Refusing work that would not fit in memory, before it starts."""

from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg

_ALWAYS_FITS = 2**28


def require_memory(n_bytes: float, purpose: Message, advice: Message) -> None:
    if n_bytes < _ALWAYS_FITS:
        return
    import psutil

    free = psutil.virtual_memory().available
    if n_bytes > free:
        raise InputError(
            msg(
                "{purpose} needs {needed:.1f} GB of memory and {free:.1f} GB is free; {advice}.",
                purpose=purpose,
                needed=n_bytes / 1e9,
                free=free / 1e9,
                advice=advice,
            )
        )
