"""A progress bar for training, where someone is looking."""

import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from mlstudio.core.messages import Message
from mlstudio.core.steps import M, Step, Training, finish, relay
from mlstudio.core.tasks import Task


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


def followed(title: str, results: Iterable[M]) -> M:
    """The last of ever fuller results, with a bar for the progress that their work reports."""
    with reported(title):
        return deque(results, maxlen=1)[0]


@contextmanager
def reported(title: str) -> Iterator[None]:
    """A bar for the progress that the work within reports."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console, RenderableType
    from rich.progress import Progress

    task = Task()

    class Bar(Progress):
        def get_renderables(self) -> Iterable[RenderableType]:
            for line in self.task_ids:
                self.update(line, completed=task.progress or 0)
            return super().get_renderables()

    with Bar(console=Console(stderr=True), transient=True) as bar, task.running():
        bar.add_task(title, total=1)
        yield
