"""The working of one node, or the path of one row, in sentences and lines of a table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mlstudio.core.messages import Message, listing, msg
from mlstudio.data.dataset import sample_rows
from mlstudio.data.schema import Feature
from mlstudio.kernels.arrays import Bools, Matrix
from mlstudio.kernels.tree_frontier import BY_GAIN
from mlstudio.models.tree_rules import value_text
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.explain.tree_choices import Candidate, Choice
from mlstudio.workflow.explain.tree_outline import Node, Outline
from mlstudio.workflow.explain.tree_sheet import Sheet
from mlstudio.workflow.explain.tree_wording import amount_text, answer_text, joined, rows_text
from mlstudio.workflow.explain.tree_working import Fate
from mlstudio.workflow.picture.planes import typical_row
from mlstudio.workflow.picture.scene import Spotlight

Cell = str | Message | float | None
_NAMED_CLASSES = 6
_NAMED_CATEGORIES = 8
_MOST_LINES = 200
_ROWS_FOR_A_TYPICAL_ONE = 2000
_IMPURITIES = {
    "entropy": (msg("Entropy"), msg("Entropy left")),
    "gini": (msg("Gini"), msg("Gini index")),
    "error": (msg("Error"), msg("Error left")),
    "squared_error": (msg("Variance"), msg("Variance left")),
}
"""What a node's impurity is called, and that of its branches together."""


@dataclass(frozen=True)
class Listing:
    titles: Sequence[Message]
    lines: Sequence[Sequence[Cell]]
    best: int | None = None
    """The line to stress."""
    merit: int | None = None
    """The column by which the lines compete."""
    rates: tuple[int, ...] = ()
    """The columns to give in per cent."""


@dataclass(frozen=True)
class Report:
    heading: Message
    summary: Message
    remarks: tuple[Message, ...] = ()
    listings: tuple[Listing, ...] = ()
    features: tuple[tuple[int, str], ...] = ()
    """The column and the name of each candidate, best first."""
    column: int | None = None
    """The feature whose branches and cuts are listed, in place of all candidates."""


def conditions_text(sheet: Sheet, number: int) -> Message:
    """What the rows of a node have in common."""
    outline, node = _home(sheet, number)
    parts = [sheet.rounded(c).text(_NAMED_CATEGORIES) for c in outline.region(node)]
    return joined(parts) if parts else msg("All rows")


def counts_text(node: Node, outline: Outline) -> Message:
    """The rows of a node by class; of many classes, the largest."""
    counts = np.array(node.counts)
    present = np.flatnonzero(counts)
    if not len(present):
        return msg("Predicts {x}", x=answer_text(node.answer, is_number=not node.counts))
    largest = np.sort(present[np.argsort(-counts[present], kind="stable")[:_NAMED_CLASSES]])
    classes = outline.target.classes
    parts = [msg("{name}: {n}", name=classes[k], n=amount_text(counts[k])) for k in largest]
    return joined(parts + [msg("…")] * (len(largest) < len(present)))


def node_heading(sheet: Sheet, number: int) -> Report:
    """What is known of a node without a look at its rows."""
    grown, shown = sheet.working.grown, sheet.node(number)
    node = grown.node(sheet.in_grown(number))
    heading = msg(
        "{rows} · {measure} {x}",
        rows=rows_text(node.rows),
        measure=_IMPURITIES[grown.tree.criterion][0],
        x=figure_text(_plain(sheet, node.impurity)),
    )
    remarks = _pruning_remarks(sheet, number)
    if abs(shown.rows - node.rows) > 1e-4:
        template = "These figures are from before a branch was raised. Now {rows} get here."
        remarks.append(msg(template, rows=rows_text(shown.rows)))
    if not number:
        remarks += _weight_remarks(sheet)
    return Report(heading, counts_text(node, grown), tuple(remarks))


def node_report(sheet: Sheet, number: int, choice: Choice, column: int | None = None) -> Report:
    """With the best split of each feature, or else all about one ``column``."""
    report, node = node_heading(sheet, number), sheet.in_grown(number)
    ranked = sorted(choice.candidates, key=lambda c: (c is not choice.winner, -_merit(sheet, c)))
    chosen = next((c for c in ranked if c.column == column), None)
    listings = [_candidates(sheet, ranked, choice)] if ranked else []
    if chosen is not None:
        listings = [_branches(sheet, chosen), *_cuts(sheet, node, chosen)]
    return replace(
        report,
        remarks=(*report.remarks, *_choice_remarks(sheet, node, choice)),
        listings=tuple(listings),
        features=tuple((c.column, c.feature.name) for c in ranked),
        column=chosen.column if chosen else None,
    )


def decimals_for(size: float, decimals: int = 3) -> str:
    """The format of numbers up to this size: three decimals as in the books, if that shows them."""
    if size >= 1e9 or 0 < size < 1e-5:
        return ".3g"
    if size >= 100:
        return ",.0f" if size >= 1e4 else ",.1f"
    return f"z.{max(decimals, 1 - math.floor(math.log10(size))) if size else decimals}f"


def figure_text(value: float) -> str:
    return format(value, decimals_for(abs(value)))


def _home(sheet: Sheet, number: int) -> tuple[Outline, int]:
    """The final tree if it has this node, and else the grown one."""
    final = sheet.in_final(number)
    return (sheet.working.grown, number) if final is None else (sheet.working.final, final)


def _weight_remarks(sheet: Sheet) -> list[Message]:
    """Why the root's rows are not simply those of the table."""
    weights, held_out = sheet.working.weights, sheet.working.final.tree.held_out
    if held_out is not None:
        return [msg("{n:# more row is|# more rows are} set aside to prune with.", n=len(held_out))]
    if (weights % 1).any():
        return [msg("Rows count by their weights, which are 1 on average.")]
    return [msg("A row counts as often as it was drawn.")] if weights.max() > 1 else []


def _pruning_remarks(sheet: Sheet, number: int) -> list[Message]:
    fate, pruning = sheet.fate(number), sheet.working.pruning
    verdict = sheet.working.verdict(sheet.in_grown(number))
    if fate == Fate.REMOVED and (verdict is None or not sheet.children(number)):
        return [msg("Pruned away with the branch that it is on.")]
    if verdict is None or pruning is None:
        return []
    outcome = {
        Fate.KEPT: msg("Kept."),
        Fate.MADE_LEAF: msg("Not split.") if pruning.method == "pre" else msg("Pruned."),
        Fate.REPLACED: msg("Replaced by its largest branch."),
        Fate.REMOVED: msg("Pruned away with the branch that it is on."),
    }[fate]
    if fate == Fate.KEPT and not sheet.model.finished:
        outcome = msg("Kept so far.")
    remark = msg("{outcome} {figures}", outcome=outcome, figures=verdict.text())
    if pruning.method == "pessimistic" and verdict.cut and verdict.as_leaf > verdict.as_subtree:
        remark = msg("{remark} Within 0.1, the smaller tree wins.", remark=remark)
    return [remark]


def _choice_remarks(sheet: Sheet, node: int, choice: Choice) -> list[Message]:
    working, winner = sheet.working, choice.winner
    still_growing = not sheet.model.finished and working.pruning is None
    if winner is None and choice.candidates and still_growing:
        return [msg("Not split so far. These are the splits that it can choose from.")]
    remarks = [choice.why]
    if winner is not None and winner.threshold is not None:
        cut = float(working.grown.tree.thresholds[node])
        if cut != winner.threshold and working.drawn_features:
            text = value_text(winner.feature, sheet.rounded.threshold(winner.column, cut))
            remarks.append(msg("It tried only some thresholds, and cut at {x}.", x=text))
    if choice.least_gain is not None and winner is not None:
        best = _merit(sheet, winner)
        barred = [c.feature.name for c in choice.candidates if _merit(sheet, c) > best + 1e-9]
        if barred:
            remarks.append(msg("Too little gain to compete: {names}.", names=listing(barred)))
    if any(candidate.penalty for candidate in choice.candidates):
        remarks.append(msg("The charge for trying many cuts comes off the gain."))
    return remarks


def _merit(sheet: Sheet, candidate: Candidate) -> float:
    by_gain = sheet.working.growth.selection == BY_GAIN
    return float(f"{(candidate.gain if by_gain else candidate.gain_ratio or 0.0):.10g}")


def _plain(sheet: Sheet, figure: float) -> float:
    """An impurity or gain, without the rounding error that stands in for zero."""
    return figure if figure > 1e-12 * sheet.outline.tree.impurity[0] else 0.0


def _split_text(sheet: Sheet, candidate: Candidate) -> Message | str:
    """The feature, with its threshold or its first subset."""
    condition = candidate.stump.node(1).condition if len(candidate.stump) > 1 else None
    if condition is None or (candidate.threshold is None and sheet.working.growth.multiway):
        return candidate.feature.name
    return sheet.rounded(condition).text(_NAMED_CATEGORIES)


def _candidates(sheet: Sheet, ranked: list[Candidate], choice: Choice) -> Listing:
    columns: list[tuple[Message, list[Cell]]] = [
        (msg("Split"), [_split_text(sheet, c) for c in ranked]),
        (msg("Gain"), [_plain(sheet, c.gain) for c in ranked]),
    ]
    if any(c.penalty for c in ranked):
        columns.append((msg("Charge"), [c.penalty or None for c in ranked]))
    if ranked[0].gain_ratio is None:
        left = _IMPURITIES[sheet.outline.tree.criterion][1]
        columns.append((left, [_plain(sheet, c.remaining) for c in ranked]))
    else:
        columns.append((msg("Split info"), [c.split_information for c in ranked]))
        columns.append((msg("Ratio"), [c.gain_ratio for c in ranked]))
    titles, cells = zip(*columns, strict=True)
    merit = 1 if sheet.working.growth.selection == BY_GAIN else len(titles) - 1
    return Listing(titles, list(zip(*cells, strict=True)), 0 if choice.winner else None, merit)


def _branches(sheet: Sheet, candidate: Candidate) -> Listing:
    stump, lines = candidate.stump, list[Sequence[Cell]]()
    classes = stump.target.classes if len(stump.target.classes) <= 3 else ()
    for node in map(stump.node, stump.tree.children(0)[:_MOST_LINES]):
        assert node.condition is not None
        branch = sheet.rounded(node.condition).branch_text(_NAMED_CATEGORIES)
        counts = map(amount_text, node.counts if classes else (node.rows,))
        means = () if node.counts else (answer_text(node.answer, is_number=True),)
        lines.append((branch, *counts, *means, _plain(sheet, node.impurity)))
    titles = [msg("{name}", name=name) for name in classes] or [msg("Rows")]
    titles += [] if stump.target.classes else [msg("Mean")]
    return Listing((msg("Branch"), *titles, _IMPURITIES[stump.tree.criterion][0]), lines)


def _cuts(sheet: Sheet, node: int, candidate: Candidate) -> list[Listing]:
    """Each threshold; in a binary tree, also each category against the rest."""
    feature, column = candidate.feature, candidate.column
    if feature.is_categorical and sheet.working.growth.multiway:
        return []
    lines, cuts = [], sheet.working.alternatives(node, column)
    for cut in cuts:
        if cut.threshold is None:
            text = msg("= {value}", value=cut.category)
        else:
            text = msg(
                "≤ {x}", x=value_text(feature, sheet.rounded.threshold(column, cut.threshold))
            )
        lines.append((text, _plain(sheet, cut.gain), _plain(sheet, cut.remaining)))
    titles = msg("Cut"), msg("Gain"), _IMPURITIES[sheet.outline.tree.criterion][1]
    best = next((i for i, cut in enumerate(cuts) if math.isclose(cut.gain, candidate.gain)), None)
    return [Listing(titles, lines, best, 1)] if lines else []


def row_report(sheet: Sheet, subject: Subject) -> Report:
    """The tests that the selected row meets, and the answer that they lead to."""
    assert subject.row is not None
    model, final, data = sheet.model, sheet.working.final, subject.stage.data
    raw = data.X[[subject.row]]
    row, classes = model.encoding.apply(raw)[0], data.target.classes
    visits = final.path(row)
    shared = any(share < 1 for _, share in visits)
    lines: list[Sequence[Cell]] = []
    for number, share in visits[1 : 1 + _MOST_LINES]:
        node = final.node(number)
        assert node.condition is not None
        test = sheet.rounded(node.condition).text(_NAMED_CATEGORIES)
        if not node.children:
            answer = answer_text(node.answer, is_number=not classes)
            test = msg("{test} → {answer}", test=test, answer=answer)
        value = _value(node.condition.feature, row[node.condition.column])
        lines.append((test, value, share if shared else amount_text(node.rows)))
    truth, predicted = (
        answer_text(classes[y] if classes else float(y), is_number=not classes)
        for y in (data.y[subject.row], model.predict(raw)[0])
    )
    summary = msg("The table says {truth}.", truth=truth)
    if classes:
        share = float(model.probabilities(raw).max())
        summary = msg("With a probability of {p:.1%}. {truth}", p=share, truth=summary)
    remarks = [msg("A value is missing, so the row is shared among the branches.")] * shared
    titles = msg("Test"), msg("Its value"), msg("Share") if shared else msg("Rows")
    return Report(
        msg("Row {n:,} → {answer}", n=subject.row_number(subject.row), answer=predicted),
        summary,
        tuple(remarks),
        (Listing(titles, lines, rates=(2,) if shared else ()),) if lines else (),
    )


def _value(feature: Feature, value: float) -> Message | str:
    if np.isnan(value):
        return msg("missing")
    if feature.is_categorical:
        return feature.levels[int(value)]
    return value_text(feature, float(f"{value:.10g}"))


def node_spotlight(sheet: Sheet, number: int, subject: Subject, base: Spotlight) -> Spotlight:
    """A node's rows and region, on a slice that passes through them."""
    outline, node = _home(sheet, number)
    encoding = sheet.model.encoding

    def region(X: Matrix) -> Bools:
        return outline.reach(node, encoding.apply(X)) > 0

    shares = outline.reach(node, sheet.working.data.X) * (sheet.working.weights > 0)
    rows, through = np.flatnonzero(shares), None
    row = None if subject.row is None else subject.stage.data.X[[subject.row]]
    if node and len(rows) and not (row is not None and region(row)[0]):
        surest = np.flatnonzero(shares == shares.max())
        some = surest[sample_rows(len(surest), _ROWS_FOR_A_TYPICAL_ONE)]
        through = typical_row(subject.data.take(some))
    return replace(base, rows=rows, region=region, through=through)
