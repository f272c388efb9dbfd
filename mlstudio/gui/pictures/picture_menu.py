"""Saving any picture as PNG or SVG, and copying it."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QWidget

from mlstudio.core.errors import InputError
from mlstudio.core.files import write_bytes
from mlstudio.core.messages import msg
from mlstudio.gui.explain.trees.tree_view import TreeView
from mlstudio.gui.file_dialogs import ask_where_to_save
from mlstudio.gui.pictures.easel import Easel
from mlstudio.gui.pictures.finding import name_of, picture_around, pictures_in
from mlstudio.gui.pictures.sketch import SHARP, Sketch, png_of, sketch_of, tree_sketch
from mlstudio.gui.pictures.svg import draft_svg, finish_svg
from mlstudio.gui.plots.model_plot import ModelPlot
from mlstudio.gui.saving import Saving
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.trainer import Trainer
from mlstudio.gui.state.viewer import Viewer
from mlstudio.gui.text import tr, without_mnemonics

MOST_NODES = 150
"""A tree with more unfolded nodes is taken as far as it is in view."""


class PictureMenu(QObject):
    """The context menu of every picture within the studio, and the same in the File menu."""

    def __init__(
        self, studio: QWidget, document: Document, trainer: Trainer, viewer: Viewer, saving: Saving
    ) -> None:
        super().__init__(studio)
        self._studio, self._document, self._viewer, self._saving = studio, document, viewer, saving
        self._make_easel = partial(Easel, studio, document, trainer, viewer)
        self._easel: Easel | None = None
        self.menu = QMenu(studio)
        studio.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        studio.customContextMenuRequested.connect(self._pop_up)

    def list_pictures(self, menu: QMenu) -> None:
        for old in menu.findChildren(QMenu):
            old.deleteLater()
        menu.clear()
        for picture in pictures_in(self._studio):
            self._offer(menu.addMenu(without_mnemonics(name_of(picture))), picture)
        if menu.isEmpty():
            menu.addAction(tr("No picture is on screen")).setEnabled(False)

    def copy_foremost(self) -> None:
        if pictures := pictures_in(self._studio):
            self.copy(pictures[0])
        else:
            self._saving.failed.emit(msg("There is no picture on screen."))

    def copy(self, picture: QWidget) -> None:
        def copy(sketch: Sketch) -> None:
            QGuiApplication.clipboard().setImage(sketch.image())
            self._saving.done.emit(tr("Copied the picture."))

        self._sketch(picture, copy)

    def save(self, picture: QWidget, suffix: str) -> None:
        assert self._document.table is not None
        subject = re.sub(r"\W+", "-", name_of(picture).lower())[:40].strip("-")
        name = f"{Path(self._document.table.name).stem}-{subject}{suffix}"
        kind = tr("PNG image") if suffix == ".png" else tr("SVG drawing")

        def chosen(path: Path) -> None:
            self._sketch(picture, partial(self._write, path))

        ask_where_to_save(self._studio, tr("Save the picture"), kind, name, chosen)

    def _pop_up(self, at: QPoint) -> None:
        if picture := picture_around(self._studio.childAt(at)):
            self.menu.clear()
            self._offer(self.menu, picture)
            self.menu.popup(self._studio.mapToGlobal(at))

    def _offer(self, menu: QMenu, picture: QWidget) -> None:
        menu.addAction(tr("&Copy the picture"), partial(self.copy, picture))
        menu.addAction(tr("Save as &PNG…"), partial(self.save, picture, ".png"))
        menu.addAction(tr("Save as &SVG…"), partial(self.save, picture, ".svg"))

    def _sketch(self, picture: QWidget, then: Callable[[Sketch], None]) -> None:
        name, shown = name_of(picture), self._viewer.picture
        diagram = picture.diagram if isinstance(picture, TreeView) else None
        if diagram and len(diagram) <= MOST_NODES:
            then(tree_sketch(name, diagram, picture.font()))
        elif isinstance(picture, ModelPlot) and shown:
            easel = self._easel = self._easel or self._make_easel()

            def painted(sketch: Sketch) -> None:
                then(sketch)
                easel.clear()

            pose = shown.request.model, shown.request.earlier, ""
            scene, failed = shown.request.scene, self._saving.failed.emit
            easel.paint(lambda: scene, [pose], SHARP, painted, failed, as_on_screen=True)
        else:
            then(sketch_of(name, picture))

    def _write(self, path: Path, sketch: Sketch) -> None:
        """The name that was typed decides the format."""
        encode = _refuse
        if path.suffix.lower() == ".svg":
            encode = partial(finish_svg, draft_svg(sketch))
        elif path.suffix.lower() == ".png":
            encode = partial(png_of, sketch.image())
        self._saving.write(path, lambda: write_bytes(path, encode()), "")


def _refuse() -> bytes:
    raise InputError(msg("The name of a picture must end in .png or .svg."))
