"""A progress bar for training, where someone is looking."""

import sys

from mlstudio.core.messages import Message
from mlstudio.core.steps import M, Step, Training, finish, relay


def watched(training: Training[M], notices: list[Message]) -> M:
    if not sys.stderr.isatty():
        return finish(training, notices)
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Training", total=1)

        def show(step: Step) -> Step:
            bar.update(task, completed=step.progress)
            return step

        return finish(relay(training, show), notices)
