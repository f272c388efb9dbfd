"""The drawing of a tree as data: which nodes are unfolded, what each says, and where it stands."""

import heapq
import unicodedata
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from mlstudio.core.messages import Message, msg
from mlstudio.core.tasks import checkpoint
from mlstudio.kernels.arrays import Longs, Vector
from mlstudio.workflow.explain.tree_layout import tidy
from mlstudio.workflow.explain.tree_outline import Node
from mlstudio.workflow.explain.tree_sheet import Sheet, Way
from mlstudio.workflow.explain.tree_wording import answer_text, rows_text
from mlstudio.workflow.explain.tree_working import Fate
from mlstudio.workflow.picture.colours import Colour, class_colour

HEIGHT, PITCH, FOOT = 46.0, 92.0, 14.0
"""Of a node; from one level to the next; and of the badge below a node."""
TITLE_PIXELS, SMALL_PIXELS, PADDING = 13, 11, 7.0
READABLE = 0.86
"""The least zoom at which a tree opens."""
LARGEST_FIT = 1.2
MOST_SHOWN = 50_000
_MOST_SPREAD = 1.45
SMALLEST_WHOLE = 0.76
"""A tree opens a little smaller if then none of it needs folding, or only what was pruned."""
_MOST_OPENED = 70
_NARROWEST, _WIDEST, _WIDEST_BRANCH = 50.0, 150.0, 124.0
_NAMED_CATEGORIES = 4


@dataclass(frozen=True, eq=False)
class Lettering:
    """Words and measures text away from the window: the ASCII advances, in font sizes."""

    regular: Mapping[str, float] = field(default_factory=dict)
    bold: Mapping[str, float] = field(default_factory=dict)
    say: Callable[[Message], str] = str

    def line(self, text: Message | str) -> str:
        return " ".join((text if isinstance(text, str) else self.say(text))[:200].split())

    def width(self, text: str, *, title: bool = False) -> float:
        known = self.bold if title else self.regular
        ems = sum([known.get(letter) or _guessed_advance(letter) for letter in text])
        return ems * (TITLE_PIXELS if title else SMALL_PIXELS) + 2 * PADDING


def _guessed_advance(letter: str) -> float:
    return 1.02 if unicodedata.east_asian_width(letter) in "WF" else 0.8


@dataclass(frozen=True, slots=True)
class Face:
    """What a node says."""

    title: str
    """The feature that it tests, or its answer."""
    detail: str
    branch: str
    """On the edge from its parent."""
    dropped: str
    """The feature that it tested before it was made a leaf."""
    leaves_below: int
    """Zero if there is nothing to unfold."""
    answers: bool
    faded: bool
    bypassed: bool
    """Whether the rows pass it by, on their way to a branch that was raised into its place."""
    rows: float
    colour: Colour
    bar: tuple[tuple[Colour, float], ...]
    width: float
    span: float
    """With the labels above and below."""

    @property
    def is_pruned(self) -> bool:
        """Whether all that is below it was pruned."""
        return bool(self.dropped) or (self.faded and not self.bypassed)


@dataclass(frozen=True)
class Folding:
    """What the user asked for. All other nodes are unfolded as far as there is room."""

    chosen: Mapping[Way, bool] = field(default_factory=dict)
    """True for unfolded."""
    everything: bool = False

    def with_(self, way: Way, unfolded: bool) -> "Folding":
        return replace(self, chosen={**self.chosen, way: unfolded})

    def without_folds(self) -> "Folding":
        return replace(
            self, chosen={way: True for way, unfolded in self.chosen.items() if unfolded}
        )


@dataclass(frozen=True, eq=False)
class Diagram:
    """The nodes on show, level by level and from left to right. A place is a position in these."""

    sheet: Sheet
    nodes: list[int]
    ways: list[Way]
    faces: list[Face]
    children: list[range]
    parents: Longs
    depths: Longs
    xs: Vector
    spans: Vector
    places: Mapping[Way, int]

    def __len__(self) -> int:
        return len(self.nodes)

    def size(self) -> tuple[float, float]:
        left, right = self.edges()
        return right - left, int(self.depths[-1]) * PITCH + HEIGHT + FOOT

    def edges(self) -> tuple[float, float]:
        return float((self.xs - self.spans / 2).min()), float((self.xs + self.spans / 2).max())

    def nearest(self, way: Way) -> int:
        """The place of a node, or of the last node before it that is on show."""
        while way not in self.places:
            way = way[:-2]
        return self.places[way]

    def is_folded(self, place: int) -> bool:
        return bool(self.faces[place].leaves_below) and not self.children[place]


def pruned_text(n_leaves: int) -> Message:
    return msg("{n:,} pruned", n=n_leaves)


def _spread(diagram: Diagram, room: tuple[float, float]) -> Diagram:
    """A narrow tree takes some of the width that it leaves unused."""
    width, height = diagram.size()
    zoom = min(LARGEST_FIT, max(READABLE, room[1] / height))
    return replace(diagram, xs=diagram.xs * min(_MOST_SPREAD, max(1, room[0] / zoom / width)))


class Drafter:
    """Draws one sheet in any folding. Only nodes that are shown are ever described."""

    def __init__(self, sheet: Sheet, lettering: Lettering) -> None:
        self.sheet, self._lettering = sheet, lettering
        self._rows = cache(lambda amount: lettering.line(rows_text(amount)))
        self._faces: dict[int, Face] = {}
        self._last: tuple[object, Diagram] | None = None

    def diagram(
        self, folding: Folding, room: tuple[float, float], path: Collection[int] = ()
    ) -> Diagram:
        """``room`` is the view's width and height. The nodes of ``path`` are unfolded first."""
        asked = folding, None if folding.everything else (room, frozenset(path))
        if self._last is None or self._last[0] != asked:
            fitting = set() if folding.everything else self._fitting(room, path)

            def is_open(node: int, way: Way) -> bool:
                usual = folding.everything or node in fitting or self.sheet.is_bypassed(node)
                return folding.chosen.get(way, usual)

            diagram = self._draw(is_open)
            self._last = asked, diagram if folding.everything else _spread(diagram, room)
        return self._last[1]

    def _fitting(self, room: tuple[float, float], path: Collection[int]) -> set[int]:
        """Unfold the nodes with most rows while the text stays readable; pruned ones come last."""
        sheet = self.sheet
        opened = {0} | {node for node in path if not self._face(node).answers}

        def size() -> tuple[float, float]:
            return self._draw(lambda node, _: node in opened or sheet.is_bypassed(node)).size()

        def wait(node: int) -> None:
            for child in sheet.children(node):
                if (face := self._face(child)).leaves_below:
                    heapq.heappush(waiting, (face.is_pruned, -face.rows, child))

        for is_open in (lambda *_: True), (lambda node, _: not self._face(node).is_pruned):
            whole = self._draw(is_open, _MOST_OPENED)
            zoom = min(np.divide(room, whole.size()))
            if len(whole) < _MOST_OPENED and zoom >= SMALLEST_WHOLE:
                opened |= {n for n, below in zip(whole.nodes, whole.children, strict=True) if below}
                break
        count = sum(len(sheet.children(node)) for node in opened)
        if count > 4 * _MOST_OPENED:
            return opened
        limit = np.maximum(np.divide(room, READABLE), size())
        waiting: list[tuple[bool, float, int]] = []
        wait(0)
        while waiting:
            if (node := heapq.heappop(waiting)[-1]) not in opened:
                opened.add(node)
                more = len(sheet.children(node))
                if count + more > _MOST_OPENED or (size() > limit + 1e-6).any():
                    opened.remove(node)
                    continue
                count += more
            wait(node)
        return opened

    def _draw(self, is_open: Callable[[int, Way], bool], most: int = MOST_SHOWN) -> Diagram:
        nodes, parents, children = [0], [0], []
        ways: list[Way] = [()]
        for place, node in enumerate(nodes):
            below = self.sheet.children(node) if is_open(node, ways[place]) else range(0)
            below = below[: most - len(nodes)]
            children.append(range(len(nodes), len(nodes) + len(below)))
            if below:
                way = (*ways[place], self.sheet.column(node))
                nodes += below
                ways += [(*way, branch) for branch in range(len(below))]
                parents += [place] * len(below)
        faces = list(map(self._face, nodes))
        spans = [face.span for face in faces]
        return Diagram(
            self.sheet,
            nodes,
            ways,
            faces,
            children,
            np.array(parents),
            np.array([len(way) // 2 for way in ways]),
            tidy(children, spans),
            np.array(spans),
            {way: place for place, way in enumerate(ways)},
        )

    def _face(self, number: int) -> Face:
        if number not in self._faces:
            checkpoint()
            self._faces[number] = self._describe(number)
        return self._faces[number]

    def _describe(self, number: int) -> Face:
        sheet, line, measure = self.sheet, self._lettering.line, self._lettering.width
        node, has_children = sheet.node(number), bool(sheet.children(number))
        tested = line(node.feature.name) if node.feature and has_children else ""
        answers = not has_children or sheet.fate(number) == Fate.MADE_LEAF
        answer = answer_text(node.answer, is_number=not node.counts)
        detail = self._rows(node.rows)
        if not (answers or node.counts):
            detail = f"{answer} · {detail}"
        title, dropped = (line(answer), tested) if answers else (tested, "")
        branch = ""
        if node.condition is not None:
            branch = line(sheet.rounded(node.condition).branch_text(_NAMED_CATEGORIES))
        width = max(_NARROWEST, measure(title, title=True), measure(detail))
        width, labels = min(_WIDEST, width), [branch, dropped]
        if dropped:
            labels.append(line(pruned_text(sheet.leaves_below(number))))
        return Face(
            title,
            detail,
            branch,
            dropped,
            sheet.leaves_below(number) if has_children else 0,
            answers,
            sheet.in_final(number) is None,
            sheet.is_bypassed(number),
            node.rows,
            sheet.colour(node.answer),
            self._bar(node),
            width,
            max(width, min(_WIDEST_BRANCH, max(map(measure, labels)) - PADDING)),
        )

    def _bar(self, node: Node) -> tuple[tuple[Colour, float], ...]:
        """The share of each class, or where a number lies in the target's range."""
        if not node.counts:
            height = max(0.04, self.sheet.height(float(node.answer)))
            return ((self.sheet.colour(node.answer), height),)
        return tuple((class_colour(k), n / node.rows) for k, n in enumerate(node.counts) if n)
