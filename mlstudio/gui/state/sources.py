"""Where a table can come from. Each source loads on a worker thread."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mlstudio.data.gallery import Sample
from mlstudio.data.options import ImportOptions

if TYPE_CHECKING:
    from mlstudio.data.table import Table
    from mlstudio.workflow.project import Project

PROJECT_SUFFIX = ".mlsproj"
MODEL_SUFFIX = ".mls"


@dataclass(frozen=True)
class Import:
    """A file, or text that was pasted."""

    content: Path | str
    options: ImportOptions = field(default_factory=ImportOptions)
    roles: dict[str, Any] = field(default_factory=dict)
    """The ``target``, ``ignore`` and ``kinds`` that the command line gave, or a file's ``like``."""

    @property
    def path(self) -> Path | None:
        return self.content if isinstance(self.content, Path) else None

    def load(self) -> "Table":
        from mlstudio.data.reading import read_table, read_text

        if isinstance(self.content, Path):
            return read_table(self.content, **asdict(self.options), **self.roles)
        return read_text(self.content, **asdict(self.options), **self.roles)


@dataclass(frozen=True)
class Shape:
    """A generated table; with no name, an empty one to paint on."""

    name: str | None
    title: str
    size: int = 300
    noise: float = 0.25
    seed: int = 0

    def load(self) -> "Table":
        from mlstudio.data import playground

        if self.name is None:
            return playground.blank(self.title)
        return playground.generate(self.name, self.size, self.noise, self.seed, self.title)


@dataclass(eq=False)
class ProjectFile:
    """A table that comes with the work on it."""

    path: Path
    recovered: bool = False
    """Whether it is what autosave kept."""
    _project: "Project | None" = None

    def load(self) -> "Table":
        from mlstudio.exports.project_file import load_project
        from mlstudio.exports.recovery import recover

        self._project = (recover if self.recovered else load_project)(self.path)
        return self._project.table

    def take(self) -> "Project | None":
        """What was loaded, once."""
        project, self._project = self._project, None
        return project


Source = Import | Shape | Sample | ProjectFile


def model_in(source: Source | None) -> Path | None:
    """The saved model that a file to import really is."""
    path = source.path if isinstance(source, Import) else None
    return path if path and path.suffix.lower() == MODEL_SUFFIX else None


def project_in(source: Source | None) -> ProjectFile | None:
    """The project that a file to import really is."""
    path = source.content if isinstance(source, Import) else None
    is_project = isinstance(path, Path) and path.suffix.lower() == PROJECT_SUFFIX
    return ProjectFile(Path(path)) if path and is_project else None
