"""The textbooks' worked values, through the code that explains a tree."""

import numpy as np
import polars as pl
import pytest
from pytest import approx

import mlstudio
from mlstudio import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from mlstudio.data.inputs import training_data
from mlstudio.workflow.explain.tree_sizes import error_by_size
from mlstudio.workflow.explain.tree_working import Fate, TreeWorking
from tests.support import mixed_frame
from tests.trees import BOOK_ORDER, book_table, node_at, working_on

MELONS, LOANS, WEATHER = "watermelon_2.0", "lihang_5.1_loan", "weather_nominal"
KINDS = mixed_frame(600).drop("price")
PRICES = mixed_frame(600).drop("kind")


def figures(working, figure, way="root"):
    choice = working.choice(node_at(working.grown, way))
    return {c.feature.name: getattr(c, figure) for c in choice.candidates}


@pytest.mark.parametrize(
    ("table", "answer", "figure", "way"),
    [
        (MELONS, "watermelon2.gain", "gain", "root"),
        (MELONS, "watermelon2.gain_in_clear_texture", "gain", "纹理=清晰"),
        (MELONS, "watermelon2.gain_ratio", "gain_ratio", "root"),
        (MELONS, "watermelon2.gini_multiway", "remaining", "root"),
        ("watermelon_2.0_train", "pruning.root_gain", "gain", "root"),
        ("watermelon_2.0_alpha", "missing.gain", "gain", "root"),
        (LOANS, "loan.gain", "gain", "root"),
        (LOANS, "loan.gain_ratio", "gain_ratio", "root"),
        (LOANS, "loan.gain_without_house", "gain", "有自己的房子=否"),
        (WEATHER, "weather.gain", "gain", "root"),
        (WEATHER, "weather.gain_ratio", "gain_ratio", "root"),
        (WEATHER, "weather.gini_multiway", "remaining", "root"),
    ],
)
def test_each_features_figures(reference, answers, table, answer, figure, way):
    estimator = ID3Classifier(criterion="gini" if "gini" in answer else "entropy")
    working = working_on(estimator, book_table(reference, table))
    assert figures(working, figure, way) == approx(answers[answer], abs=1e-9)


@pytest.mark.parametrize(
    ("table", "name"), [(MELONS, "watermelon2"), (LOANS, "loan"), (WEATHER, "weather")]
)
def test_the_roots_entropy(reference, answers, table, name):
    working = working_on(ID3Classifier(), book_table(reference, table))
    assert working.grown.node(0).impurity == approx(answers[f"{name}.entropy"])


@pytest.mark.parametrize(("table", "name"), [(MELONS, "watermelon2"), (LOANS, "loan")])
def test_gini_of_each_category_against_the_rest(reference, answers, table, name):
    working = working_on(CARTClassifier(), book_table(reference, table))
    found = {
        f"{feature.name}={way.category}": way.remaining
        for j, feature in enumerate(working.data.features)
        for way in working.alternatives(0, j)
    }
    assert found == approx(answers[f"{name}.gini_one_vs_rest"])
    assert working.choice(0).winner.remaining == approx(min(found.values()))


def test_thresholds_of_numeric_features(reference, answers):
    working = working_on(ID3Classifier(), book_table(reference, "watermelon_3.0"))
    for name, expected in answers["watermelon3.continuous_split"].items():
        found = {figure: figures(working, figure)[name] for figure in expected}
        assert found == approx(expected)


def test_squared_error_of_each_cut(reference, answers):
    working = working_on(CARTRegressor(), book_table(reference, "lihang_8.2_boosting_tree"))
    cuts = working.alternatives(0, 0)
    assert [cut.threshold for cut in cuts] == [x + 0.5 for x in range(1, 10)]
    assert [10 * cut.remaining for cut in cuts] == approx(answers["regression_tree.root_sse"])
    assert working.choice(0).winner.threshold == 6.5


def test_says_why_the_winner_won(reference):
    melons = book_table(reference, MELONS)
    working = working_on(ID3Classifier(), melons)
    assert str(working.choice(node_at(working.grown, "纹理=清晰")).why) == (
        "'根蒂' gains the most, 0.4581 bits. "
        "It ties with '脐部', '触感', and is the earlier column."
    )
    assert str(working.choice(node_at(working.grown, "纹理=模糊")).why) == "The rows here agree."
    empty = node_at(working.grown, "纹理=清晰 & 根蒂=稍蜷 & 色泽=浅白")
    assert "No training row" in str(working.choice(empty).why)
    choice = working_on(C45Classifier(preset="textbook"), melons).choice(0)
    assert choice.least_gain == approx(np.mean([c.gain for c in choice.candidates]))
    assert "highest gain ratio, 0.2631" in str(choice.why)


@pytest.mark.parametrize(
    ("pruning", "steps"),
    [
        ("pre", [("root", 3, 5), ("脐部=凹陷", 2, 1), ("脐部=稍凹", 1, 1)]),
        (
            "reduced-error",
            [
                ("root", 3, 5),
                ("脐部=凹陷", 2, 1),
                ("脐部=稍凹", 1, 1),
                ("脐部=稍凹 & 根蒂=稍蜷", 1, 1),
                ("脐部=稍凹 & 根蒂=稍蜷 & 色泽=乌黑", 1, 0),
            ],
        ),
    ],
)
def test_the_errors_that_pruning_compared(reference, pruning, steps):
    train, check = (book_table(reference, f"{MELONS}_{part}") for part in ("train", "validation"))
    working = working_on(ID3Classifier(pruning=pruning), train[BOOK_ORDER], validation=check)
    features = working.data.features
    rows = np.array([[f.levels.index(value) for value in check[f.name]] for f in features], float).T
    for way, right_as_leaf, right_as_split in steps:
        node = node_at(working.grown, way)
        verdict, here = working.verdict(node), working.grown.reach(node, rows).sum()
        assert (here - verdict.as_leaf, here - verdict.as_subtree) == (
            right_as_leaf,
            right_as_split,
        )
        cut = right_as_leaf > right_as_split - (pruning == "pre")
        assert working.fates()[node] == (Fate.MADE_LEAF if cut else Fate.KEPT)
    assert (working.fates() != Fate.REMOVED).sum() == len(working.final)
    assert str(working.verdict(0).text()) == (
        "Errors on the validation rows: 4 as a leaf, against 2 with its branches."
    )


@pytest.mark.parametrize(
    ("estimator", "frame"),
    [
        (CARTClassifier(), KINDS),
        (CARTClassifier(criterion="entropy", pruning="reduced-error"), KINDS.drop("mass", "day")),
        (CARTRegressor(leaf_value="median"), PRICES),
        (ID3Classifier(), KINDS.drop("mass", "day")),
        (C45Classifier(), KINDS.drop("mass", "day").with_columns(pl.col("length") // 5)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_working_of_every_node_gives_the_tree(estimator, frame):
    working = working_on(estimator, frame)
    assert len(working.grown) > 5
    for number in range(len(working.grown)):
        node, (rows, weights) = working.grown.node(number), working.rows(number)
        assert weights.sum() == approx(node.rows)
        if node.counts:
            assert np.bincount(working.data.y[rows], weights, 3) == approx(node.counts, abs=1e-4)
        winner = working.choice(number).winner
        assert (winner is None) == (not node.children)
        for branch, child in enumerate(map(working.grown.node, node.children), 1):
            assert winner.stump.node(branch).rows == approx(child.rows)


def test_a_raised_subtree_is_marked(reference):
    table = mlstudio.read_table(reference / "weka" / "labor.arff")
    model = C45Classifier().fit(table, "class").model_
    working = TreeWorking.of(model, training_data(table, "class", "classification"))
    (replaced,) = np.flatnonzero(working.fates() == Fate.REPLACED)
    assert working.grown.node(replaced).feature.name == "longterm-disability-assistance"
    verdict = working.verdict(replaced)
    assert verdict.as_raised < min(verdict.as_leaf, verdict.as_subtree + 0.1)


@pytest.mark.parametrize("estimator", [CARTClassifier(), C45Classifier()], ids=repr)
def test_a_rows_path_ends_in_its_prediction(estimator):
    working = working_on(estimator, KINDS.drop("mass", "day"))
    tree, X = working.final.tree, working.data.X
    assert np.isnan(X[:100]).any()
    for row, expected in zip(X[:100], tree.probabilities(X), strict=False):
        leaves = [(node, share) for node, share in working.final.path(row) if tree.is_leaf[node]]
        assert sum(share * tree.values[node] for node, share in leaves) == approx(
            expected, abs=1e-9
        )


def test_error_over_size_shows_overfitting():
    rng = np.random.default_rng(0)
    X = rng.random((3000, 3))
    frame = pl.DataFrame(X).with_columns(y=(X[:, 0] > 0.5) ^ (rng.random(3000) < 0.2))
    curve = error_by_size(CARTClassifier(), training_data(frame, "y", "classification"))
    leaves = [size.leaves for size in curve.sizes]
    assert leaves == sorted(set(leaves))
    assert leaves[:2] == [1, 2]
    assert curve.sizes[-1].training_error == 0
    assert curve.sizes[-1].held_out_error > curve.chosen.held_out_error + 0.05
