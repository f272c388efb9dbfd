"""ID3, C4.5 and CART against the textbooks, Weka, scikit-learn and brute force."""

import itertools
import json

import numpy as np
import polars as pl
import pytest
from pytest import approx
from sklearn.datasets import make_classification, make_friedman1
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import mlstudio
from mlstudio import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from mlstudio.core.steps import Step, finish
from mlstudio.data.inputs import training_data
from mlstudio.data.splitting import hold_out
from mlstudio.models.scores import score_of
from tests.support import mixed_frame
from tests.trees import BOOK_ORDER, book_table, fitted_on, nested, outline_of

pytestmark = pytest.mark.filterwarnings("ignore::mlstudio.Notice")

PLAIN_RATIO = C45Classifier(preset="textbook", criterion="ratio")


@pytest.mark.parametrize(
    ("estimator", "table", "answer"),
    [
        (ID3Classifier(), "watermelon_2.0", "watermelon2.id3_tree"),
        (ID3Classifier(criterion="gini"), "watermelon_2.0", "watermelon2.gini_multiway_tree"),
        (PLAIN_RATIO, "watermelon_2.0", "watermelon2.gain_ratio_tree"),
        (
            C45Classifier(preset="textbook"),
            "watermelon_2.0",
            "watermelon2.gain_ratio_above_mean_gain_tree",
        ),
        (ID3Classifier(), "watermelon_3.0", "watermelon3.id3_tree"),
        (ID3Classifier(), "watermelon_2.0_alpha", "missing.id3_tree"),
        (ID3Classifier(), "lihang_5.1_loan", "loan.id3_tree"),
        (PLAIN_RATIO, "lihang_5.1_loan", "loan.gain_ratio_tree"),
        (CARTClassifier(), "lihang_5.1_loan", "loan.id3_tree"),
        (ID3Classifier(), "weather_nominal", "weather.id3_tree"),
    ],
)
def test_gives_the_books_tree(reference, answers, estimator, table, answer):
    fitted_on(estimator, book_table(reference, table))
    assert nested(outline_of(estimator)) == answers[answer]


@pytest.mark.parametrize(
    ("pruning", "answer"), [("none", "unpruned"), ("pre", "pre"), ("reduced-error", "post")]
)
def test_prunes_as_the_book_does(reference, answers, pruning, answer):
    train = book_table(reference, "watermelon_2.0_train")[BOOK_ORDER]
    check = book_table(reference, "watermelon_2.0_validation")
    estimator = fitted_on(ID3Classifier(pruning=pruning), train, validation=check)
    expected = answers[f"pruning.{answer}"]
    assert nested(outline_of(estimator)) == expected["tree"]
    assert 100 * estimator.score(check) == approx(expected["validation_percent"])


def test_tie_rules_change_the_pruned_trees_as_worked_out(reference, answers):
    train, check = (book_table(reference, f"watermelon_2.0_{p}") for p in ("train", "validation"))
    for case in answers["pruning.correct_of_7_by_tie_rule"]:
        classes = pl.Enum(sorted("是否", key=lambda label, case=case: label != case["class_ties"]))
        table = train if case["attribute_ties"] == "column order" else train[BOOK_ORDER]
        table = table.with_columns(pl.col("好瓜").cast(pl.String).cast(classes))
        for name, estimator in {
            "unpruned": ID3Classifier(),
            "pre": ID3Classifier(pruning="pre"),
            "post": ID3Classifier(pruning="reduced-error"),
            "post_pruning_on_equal": ID3Classifier(pruning="reduced-error", prune_ties=True),
        }.items():
            fitted_on(estimator, table, validation=check)
            assert 7 * estimator.score(check) == approx(case[name]), (case, name)


def test_c45_gives_j48s_trees(reference):
    results = json.loads((reference / "weka" / "results.json").read_text())["datasets"]
    assert len(results) == 8
    for name, (run, pruning) in itertools.product(
        results, [("j48", "auto"), ("j48_unpruned", "none")]
    ):
        table, expected = (
            mlstudio.read_table(reference / "weka" / f"{name}.arff"),
            results[name][run],
        )
        tree = C45Classifier(pruning=pruning).fit(table, table.columns[-1].name)
        found = (
            tree.get_n_leaves(),
            len(outline_of(tree)),
            round(tree.score(table) * expected["rows"]),
        )
        assert found == (expected["leaves"], expected["nodes"], expected["training_correct"]), name


def test_gain_picks_an_identifier_and_gain_ratio_does_not(reference):
    melons = book_table(reference, "watermelon_2.0")
    frame = melons.select(pl.Series("name", [f"melon {i}" for i in range(17)]), pl.all())
    assert outline_of(fitted_on(ID3Classifier(), frame)).node(0).feature.name == "name"
    assert outline_of(fitted_on(PLAIN_RATIO, frame)).node(0).feature.name == "纹理"


def test_the_error_estimate_cuts_a_split_that_does_not_lower_it():
    def leaves(pure_rows):
        frame = pl.DataFrame({"x": ["a"] * pure_rows + ["b"] * 3, "y": [0] * pure_rows + [1, 0, 0]})
        return fitted_on(ID3Classifier(pruning="estimate"), frame).get_n_leaves()

    # With 4 pure rows, a leaf errs at 2/9 and the split at (4/7)(1/6) + (3/7)(2/5), which is more.
    assert leaves(4) == 1
    clean = pl.DataFrame({"x": list("aaaabbb"), "y": [0, 0, 0, 0, 1, 1, 0]})
    assert fitted_on(ID3Classifier(pruning="estimate"), clean).get_n_leaves() == 2


def table_for(n_classes, gaps):
    if n_classes:
        X, y = make_classification(1500, 8, n_informative=5, n_classes=n_classes, random_state=1)
    else:
        X, y = make_friedman1(1500, 8, noise=1, random_state=1)
    X = X.astype(np.float32).astype(float)
    X[:, 1] = X[:, 1].round(1)
    X[np.random.default_rng(0).random(X.shape) < gaps] = np.nan
    return X, y


@pytest.mark.parametrize("gaps", [0, 0.15])
@pytest.mark.parametrize(
    ("n_classes", "criterion"),
    [(2, "gini"), (4, "gini"), (2, "entropy"), (4, "entropy"), (0, None)],
)
@pytest.mark.parametrize(
    "limit",
    [{"max_depth": 3}, {"min_samples_leaf": 40}, {"min_samples_leaf": 20, "ccp_alpha": 0.01}],
    ids=str,
)
def test_cart_agrees_with_scikit_learn(n_classes, criterion, gaps, limit):
    """Each split is as good as theirs. They break ties at random, and may differ below a tie."""
    X, y = table_for(n_classes, gaps)
    settings = limit | ({"criterion": criterion} if n_classes else {})
    pruning = {} if "ccp_alpha" in limit else {"pruning": "none"}
    ours = (CARTClassifier if n_classes else CARTRegressor)(**pruning, **settings).fit(X, y)
    peer = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
    theirs = peer(random_state=0, **settings).fit(X, y)
    tree, other, reached = ours.model_.learned, theirs.tree_, theirs.decision_path(X).toarray()
    pairs, tied = [(0, 0)], False
    for node, twin in pairs:
        np.testing.assert_allclose(tree.values[node], other.value[twin, 0])
        children, twins = (
            tree.children(node),
            [other.children_left[twin], other.children_right[twin]],
        )
        assert bool(children) == (twins[0] > 0)
        if children:
            left = (tree.weight * tree.impurity)[children].sum()
            assert left == approx((other.n_node_samples * other.impurity)[twins].sum())
            if (outline_of(ours).reach(children[0], X) == reached[:, twins[0]]).all():
                pairs += zip(children, twins, strict=True)
            else:
                tied = True
    assert len(pairs) > 4
    if not tied:
        assert (ours.get_n_leaves(), ours.get_depth()) == (
            theirs.get_n_leaves(),
            theirs.get_depth(),
        )
        np.testing.assert_allclose(
            ours.feature_importances_, theirs.feature_importances_, atol=1e-9
        )


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("seed", range(4))
def test_cart_finds_the_best_two_subsets(n_classes, seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(8, size=300)
    shares = rng.dirichlet(np.ones(n_classes), 8)
    y = np.array([rng.choice(n_classes, p=shares[code]) for code in codes])

    def gini(side):
        parts = np.bincount(y[side]), np.bincount(y[~side])
        return sum(part.sum() - np.square(part).sum() / part.sum() for part in parts)

    best = min(gini((subset >> codes) % 2 == 1) for subset in range(1, 128))
    frame = pl.DataFrame({"c": [f"c{code}" if code else None for code in codes], "y": y})
    tree = fitted_on(CARTClassifier(pruning="none", max_depth=1), frame).model_.learned
    assert (tree.weight * tree.impurity)[1:].sum() == approx(best)


@pytest.mark.parametrize(
    "estimator", [CARTClassifier(), CARTRegressor(), mlstudio.RandomForestClassifier(3)], ids=repr
)
def test_thousands_of_categories(estimator):
    codes = np.random.default_rng(0).integers(3000, size=60_000)
    frame = pl.DataFrame({"c": [f"c{code}" for code in codes], "y": codes * 7 % 5})
    assert fitted_on(estimator, frame).score(frame) > 0.999
    assert estimator.model_.is_sound()


@pytest.mark.parametrize(
    "estimator", [CARTClassifier(), ID3Classifier(), mlstudio.RandomForestClassifier(25)], ids=repr
)
def test_neighbouring_doubles_are_told_apart(estimator):
    steps = np.random.default_rng(0).permutation(3000)
    X = np.c_[1.7e9 + np.spacing(1.7e9) * steps, np.where(steps % 2, 0.0, -0.0)]
    X[0, 0] = 1.7e9 * (2 if steps[0] >= 1501 else 0.5)
    assert estimator.fit(X, steps >= 1501).score(X, steps >= 1501) == 1
    assert estimator.feature_importances_.tolist() == [1, 0]


def test_offset_values_get_one_split(reference):
    table = mlstudio.read_table(reference / "modelling" / "offset_tree.csv")
    tree = CARTClassifier().fit(table, "phase")
    assert (tree.score(table), tree.get_n_leaves()) == (1, 2)
    assert tree.model_.learned.thresholds[0] == 1700000029.5


@pytest.mark.parametrize("scale", [1e-140, 1, 1e140])
def test_the_targets_units_and_offset_do_not_change_the_tree(scale):
    X, y = table_for(0, 0)
    y = y.round(2)
    plain, moved = (CARTRegressor().fit(X, target) for target in (y, (y + 1e6) * scale))
    np.testing.assert_allclose(moved.predict(X) / scale - 1e6, plain.predict(X), atol=1e-6)


@pytest.mark.parametrize(
    "estimator", [CARTClassifier(), CARTRegressor(), C45Classifier()], ids=repr
)
def test_ties_go_to_the_earlier_column(estimator):
    x, y = table_for(3, 0)[0][:, 0], table_for(3, 0)[1]
    estimator.fit(np.c_[x, 3 * x, x + 1], y)
    assert estimator.feature_importances_.tolist() == [1, 0, 0]


def test_median_leaves():
    X, y = table_for(0, 0)
    tree = CARTRegressor(leaf_value="median", max_depth=3, pruning="none").fit(X, y)
    predicted = tree.predict(X)
    assert len(set(predicted)) == 8
    for value in set(predicted):
        assert value == np.median(y[predicted == value])


@pytest.mark.parametrize("pruning", ["auto", "pre", "reduced-error", "cost-complexity"])
@pytest.mark.parametrize("algorithm", [CARTClassifier, CARTRegressor])
def test_pruning_helps_on_noisy_rows(algorithm, pruning):
    rng = np.random.default_rng(0)
    X = rng.random((4000, 4))
    y = ((X[:, 0] > 0.5) ^ (rng.random(4000) < 0.2)).astype(int)
    full, pruned = (algorithm(pruning=p).fit(X[:2000], y[:2000]) for p in ("none", pruning))
    assert pruned.get_n_leaves() < full.get_n_leaves() / 2
    assert pruned.score(X[2000:], y[2000:]) > full.score(X[2000:], y[2000:]) + 0.05


@pytest.mark.parametrize("algorithm", [CARTClassifier, ID3Classifier])
def test_rules_are_exclusive_and_complete(algorithm):
    frame = mixed_frame().drop("price", "mass", "day")
    estimator = fitted_on(algorithm(pruning="none"), frame)
    X = training_data(frame, "kind", "classification").X
    rules = list(outline_of(estimator).rules())
    met = np.array(
        [np.prod([c.shares(X[:, c.column]) for c in r.conditions], axis=0) for r in rules]
    )
    np.testing.assert_allclose(met.sum(axis=0), 1)
    whole = met.max(axis=0) == 1
    answers = np.array([rule.answer for rule in rules])[met.argmax(axis=0)]
    assert (answers == estimator.predict(frame))[whole].all()
    assert whole.mean() > 0.8
    assert len(estimator.rules()) == estimator.get_n_leaves()


def test_rules_read_in_original_units():
    days = pl.Series([0, 2, 10, 12, 20, 22]).cast(pl.Date)
    assert fitted_on(
        CARTClassifier(), pl.DataFrame({"day": days, "y": list("aabbaa")})
    ).rules() == [
        "if day ≤ 1970-01-07 then y = a",
        "if 1970-01-07 < day ≤ 1970-01-17 then y = b",
        "if day > 1970-01-17 then y = a",
    ]
    gaps = pl.DataFrame({"x": [0.1, 0.2, None, 0.3], "y": list("abbb")})
    assert fitted_on(CARTClassifier(), gaps).rules() == [
        "if x ≤ 0.15 then y = a",
        "if x > 0.15 or missing then y = b",
    ]


def test_the_film_grows_then_prunes_and_its_figures_are_the_snapshots():
    data = training_data(*table_for(3, 0), "classification")
    steps = [s for s in CARTClassifier().training(data) if isinstance(s, Step) and s.snapshot]
    trees = [step.snapshot().learned for step in steps]
    leaves = [int(tree.is_leaf.sum()) for tree in trees]
    assert leaves[:5] == [1, 2, 3, 4, 5]
    assert leaves[-1] < max(leaves)
    assert np.shares_memory(trees[1].values, trees[4].values)
    assert [step.progress for step in steps] == sorted(step.progress for step in steps)
    for step, tree, n in zip(steps, trees, leaves, strict=True):
        error = np.mean(tree.predict(data.X) != data.y)
        assert dict(step.metrics) == approx({"training error": error, "leaves": n}, abs=1e-9)


@pytest.mark.parametrize(
    ("name", "target", "algorithm", "least"),
    [
        ("titanic", "Survived", CARTClassifier, 0.77),
        ("penguins", "species", CARTClassifier, 0.92),
        ("adult-train", None, CARTClassifier, 0.85),
        ("california-housing", "median_house_value", CARTRegressor, 0.7),
    ],
)
def test_cart_is_good_on_untouched_tables(reference, name, target, algorithm, least):
    table = mlstudio.read_table(reference / "real" / f"{name}.csv")
    data = training_data(table, target, algorithm.problem)
    learn, check = map(data.take, hold_out(data, 0.3, np.random.default_rng(0)))
    predicted = finish(algorithm().training(learn)).predict(check.X)
    assert score_of(data.problem, check.y, predicted) > least
