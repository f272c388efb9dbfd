"""What a training generator yields."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from mlstudio.core.messages import Message

M = TypeVar("M")


@dataclass(frozen=True, slots=True)
class Step:
    """One moment of training. Without a snapshot it only tells progress, and is not in the film."""

    progress: float
    """From 0 to 1; an estimate where the end is not known."""
    metrics: Mapping[str, float] = field(default_factory=dict)
    """The method's own figures, by lower-case English name. The first is drawn as its loss."""
    snapshot: Callable[[], Any] | None = None
    """Builds a usable model of this moment. Valid until the generator resumes."""
    note: Message | None = None
    """What just happened, in a few words."""
    restart: bool = False
    """Whether the method starts afresh here, so that trails do not join up with the step before."""


Training = Generator[Step | Message, None, M]
"""Yields steps, and messages that become notices; returns the model."""


def finish(training: Training[M], notices: list[Message] | None = None) -> M:
    """Run a training to its end, unwatched."""
    while True:
        try:
            event = next(training)
        except StopIteration as end:
            return end.value
        if notices is not None and isinstance(event, Message):
            notices.append(event)


def relay(training: Training[M], change: Callable[[Step], Step]) -> Training[M]:
    """Pass on the steps of an inner training, changed: ``model = yield from relay(...)``."""
    try:
        while True:
            event = next(training)
            yield change(event) if isinstance(event, Step) else event
    except StopIteration as end:
        return end.value
    finally:
        training.close()


def quietly(training: Training[M], start: float, end: float) -> Training[M]:
    """Run an inner training as the stretch of progress from start to end, outside the film."""
    return relay(training, lambda step: Step(start + (end - start) * step.progress))
