"""The ways in which work is refused, or goes on with a remark."""

from mlstudio.core.messages import Message


class InputError(ValueError):
    """A table, file or setting that cannot be used. The message is one sentence on why."""

    def __init__(self, message: Message) -> None:
        super().__init__(message)
        self.message = message


class NotFittedError(InputError, AttributeError):
    """An estimator was used before ``fit``."""


class Notice(UserWarning):
    """How the Python interface shows a remark that the window shows in its notice bar."""
