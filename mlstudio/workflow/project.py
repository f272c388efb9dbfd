"""All the work on one table, as a value that any thread may save."""

from dataclasses import dataclass, field

from mlstudio.algorithms.base import Estimator
from mlstudio.data.table import Table
from mlstudio.workflow.evaluate.schemes import Scheme
from mlstudio.workflow.headline import Headline
from mlstudio.workflow.history import RunRecord
from mlstudio.workflow.picture.planes import PlaneChoice
from mlstudio.workflow.run import Frame
from mlstudio.workflow.stage import Stage


@dataclass(frozen=True)
class ShownRun:
    """The run on screen. Of its film, a project keeps the curves and the newest model."""

    stage: Stage
    frame: Frame
    headline: Headline | None = None
    plane: PlaneChoice | None = None


@dataclass(frozen=True, kw_only=True)
class Project:
    table: Table
    estimators: tuple[Estimator, ...]
    """Each algorithm that has settings of its own; the chosen one comes last."""
    hold_out: bool = False
    validation: Table | None = None
    scheme: Scheme = field(default_factory=Scheme)
    runs: tuple[RunRecord, ...] = ()
    current_run: int | None = None
    shown: ShownRun | None = None
