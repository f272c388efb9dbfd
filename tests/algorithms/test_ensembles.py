"""Bagging, forests and boosting, and the working that they show."""

import numpy as np
import polars as pl
import pytest
from pytest import approx
from sklearn import ensemble as theirs
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeRegressor

import mlstudio
from mlstudio import (
    AdaBoostClassifier,
    BaggingClassifier,
    BaggingRegressor,
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    SchapireBoostClassifier,
)
from mlstudio.core.steps import finish
from mlstudio.data.inputs import training_data
from mlstudio.data.splitting import hold_out
from mlstudio.models.scores import score_of
from mlstudio.workflow.explain.ensemble_working import EnsembleWorking
from tests.support import mixed_frame, onnx_outputs
from tests.trees import book_table

pytestmark = pytest.mark.filterwarnings("ignore::mlstudio.Notice")

HARD = mixed_frame(600).drop("price", "mass", "day")
PRICES = mixed_frame(600).drop("kind")


def working_on(estimator, frame):
    data = training_data(frame, frame.columns[-1], estimator.problem)
    return EnsembleWorking(estimator.fit(frame, frame.columns[-1]).model_, data)


@pytest.mark.parametrize("criterion", ["gini", "error"])
def test_adaboost_has_the_books_rounds(reference, answers, criterion):
    estimator = AdaBoostClassifier(n_estimators=3, criterion=criterion)
    working = working_on(estimator, book_table(reference, "lihang_8.1_adaboost"))
    steps = list(estimator.training(working.data))
    for t, expected in enumerate(answers["adaboost.rounds"]):
        stump, round_ = working.inside(t).final, working.rounds()[t]
        assert expected == approx(
            {
                "threshold": stump.node(1).condition.high,
                "label_below": stump.node(1).answer,
                "error": round_.error,
                "alpha": round_.vote,
                "training_errors": 10 * steps[t].metrics["training error"],
            }
        )
        weights = answers["adaboost.weights_after_round"][t]
        assert working.row_weights(t + 1) == approx(weights)
        assert steps[t].snapshot().row_weights(working.data.X, working.data.y) / 10 == approx(
            weights
        )


def test_adaboost_agrees_with_scikit_learn_on_many_classes():
    frame = mixed_frame(600).drop_nulls()
    X, y = frame["length", "prediction"].to_numpy().astype(np.float32), frame["kind"].to_numpy()
    ours = AdaBoostClassifier(n_estimators=12, max_depth=1).fit(X, y)
    peer = theirs.AdaBoostClassifier(n_estimators=12).fit(X, y)
    assert ours.estimator_weights_ == approx(peer.estimator_weights_)
    assert (ours.predict(X) == peer.predict(X)).all()


def test_adaboost_ends_at_no_error_and_at_chance():
    X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    perfect = AdaBoostClassifier().fit(X, [0, 0, 1, 1])
    assert (len(perfect.estimators_), perfect.score(X, [0, 0, 1, 1])) == (1, 1)
    with pytest.warns(mlstudio.Notice, match="round 1, whose learner was no better than chance"):
        useless = AdaBoostClassifier().fit(X, [0, 1, 1, 0])
    assert useless.predict_proba(X) == approx(0.5)


def test_adaboost_resamples_for_a_base_that_takes_no_weights():
    with pytest.warns(mlstudio.Notice, match="drawn by weight"):
        working = working_on(AdaBoostClassifier("linear-svm", n_estimators=4), HARD)
    assert working.counts(1).sum() == len(HARD)
    assert (working.counts(1) % 1 == 0).all()


@pytest.mark.parametrize(
    ("estimator", "frame"),
    [
        (RandomForestClassifier(3), HARD),
        (RandomForestClassifier(3, criterion="entropy", splitter="random"), HARD),
        (RandomForestRegressor(3, min_samples_leaf=8), PRICES),
        (BaggingRegressor(CARTRegressor(), 3), PRICES),
        (BaggingClassifier(CARTClassifier(pruning="reduced-error"), 3), HARD),
        (AdaBoostClassifier(n_estimators=3), HARD),
        (AdaBoostClassifier(n_estimators=3, sampling="resample"), HARD),
        (SchapireBoostClassifier(), HARD),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_members_nodes_hold_the_rows_of_its_sample(estimator, frame):
    member = working_on(estimator, frame).inside(1)
    assert len(member.grown) > 1
    for number in range(len(member.grown)):
        rows, weights = member.rows(number)
        node, y = member.grown.node(number), member.data.y[rows]
        assert weights.sum() == approx(node.rows)
        assert node.rows >= getattr(estimator, "min_samples_leaf", 0)
        if node.counts:
            assert np.bincount(y, weights, 3) == approx(node.counts, abs=1e-4)
        else:
            assert np.average(y, weights=weights) == approx(node.answer)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_forests_splits_are_the_best_where_values_are_few(criterion, n_classes):
    frame = HARD.with_columns(pl.col("length", "prediction").round(0))
    frame = frame if n_classes == 3 else frame.with_columns(pl.col("kind") == "oak")
    member = working_on(
        RandomForestClassifier(1, max_features=None, criterion=criterion), frame
    ).inside(0)
    inner = [n for n in map(member.grown.node, range(len(member.grown))) if n.children]
    assert len(inner) > 5
    for node in inner:
        children = map(member.grown.node, node.children)
        remaining = sum(child.rows * child.impurity for child in children) / node.rows
        assert remaining == approx(
            min(c.remaining for c in member.choice(node.number).candidates), abs=1e-9
        )


@pytest.mark.parametrize(
    ("algorithm", "frame"), [(RandomForestClassifier, HARD), (BaggingRegressor, PRICES)]
)
def test_out_of_bag_score_uses_only_members_that_did_not_see_a_row(algorithm, frame):
    estimator = algorithm(n_estimators=5)
    working = working_on(estimator, frame)
    data = working.data
    unseen = np.array([working.counts(i) == 0 for i in range(5)])
    outputs = np.array([member.outputs(data.X) for member in estimator.estimators_])
    judged = unseen.any(axis=0)
    means = (outputs * unseen[:, :, None]).sum(axis=0)[judged] / unseen.sum(axis=0)[judged, None]
    predicted = means.argmax(axis=1) if data.n_classes else means[:, 0]
    assert estimator.oob_score_ == approx(score_of(data.problem, data.y[judged], predicted))


def test_schapires_subsets():
    working = working_on(
        SchapireBoostClassifier(CARTClassifier(max_depth=2), subset_size=0.5), HARD
    )
    first, second = (working.member(i).predict(working.data.X) for i in (0, 1))
    subsets = [working.counts(i) > 0 for i in range(3)]
    assert subsets[0].sum() == 300
    assert (first == working.data.y)[subsets[1]].mean() == 0.5
    assert (first != second)[subsets[2]].all()
    assert subsets[2].sum() == min(300, (first != second).sum())


def test_schapires_triplets_nest_and_improve_on_a_weak_learner():
    X = np.random.default_rng(0).normal(size=(3000, 3))
    frame = pl.DataFrame(X).with_columns(y=X.sum(axis=1) > 0)
    stump = CARTClassifier(max_depth=1)
    boosted = SchapireBoostClassifier(stump, depth=3)
    working = working_on(boosted, frame)
    assert (working.inside(2).counts(0) <= working.counts(2)).all()
    assert boosted.score(frame) > stump.fit(frame, "y").score(frame) + 0.08


def test_schapire_says_when_a_subset_cannot_be_formed():
    X = np.r_[0:20, 100:120][:, None]
    with pytest.warns(mlstudio.Notice, match="stands alone: it makes no error"):
        assert len(SchapireBoostClassifier().fit(X, X[:, 0] > 50).estimators_) == 1


@pytest.mark.parametrize(
    "base",
    [C45Classifier(confidence=0.1), mlstudio.SVC(C=3.0), AdaBoostClassifier(n_estimators=2)],
    ids=repr,
)
def test_any_base_survives_saving_and_export(base, tmp_path):
    bagged = BaggingClassifier(base, 3).fit(HARD, "kind")
    assert bagged.score(HARD) > 0.85
    mlstudio.save(bagged, tmp_path / "m.mls")
    loaded = mlstudio.load(tmp_path / "m.mls")
    assert repr(loaded) == repr(bagged)
    assert loaded.model_.learned.holds_training_rows == isinstance(base, mlstudio.SVC)
    np.testing.assert_array_equal(loaded.predict_proba(HARD), bagged.predict_proba(HARD))
    assert onnx_outputs(loaded, HARD, tmp_path)[1] == approx(bagged.predict_proba(HARD), abs=1e-9)


def test_a_bases_settings_can_be_searched_and_are_checked():
    X, y = HARD["length", "prediction"].to_numpy(), HARD["kind"].to_numpy()
    search = GridSearchCV(BaggingClassifier(CARTClassifier(), 3), {"estimator__max_depth": [1, 3]})
    assert search.fit(X, y).best_estimator_.estimator.max_depth == 3
    with pytest.raises(mlstudio.InputError, match="same kind of target"):
        BaggingClassifier(CARTRegressor()).fit(X, y)
    with pytest.raises(mlstudio.InputError, match="max_depth must be"):
        BaggingClassifier(CARTClassifier(max_depth=0)).fit(X, y)


@pytest.mark.parametrize(
    ("name", "target", "algorithm"),
    [
        ("letter-recognition", None, RandomForestClassifier),
        ("winequality-white", "quality", RandomForestRegressor),
        ("adult-test", None, RandomForestClassifier),
        ("adult-test", None, AdaBoostClassifier),
    ],
)
def test_as_accurate_as_scikit_learn(reference, name, target, algorithm):
    table = mlstudio.read_table(reference / "real" / f"{name}.csv")
    data = training_data(table, target, algorithm.problem)
    learn, check = map(data.take, hold_out(data, 0.5, np.random.default_rng(0)))
    ours = finish(algorithm(n_estimators=40).training(learn)).predict(check.X)
    peer = getattr(theirs, algorithm.__name__)(n_estimators=40, random_state=0)
    expected = peer.fit(np.nan_to_num(learn.X), learn.y).score(np.nan_to_num(check.X), check.y)
    assert score_of(data.problem, check.y, ours) > expected - 0.01


def noisy_rows(n_classes=2):
    rng = np.random.default_rng(3)
    X = rng.normal(size=(300, 4)).astype(np.float32).astype(float)
    return X, np.digitize(X[:, 0] + X[:, 1] + rng.normal(size=300), [0, 1][: n_classes - 1])


@pytest.mark.parametrize(
    "algorithm", [CARTClassifier, RandomForestClassifier, BaggingClassifier, AdaBoostClassifier]
)
def test_a_column_that_tells_rows_apart_is_named(algorithm):
    X, y = noisy_rows()
    frame = {"x": X[:, 0], "town": [f"town {i % 70}" for i in range(300)]}
    assert not algorithm().fit(frame, y).notices_
    frame["ticket"] = [f"ticket {i % 250}" if i % 9 else None for i in range(300)]
    [notice] = [str(n) for n in algorithm().fit(frame, y).notices_ if "by heart" in str(n)]
    assert "ticket" in notice
    assert "town" not in notice


@pytest.mark.parametrize("algorithm", [RandomForestClassifier, BaggingRegressor])
def test_the_out_of_bag_score_can_be_left_out(algorithm):
    X, y = noisy_rows()
    judged, plain = (algorithm(n_estimators=9, oob_score=on).fit(X, y) for on in (True, False))
    assert 0 < judged.oob_score_ < 1
    assert np.isnan(plain.oob_score_)
    np.testing.assert_array_equal(judged.predict(X), plain.predict(X))


def test_small_nodes_are_not_split():
    X, y = noisy_rows()
    for tree in RandomForestClassifier(5, min_samples_split=20).fit(X, y).estimators_:
        assert 20 <= tree.weight[~tree.is_leaf].min() < 40
    for least in 7, 20, 300, 301:
        ours = CARTRegressor(pruning="none", min_samples_split=least).fit(X[:, 1:], X[:, 0])
        peer = DecisionTreeRegressor(min_samples_split=least).fit(X[:, 1:], X[:, 0])
        assert ours.predict(X[:, 1:]) == approx(peer.predict(X[:, 1:]))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_adaboost_shows_its_sum_and_its_stages(n_classes):
    X, y = noisy_rows(n_classes)
    ours = AdaBoostClassifier(n_estimators=8, max_depth=1).fit(X, y + 5)
    peer = theirs.AdaBoostClassifier(n_estimators=8).fit(X, y + 5)
    np.testing.assert_array_equal(list(ours.staged_predict(X)), list(peer.staged_predict(X)))
    said = np.array([member.predict(X) for member in ours.estimators_])
    votes = np.array([ours.estimator_weights_ @ (said == c) for c in range(ours.n_classes_)]).T
    assert ours.decision_function(X) == approx(votes @ [-1, 1] if n_classes == 2 else votes)
    assert np.exp(ours.predict_log_proba(X)) == approx(ours.predict_proba(X))
