"""The bar that plays the film of training."""

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtWidgets import QFrame, QProgressBar

from mlstudio.gui.state.trainer import Trainer
from mlstudio.gui.text import number_text, say, tr
from mlstudio.gui.theme import theme
from mlstudio.gui.widgets import (
    Chooser,
    IconButton,
    ShortLabel,
    Slider,
    button,
    column,
    icon,
    label,
    row,
    styled,
)

_SPEEDS = (30, 10, 3, 1)
_POLL_MS = 100


class Transport(QFrame):
    def __init__(self, trainer: Trainer) -> None:
        super().__init__()
        styled(self, "card")
        self._trainer = trainer
        self.play = button("", self.toggle, "primary")
        self.play.setFixedWidth(104)
        self.back = IconButton("skip-back", tr("One step back"), trainer.step_back, "")
        self.step = IconButton("skip-forward", tr("One step"), trainer.step, "")
        self.stop = IconButton("stop", tr("Stop, and keep the model so far"), trainer.stop, "")
        self.timeline = Slider(tr("Timeline"))
        self.timeline.valueChanged.connect(self._scrub)
        self.note, self.counter = ShortLabel(role="muted"), label(role="muted")
        self._progress = QProgressBar(textVisible=False, maximum=1000)
        self._progress.setFixedWidth(70)
        self.speed = Chooser(tr("Speed"), trainer.set_speed)
        self.speed.setFixedWidth(128)
        speeds = [(n, tr("{n:# step|# steps} / s", n=n)) for n in _SPEEDS]
        self.speed.offer([(None, tr("Full speed")), *speeds], None)
        film = column(row((self.note, 1), self._progress, self.counter), self.timeline, spacing=0)
        self.setLayout(
            row(
                self.play,
                self.back,
                self.step,
                self.stop,
                8,
                (film, 1),
                8,
                self.speed,
                spacing=4,
                margin=(10, 6, 10, 6),
            )
        )
        self._look = ("", "")
        self._poll = QTimer(self, interval=_POLL_MS)
        self._poll.timeout.connect(self._refresh)
        for signal in (trainer.changed, trainer.worker.busy_changed, theme().changed):
            signal.connect(self._refresh)

    def toggle(self) -> None:
        if self._trainer.playing:
            self._trainer.pause()
        else:
            self._trainer.play()

    def _scrub(self, position: int) -> None:
        """From the keyboard, a step forward must get past moments that kept no model."""
        trainer = self._trainer
        if position == trainer.position + 1 and not self.timeline.isSliderDown():
            trainer.step()
        else:
            trainer.seek(position)

    def _refresh(self) -> None:
        trainer = self._trainer
        frame, busy = trainer.frame, trainer.worker.busy
        moments = frame.moments if frame else ()
        if busy != self._poll.isActive():
            (self._poll.start if busy else self._poll.stop)()
        self._show_action()
        self.back.setEnabled(bool(moments) and trainer.position > 0)
        self.stop.setEnabled(trainer.is_training or trainer.playing or busy)
        self.timeline.setEnabled(len(moments) > 1)
        with QSignalBlocker(self.timeline):
            self.timeline.setMaximum(max(0, len(moments) - 1))
        self.timeline.show_value(trainer.position)
        counter = tr("Step {i:,} of {n:,}", i=trainer.position + 1, n=len(moments))
        self.counter.setText(counter if moments else "")
        self._progress.setVisible(trainer.is_training and trainer.is_current)
        self._progress.setValue(round(1000 * frame.progress) if frame else 0)
        self.note.setText(self._status())

    def _show_action(self) -> None:
        trainer = self._trainer
        if trainer.playing:
            name, text = "pause-fill", tr("Pause")
        elif trainer.would_restart:
            name, text = "play-fill", tr("Train")
        elif trainer.is_training or not trainer.is_at_end:
            name, text = "play-fill", tr("Play")
        else:
            name, text = "arrow-counter-clockwise-bold", tr("Replay")
        if self._look != (text, theme().colours.on_accent):
            self._look = text, theme().colours.on_accent
            self.play.setText(text)
            self.play.setIcon(icon(name, "on_accent"))

    def _status(self) -> str:
        trainer, frame = self._trainer, self._trainer.frame
        if trainer.worker.busy and (activity := trainer.worker.task.activity):
            return say(activity)
        if trainer.is_outdated:
            return tr("The settings have changed. Press Train.")
        if trainer.is_stopped and trainer.is_at_end:
            return tr("Stopped. This model is unfinished.") if trainer.model else tr("Stopped.")
        if frame is None or not frame.moments:
            return tr("Training…") if trainer.is_training else ""
        if frame.finished and trainer.is_at_end:
            sizes = frame.moments[-1].model.learned.summary() if frame.moments[-1].model else {}
            figures = ", ".join(f"{tr(name)} {number_text(value)}" for name, value in sizes.items())
            return tr(
                "Trained in {time}: {figures}", time=_duration(frame.seconds), figures=figures
            ).rstrip(": ")
        note = frame.moments[trainer.position].note
        return say(note) if note else ""


def _duration(seconds: float) -> str:
    if seconds < 1:
        return tr("{n} ms", n=max(1, round(1000 * seconds)))
    return tr("{n:.1f} s", n=seconds)
