"""The headline score beside its baseline."""

from PySide6.QtWidgets import QFrame

from mlstudio.gui.panels.leak_warning import LeakWarning
from mlstudio.gui.state.trainer import Trainer
from mlstudio.gui.text import say, score_text, tr
from mlstudio.gui.widgets import column, heading, label, styled

_TITLES = {
    "classification": "Held-out accuracy",
    "regression": "Held-out R²",
    "clustering": "Silhouette",
}
_BASELINES = {
    "classification": "Always the largest class: {score}",
    "regression": "Always the mean: {score}",
    "clustering": "Random groups: {score}",
}


class ScoreCard(QFrame):
    """While a new score is worked out, the last one stays, greyed, so that dragging is calm."""

    def __init__(self, trainer: Trainer, leak: LeakWarning) -> None:
        super().__init__()
        styled(self, "card")
        self._trainer, self._problem, self.leak = trainer, "", leak
        self.title, self.score = heading(""), label("–", "display")
        self.baseline, self.method = label(" ", wrap=True), label(" ", "muted", wrap=True)
        self.setLayout(
            column(
                self.title,
                self.score,
                self.baseline,
                self.method,
                leak,
                spacing=1,
                margin=(14, 10, 14, 10),
            )
        )
        trainer.changed.connect(self._refresh)
        leak.marked.connect(self._refresh)
        trainer.worker.busy_changed.connect(self._refresh)

    def _refresh(self) -> None:
        trainer, headline = self._trainer, self._trainer.headline
        problem = trainer.stage.data.problem if trainer.stage else ""
        self.title.setText(tr(_TITLES.get(problem, "Score")).upper())
        coming = trainer.worker.busy and not trainer.is_stopped and not trainer.error
        if headline and headline.score is not None and headline.baseline is not None:
            self.score.setText(score_text(headline.score, problem))
            self.baseline.setText(
                tr(_BASELINES[problem], score=score_text(headline.baseline, problem))
            )
        elif not coming or problem != self._problem:
            self.score.setText("–")
            self.baseline.setText(" ")
        self._problem = problem
        settled = bool(headline and headline.method) and trainer.is_current
        self.score.setEnabled(settled and trainer.is_at_end)
        self.baseline.setEnabled(settled and trainer.is_at_end)
        self.method.setText(self._method())
        staging = trainer.stage.staging if trainer.stage else None
        self.leak.show_for(staging, trainer.frame.estimator if trainer.frame else None)

    def _method(self) -> str:
        trainer, headline = self._trainer, self._trainer.headline
        if trainer.is_outdated and headline:
            return tr("For the earlier settings")
        if headline and headline.method and trainer.is_current:
            return say(headline.method) if trainer.is_at_end else tr("For the finished model")
        if trainer.is_training:
            return tr("Follows when training ends")
        return tr("Scoring…") if trainer.worker.busy and trainer.frame else tr("Not scored")
