"""A folder that holds the newest unsaved work of one window."""

import secrets
import shutil
from dataclasses import replace
from pathlib import Path

import polars as pl

from mlstudio.core.errors import InputError
from mlstudio.core.files import atomic_write
from mlstudio.core.messages import msg
from mlstudio.exports.project_file import load_project, save_project
from mlstudio.exports.stored_table import cells_of, series_of
from mlstudio.workflow.project import Project

_WORK, _CELLS = ".work", ".parquet"


class Shelf:
    """A project without its cells, beside a file of them that is written only when they change.

    The two share a name. New cells get a new name, and the old pair goes once the new one is
    whole, so there is a pair that belongs together at every moment. For one thread.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._written: tuple[Path, list[pl.Series]] | None = None

    def keep(self, project: Project) -> None:
        """Of the models, only the one on screen is kept."""
        try:
            self.folder.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            template = "Cannot write '{path}': {cause}."
            raise InputError(msg(template, path=self.folder, cause=error.strerror)) from error
        cells = self._cells(project)
        runs = tuple(replace(record, model=None) for record in project.runs)
        save_project(replace(project, runs=runs), cells.with_suffix(_WORK), with_cells=False)
        for file in self.folder.iterdir():
            if file.stem != cells.stem:
                file.unlink()

    def _cells(self, project: Project) -> Path:
        series = list(series_of(project.table).values())
        if self._written:
            path, before = self._written
            if list(map(id, before)) == list(map(id, series)) and path.exists():
                return path
        path = self.folder / f"{secrets.token_hex(6)}{_CELLS}"
        with atomic_write(path) as stream:
            stream.write(cells_of(project.table))
        self._written = path, series
        return path

    def newest(self) -> Path | None:
        return max(self.folder.glob(f"*{_WORK}"), key=lambda f: f.stat().st_mtime_ns, default=None)

    def clear(self) -> None:
        self._written = None
        shutil.rmtree(self.folder, ignore_errors=True)


def recover(work: Path) -> Project:
    return load_project(work, work.with_suffix(_CELLS))
