"""Translating messages, and showing users' text as text."""

import html
import logging
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from PySide6.QtCore import QCoreApplication

from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg

_translate = partial(QCoreApplication.translate, "mlstudio")
_EPOCH = datetime(1970, 1, 1)


def say(message: Message) -> str:
    return message.render(_translate)


def tr(template: str, /, **arguments: Any) -> str:
    return say(Message(template, arguments))


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML, so make it HTML that shows exactly this text."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>" if text else ""


def without_mnemonics(text: str) -> str:
    """For buttons and menus, where an ampersand would mark a shortcut."""
    return text.replace("&", "&&")


def number_text(value: float) -> str:
    """Whole numbers in full; others to a few digits."""
    if abs(value) >= 1e4:
        return f"{value:,.0f}" if abs(value) < 1e15 else f"{value:.6g}"
    return f"{value:.{5 if abs(value) >= 1 else 4}g}"


def date_text(seconds: float) -> str:
    try:
        moment = _EPOCH + timedelta(seconds=round(seconds))
    except (OverflowError, ValueError):
        return ""
    return moment.isoformat(" ").removesuffix(":00").removesuffix(" 00:00")


def score_text(score: float, problem: str) -> str:
    return f"{score:.1%}" if problem == "classification" else f"{score:z.3f}"


def explain(error: BaseException) -> Message:
    """The sentence to show for an error. An unexpected one also goes to the log, in full."""
    if isinstance(error, InputError):
        return error.message
    if isinstance(error, MemoryError):
        return msg("There is not enough memory for this.")
    logging.getLogger("mlstudio").error("Unexpected error", exc_info=error)
    return msg(
        "Something went wrong: {kind}: {text:.300}", kind=type(error).__name__, text=str(error)
    )
