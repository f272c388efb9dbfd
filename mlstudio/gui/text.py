"""Translating messages, and showing users' text as text."""

import html
import logging
from functools import partial
from typing import Any

from PySide6.QtCore import QCoreApplication

from mlstudio.core.errors import InputError
from mlstudio.core.figures import date_text as date_text
from mlstudio.core.figures import number_text as number_text
from mlstudio.core.figures import score_text as score_text
from mlstudio.core.messages import Message, msg

_translate = partial(QCoreApplication.translate, "mlstudio")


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
