"""The drawing of a tree, and its rules, as data."""

import numpy as np
import polars as pl
import pytest

import mlstudio
from mlstudio import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from mlstudio.data.inputs import training_data
from mlstudio.workflow.explain.rule_book import RuleBook
from mlstudio.workflow.explain.tree_diagram import READABLE, Drafter, Folding, Lettering
from mlstudio.workflow.explain.tree_layout import GAP
from mlstudio.workflow.explain.tree_report import node_heading
from mlstudio.workflow.explain.tree_sheet import Sheet
from mlstudio.workflow.explain.tree_working import TreeWorking
from tests.support import mixed_frame

ROOM = 520, 440


def sheet_for(estimator, table, target, with_pruned=True):
    model = estimator.fit(table, target).model_
    working = TreeWorking.of(model, training_data(table, target, estimator.problem))
    return Sheet(working, model, with_pruned=with_pruned)


def unfolded(sheet):
    return Drafter(sheet, Lettering()).diagram(Folding(everything=True), ROOM)


@pytest.mark.parametrize("estimator", [ID3Classifier(), CARTRegressor(pruning="none")], ids=repr)
def test_nodes_keep_apart_and_parents_stand_over_their_children(estimator):
    target, other = ("price", "kind") if estimator.problem == "regression" else ("kind", "price")
    diagram = unfolded(sheet_for(estimator, mixed_frame(600).drop(other, "mass", "day"), target))
    assert len(diagram) > 50
    xs, reach = diagram.xs, diagram.spans / 2
    gaps = (xs - reach)[1:] - (xs + reach)[:-1]
    assert gaps[np.diff(diagram.depths) == 0].min() >= GAP - 1e-6
    for place, children in enumerate(diagram.children):
        if children:
            assert xs[place] == pytest.approx((xs[children[0]] + xs[children[-1]]) / 2, abs=1e-6)


def test_twenty_thousand_nodes_open_with_what_fits():
    frame = pl.DataFrame(np.random.default_rng(0).random((10_001, 3)), ["a", "b", "y"])
    drafter = Drafter(sheet_for(CARTRegressor(pruning="none"), frame, "y"), Lettering())
    assert len(drafter.sheet.outline) > 20_000
    small, large = (drafter.diagram(Folding(), room) for room in (ROOM, (1500, 900)))
    assert 5 <= len(small) < len(large) <= 70
    assert (np.array(small.size()) * READABLE <= np.array(ROOM) + 1e-6).all()
    leaves = (
        f.leaves_below or 1 for f, c in zip(small.faces, small.children, strict=True) if not c
    )
    assert sum(leaves) == 10_001


def test_the_nodes_that_do_not_fade_are_the_final_tree_even_after_raising(reference):
    table = mlstudio.read_table(reference / "weka" / "labor.arff")
    both, final = (unfolded(sheet_for(C45Classifier(), table, "class", w)) for w in (True, False))
    kept = sorted((face.title, face.detail) for face in both.faces if not face.faded)
    assert kept == sorted((face.title, face.detail) for face in final.faces)
    (place,) = (place for place, face in enumerate(both.faces) if face.bypassed)
    (remark,) = node_heading(both.sheet, both.nodes[place]).remarks
    assert str(remark).startswith("Replaced by its largest branch. Estimated errors:")


def test_thresholds_are_shortened_by_their_range_and_not_by_their_size():
    x = np.random.default_rng(0).random(400)
    cut = (x[x <= 0.5].max() + x[x > 0.5].min()) / 2
    for offset in (0, 1e9):
        sheet = sheet_for(CARTClassifier(), pl.DataFrame({"x": x + offset, "y": x > 0.5}), "y")
        assert unfolded(sheet).faces[1].branch == f"≤ {round(cut + offset, 4):.15g}"


def test_a_search_that_was_dropped_loses_no_rule():
    frame = pl.DataFrame(np.random.default_rng(0).random((700, 2)), ["a", "y"])
    book = RuleBook(sheet_for(CARTRegressor(pruning="none"), frame, "y", with_pruned=False))
    assert next(book.search("")).n_read < 700
    *_, found = book.search("")
    assert len({entry.rule.node for entry in found.entries}) == found.n_rules == 700
    *_, found = book.search("IF a<=")
    assert [entry.rule.conditions[0].low for entry in found.entries] == [-np.inf]
