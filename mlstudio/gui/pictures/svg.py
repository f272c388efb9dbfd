"""SVG that looks the same in browsers, editors and converters."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from PySide6.QtCore import QBuffer, QPoint, QRect
from PySide6.QtGui import QPainter
from PySide6.QtSvg import QSvgGenerator

from mlstudio.gui.pictures.sketch import Sketch

_SVG = "{http://www.w3.org/2000/svg}"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_POINT = re.compile(r"([-+.\de]+),([-+.\de]+)")
_SCREEN_DPI = 96

ElementTree.register_namespace("", _SVG[1:-1])
ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")


def draft_svg(sketch: Sketch) -> bytes:
    """As Qt writes it. Only version 1.1 clips: a plot needs that, but Qt misplaces the clips of
    other widgets, which cuts off their text."""
    versions = QSvgGenerator.SvgVersion
    buffer = QBuffer()
    generator = QSvgGenerator(versions.Svg11 if sketch.has_plot else versions.SvgTiny12)
    generator.setOutputDevice(buffer)
    generator.setResolution(_SCREEN_DPI)
    generator.setSize(sketch.size)
    generator.setViewBox(QRect(QPoint(), sketch.size))
    generator.setTitle(sketch.name)
    generator.setDescription("")
    with QPainter(generator) as painter:
        sketch.paint_on_paper(painter)
    return bytes(buffer.data().data())


def finish_svg(draft: bytes) -> bytes:
    """On any thread."""
    root = ElementTree.fromstring(_NOT_IN_XML.sub("\ufffd", draft.decode(errors="replace")))
    for element in reversed(list(root.iter())):
        element[:] = [child for child in element if len(child) or child.tag != f"{_SVG}g"]
        if family := element.get("font-family"):
            element.set("font-family", f"{family}, sans-serif")
        if any(child.get("vector-effect") == "non-scaling-stroke" for child in element):
            _flatten(element)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True)


def _flatten(group: Element) -> None:
    """Plots draw in the units of their data, with pens whose width is in pixels. Many programs
    scale such a pen into a huge band, so the shapes are given in pixels instead."""
    transform = group.attrib.pop("transform", "matrix(1,0,0,1,0,0)")
    a, b, c, d, e, f = map(float, transform[len("matrix(") : -1].split(","))

    def moved(point: re.Match[str]) -> str:
        x, y = map(float, point.groups())
        return f"{a * x + c * y + e:.2f},{b * x + d * y + f:.2f}"

    for shape in group:
        if shape.tag == f"{_SVG}rect":
            _make_polygon(shape)
        outline = next((name for name in ("d", "points") if name in shape.attrib), None)
        if outline and shape.get("vector-effect") == "non-scaling-stroke":
            shape.set(outline, _POINT.sub(moved, shape.attrib[outline]))
            del shape.attrib["vector-effect"]
        else:
            shape.set("transform", transform)


def _make_polygon(box: Element) -> None:
    x, y, width, height = (float(box.attrib.pop(name)) for name in ("x", "y", "width", "height"))
    box.tag = f"{_SVG}polygon"
    box.set("points", f"{x},{y} {x + width},{y} {x + width},{y + height} {x},{y + height}")
