"""The contract of a page of the Explain tab."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mlstudio.algorithms.base import Estimator
from mlstudio.gui.saving import Saving
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.setup import Setup
from mlstudio.gui.state.viewer import Viewer
from mlstudio.models.base import Model
from mlstudio.workflow.explain.subject import Subject

R = TypeVar("R")


@dataclass(frozen=True)
class Context:
    """What a page may act on: ``setup.set`` adopts a setting, ``viewer.set_spotlight`` highlights
    rows, a region or a member in the plot, and ``viewer.select`` selects rows of ``stage.data``."""

    document: Document
    setup: Setup
    viewer: Viewer
    saving: Saving


class Page(QWidget, Generic[R]):
    """One view of a model. List it in ``pages.PAGES``.

    It is built when first shown. While it is on screen, the tab runs its :meth:`work` on a worker
    whenever the subject changes, and shows any error in its place.
    """

    title: ClassVar[str]
    shows_plot: ClassVar[bool] = True
    """Whether the picture of the model stands beside it."""
    side_share: ClassVar[float] = 0.55
    """How much of the height beside the page goes to ``side``."""
    follows_film: ClassVar[bool] = True
    """If not, it waits for training to end and always gets the last moment."""
    follows_row: ClassVar[bool] = False
    """Whether it gets ``Subject.row``."""

    outdated = Signal()
    """Emit it when a control of the page's own calls for its work to be done again."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context
        self.side: QWidget | None = None
        """Shown under the plot, for the working of whatever is picked."""

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        raise NotImplementedError

    def work(self, subject: Subject) -> Callable[[], Iterable[R]]:
        """Read the page's controls here. What this returns runs on the worker, where it must not
        touch Qt. It may yield ever fuller results."""
        raise NotImplementedError

    def show_result(self, result: R) -> None:
        raise NotImplementedError
