"""What the page of a tree shows. Both halves remember their last work, each for one thread."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from mlstudio.core.messages import Message, msg
from mlstudio.core.tasks import checkpoint
from mlstudio.workflow.explain.learners import Member, member_of, sheet_of
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.explain.tree_choices import Choice
from mlstudio.workflow.explain.tree_diagram import MOST_SHOWN, Diagram, Drafter, Folding, Lettering
from mlstudio.workflow.explain.tree_report import (
    Report,
    node_heading,
    node_report,
    node_spotlight,
    row_report,
)
from mlstudio.workflow.explain.tree_sheet import Sheet, Way
from mlstudio.workflow.picture.scene import Spotlight

_MANY_CELLS = 500_000
_PAUSES, _PAUSE_SECONDS = 10, 0.03


@dataclass(frozen=True, eq=False)
class TreeShown:
    subject: Subject
    member: Member | None
    diagram: Diagram
    summary: Message
    path: Mapping[int, float]
    """The nodes that the selected row visits, with its share in each."""
    end: Way | None
    """Where that path ends."""


class Showing:
    def __init__(self, lettering: Lettering) -> None:
        self._lettering = lettering
        self._last: tuple[object, Member | None, Drafter, Message] | None = None

    def show(
        self,
        subject: Subject,
        wanted_member: int | None,
        folding: Folding,
        room: tuple[float, float],
        *,
        with_pruned: bool,
    ) -> TreeShown:
        case = subject.model, wanted_member, with_pruned
        if self._last is None or self._last[0] != case:
            member = member_of(subject, wanted_member)
            sheet = sheet_of(subject, member, with_pruned=with_pruned)
            self._last = case, member, Drafter(sheet, self._lettering), _summary(sheet)
        _, member, drafter, summary = self._last
        path = (
            {} if subject.row is None else drafter.sheet.visits(subject.stage.data.X[subject.row])
        )
        diagram, end = drafter.diagram(folding, room, path), None
        if path:
            end = next(
                w for n, w in zip(diagram.nodes[::-1], diagram.ways[::-1], strict=True) if n in path
            )
        if len(diagram) >= MOST_SHOWN:
            summary = msg("{summary} · the first {n:,} nodes", summary=summary, n=MOST_SHOWN)
        return TreeShown(subject, member, diagram, summary, path, end)


def _summary(sheet: Sheet) -> Message:
    final, grown = sheet.working.final, sheet.working.grown
    leaves, depth = int(final.tree.is_leaf.sum()), int(final.depths.max())
    summary = msg("{n:# leaf|# leaves}, depth {depth}", n=leaves, depth=depth)
    if not sheet.is_pruned or (sheet.working.pruning and sheet.working.pruning.method == "pre"):
        return summary
    return msg("{summary}, pruned from {n:,}", summary=summary, n=int(grown.tree.is_leaf.sum()))


class Inspector:
    def __init__(self) -> None:
        self._last: tuple[object, Choice] | None = None

    def inspect(
        self, shown: TreeShown, picked: int | None, column: int | None
    ) -> Iterator[Spotlight | Report | None]:
        """What the plot is to stress, then ever fuller reports.

        With no node picked, they are of the selected row, or else of the root.
        """
        subject, sheet, node = shown.subject, shown.diagram.sheet, picked or 0
        base = shown.member.spotlight if shown.member else None
        if picked is None and subject.row is not None:
            yield row_report(sheet, subject)
            yield base
            return
        case = sheet.model.learned, sheet.in_grown(node)
        is_known = self._last is not None and self._last[0] == case
        if subject.data.X.size > _MANY_CELLS and not is_known:
            heading = node_heading(sheet, node)
            yield replace(heading, remarks=(*heading.remarks, msg("Working it out…")))
            for _ in range(0 if subject.frame.finished else _PAUSES):
                time.sleep(_PAUSE_SECONDS)  # The next step may come first, and it needs the cores.
                checkpoint()
        yield node_spotlight(sheet, node, subject, base or Spotlight()) if node else base
        if self._last is None or not is_known:
            self._last = case, sheet.working.choice(case[1])
        yield node_report(sheet, node, self._last[1], column)
