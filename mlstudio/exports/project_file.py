"""The project file: a table with its edits, settings, runs and models. See docs/formats.md."""

import os
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from mlstudio.core.errors import InputError
from mlstudio.core.files import PathLike, atomic_write, expanded
from mlstudio.core.messages import msg
from mlstudio.exports.archive import DamagedError, open_archive, write_archive
from mlstudio.exports.model_file import newer_file
from mlstudio.exports.stored_run import Models, StoredRecord, StoredRun, StoredSettings
from mlstudio.exports.stored_table import StoredTable, cells_of, describe, rebuild
from mlstudio.models.fitted import FittedModel
from mlstudio.workflow.evaluate.schemes import Scheme
from mlstudio.workflow.project import Project

FORMAT = "mlstudio project"
VERSION = 1
DOCUMENT, CELLS, VALIDATION_CELLS = "project.json", "table.parquet", "validation.parquet"


@dataclass(frozen=True, kw_only=True)
class StoredProject:
    table: StoredTable
    validation: StoredTable | None = None
    algorithms: tuple[StoredSettings, ...]
    hold_out: bool = False
    scheme: dict
    runs: tuple[StoredRecord, ...] = ()
    current_run: int | None = None
    shown: StoredRun | None = None
    models: tuple[FittedModel, ...] = ()


def save_project(project: Project, path: PathLike, *, with_cells: bool = True) -> None:
    """An earlier file survives a failure. Without its cells, loading must be given them."""
    models, validation = Models(), project.validation
    shown = StoredRun.of(project.shown, models) if project.shown else None
    runs = tuple(StoredRecord.of(record, models) for record in project.runs)
    stored = StoredProject(
        table=describe(project.table),
        validation=None if validation is None else describe(validation),
        algorithms=tuple(map(StoredSettings.of, project.estimators)),
        hold_out=project.hold_out,
        scheme=_portable(project.scheme, _folder(path)).to_json(),
        runs=runs,
        current_run=project.current_run,
        shown=shown,
        models=tuple(models.all),
    )
    files = {CELLS: cells_of(project.table)} if with_cells else {}
    if validation is not None:
        files[VALIDATION_CELLS] = cells_of(validation)
    document = {"format": FORMAT, "version": VERSION, "project": stored}
    with atomic_write(path) as stream:
        write_archive(stream, document, DOCUMENT, files)


def load_project(path: PathLike, cells: Path | None = None) -> Project:
    """Nothing is trained, and nothing reaches a kernel before it is checked."""
    damaged = msg("'{path}' is not an mlstudio project, or it is damaged.", path=path)
    too_new = newer_file(path)
    with open_archive(path, damaged, DOCUMENT) as reader:
        reader.check_format(FORMAT, VERSION, too_new)
        stored: StoredProject = reader.typed(reader.document["project"], StoredProject)
        if not (stored.algorithms and all(model.is_sound() for model in stored.models)):
            raise DamagedError
        table = rebuild(stored.table, cells.read_bytes() if cells else reader.file(CELLS))
        validation, models, shown = None, Models(stored.models), None
        if stored.validation:
            validation = rebuild(stored.validation, reader.file(VALIDATION_CELLS))
        runs = tuple(record.record(models, too_new) for record in stored.runs)
        if len({record.number for record in runs}) != len(runs):
            raise DamagedError
        if stored.shown:
            shown = stored.shown.run(models, too_new, table, stored.hold_out, validation)
        return Project(
            table=table,
            estimators=tuple(settings.estimator(too_new) for settings in stored.algorithms),
            hold_out=stored.hold_out,
            validation=validation,
            scheme=_scheme(stored.scheme, _folder(path)),
            runs=runs,
            current_run=stored.current_run,
            shown=shown,
        )


def _folder(path: PathLike) -> Path:
    return expanded(path).resolve().parent


def _portable(scheme: Scheme, folder: Path) -> Scheme:
    """A test file is named only while it is in use, and by the way to it from the project."""
    if scheme.method != "test" or scheme.test is None:
        return replace(scheme, test=None, labels=())
    test = expanded(scheme.test).resolve()
    way = os.path.relpath(test, folder) if test.drive == folder.drive else test.name
    return replace(scheme, test=Path(way).as_posix())


def _scheme(stored: dict, folder: Path) -> Scheme:
    try:
        scheme = Scheme.from_json(stored)
    except InputError as error:
        raise DamagedError from error
    names = (scheme.column or "", *(label for pair in scheme.labels for label in pair))
    if not all(isinstance(name, str) for name in names):
        raise DamagedError
    if scheme.test is None:
        return scheme
    if PureWindowsPath(scheme.test).root:
        raise DamagedError
    return replace(scheme, test=os.path.normpath(folder / scheme.test))
