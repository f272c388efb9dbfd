"""k nearest neighbours, and the searches under it."""

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn import neighbors
from sklearn.model_selection import LeaveOneOut, cross_val_predict, cross_val_score

import mlstudio
from mlstudio import KNeighborsClassifier, KNeighborsRegressor
from mlstudio.models.finder import Finder
from mlstudio.models.kd_tree import build_tree
from mlstudio.workflow.explain.kd_cells import kd_cells, search_cells
from tests.support import SHAPES, onnx_outputs, shape_rows, tied_rows

SPANS = {"euclidean": "sqeuclidean", "manhattan": "cityblock"}


def test_the_textbooks_kd_tree_and_its_search(reference, answers):
    points = pl.read_csv(reference / "textbook" / "lihang_3.2_kdtree.csv").to_numpy().astype(float)
    root, expected = kd_cells(points), answers["kdtree.nearest"]
    assert [cell.point.tolist() for cell in root.preorder()] == answers["kdtree.preorder"]
    search = search_cells(root, np.array([3, 4.5]))
    assert points[search.rows[0]].tolist() == expected["point"]
    assert search.distances == [pytest.approx(expected["distance"])]
    assert len(search.visited) < len(points)
    model = KNeighborsRegressor(1, scale="none").fit(points, np.arange(6))
    distances, rows = model.kneighbors([[3, 4.5]])
    assert (rows.item(), distances.item()) == (search.rows[0], pytest.approx(expected["distance"]))


def test_the_tree_that_is_shown_finds_what_the_model_finds():
    X = tied_rows(300, 3, 5)
    root, finder = kd_cells(X), Finder(X)
    for query in tied_rows(20, 3, 7, seed=1):
        assert search_cells(root, query, 4).rows == finder.nearest(query[None], 4)[1][0].tolist()


@pytest.mark.parametrize("metric", SPANS)
@pytest.mark.parametrize("search", ["auto", "kd_tree", "brute"])
@pytest.mark.parametrize(
    "shape", [(1, 1, 0), (33, 2, 0), (500, 1, 1), (3000, 3, 4), (2500, 12, 2), (2100, 37, 0)]
)
def test_every_search_is_exact_and_gives_ties_to_the_earlier_row(shape, search, metric):
    X = tied_rows(*shape)
    queries = np.r_[X[:50], tied_rows(51, *shape[1:], seed=1) + 0.5]
    spans = cdist(queries, X, SPANS[metric])
    for k in {1, min(5, len(X)), min(70, len(X))}:
        found, rows = Finder(X, metric, search).nearest(queries, k)
        np.testing.assert_array_equal(rows, spans.argsort(axis=1, kind="stable")[:, :k])
        np.testing.assert_allclose(found, np.sort(spans, axis=1)[:, :k], rtol=1e-13)


@pytest.mark.parametrize("size", [1e-140, 1, 1e140])
def test_the_float_screen_loses_no_neighbour_that_only_doubles_can_see(size):
    rng = np.random.default_rng(0)
    X = (rng.integers(2, size=(600, 1)) * 1e9 + rng.normal(size=(600, 20))) * size
    queries = np.r_[X[:40] + 0.1 * size, np.full((1, 20), min(1e149, 1e40 * size))]
    expected = Finder(X, search="kd_tree").nearest(queries, 4)
    np.testing.assert_array_equal(Finder(X, search="brute").nearest(queries, 4), expected)


@pytest.mark.parametrize("name", SHAPES)
def test_the_same_neighbours_as_scikit_learn(reference, name):
    X = shape_rows(reference, name)
    distances, rows = KNeighborsRegressor(7, scale="none").fit(X, X[:, 0]).kneighbors()
    theirs = neighbors.NearestNeighbors(n_neighbors=8, algorithm="kd_tree").fit(X).kneighbors()
    np.testing.assert_array_equal(distances, theirs[0][:, :7])
    untied = (np.diff(theirs[0], axis=1, prepend=0) > 0).all(axis=1)
    assert untied.any()
    np.testing.assert_array_equal(rows[untied], theirs[1][untied, :7])


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_the_same_answers_as_scikit_learn(weights):
    X = tied_rows(500, 4, 0)
    new, y = np.r_[X[:20], tied_rows(200, 4, 0, seed=1)], np.digitize(X[:, 0] * X[:, 1], [-1, 0, 1])
    ours = KNeighborsClassifier(6, weights=weights, scale="none").fit(X, y)
    theirs = neighbors.KNeighborsClassifier(6, weights=weights).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(new), theirs.predict_proba(new))
    np.testing.assert_array_equal(ours.predict(new), theirs.predict(new))
    np.testing.assert_allclose(
        KNeighborsRegressor(6, weights=weights, scale="none").fit(X, X[:, 0]).predict(new),
        neighbors.KNeighborsRegressor(6, weights=weights).fit(X, X[:, 0]).predict(new),
    )


def test_linear_weights_fall_from_one_to_zero_unless_all_are_equally_far():
    model = KNeighborsRegressor(3, weights="linear", scale="none")
    learned = model.fit([[1], [2], [5], [20], [20], [20]], [10, 40, 99, 1, 2, 6]).model_.learned
    assert learned.ballot(np.array([[0.0], [19.0]])).weights.tolist() == [[1, 0.75, 0], [1, 1, 1]]
    assert model.predict([[0], [19]]) == pytest.approx([40 / 1.75, 3])


@pytest.mark.parametrize("weights", ["uniform", "distance", "linear"])
def test_the_errors_of_one_pass_are_those_of_leaving_each_row_out(weights):
    X = tied_rows(40, 2, 4)
    y = (X[:, 0] + np.random.default_rng(0).normal(size=40) > 1.5).astype(int)
    for algorithm in KNeighborsClassifier, KNeighborsRegressor:
        errors = algorithm(weights=weights, scale="none").fit(X, y).model_.learned.errors_by_k(6)
        for k in (1, 2, 6):
            said = cross_val_predict(
                algorithm(k, weights=weights, scale="none"), X, y, cv=LeaveOneOut()
            )
            assert errors[k - 1] == pytest.approx(np.mean((said - y) ** 2))


def test_cross_validation_picks_a_wide_neighbourhood_only_for_noisy_labels():
    X = tied_rows(600, 2, 0)
    noisy = (X[:, 0] > 0) ^ (np.random.default_rng(1).random(600) < 0.25)
    assert KNeighborsClassifier("auto").fit(X, noisy).n_neighbors_ > 8
    assert KNeighborsRegressor("auto").fit(X, np.sin(4 * X[:, 0])).n_neighbors_ < 5


@pytest.mark.parametrize("search", ["kd_tree", "brute"])
def test_a_large_offset_costs_no_digits(reference, search):
    frame = pl.read_csv(reference / "modelling" / "offset_distance.csv")
    model = KNeighborsClassifier(3, scale="none", algorithm=search)
    assert cross_val_score(model, frame[:, :1].to_numpy(), frame["burst"].to_numpy()).min() == 1


def test_the_search_is_chosen_by_the_data_and_not_by_its_width():
    flat = tied_rows(20_000, 2, 0) @ tied_rows(2, 30, 0)
    assert Finder(flat).settle() == "kd_tree"
    assert Finder(tied_rows(20_000, 30, 0)).settle() == "brute"


def test_duplicates_and_skewed_values_keep_the_tree_small():
    for X in np.zeros((50_000, 2)), np.eye(400), 1.5 ** np.arange(800.0)[:, None]:
        tree = build_tree(X)
        assert sorted(tree.rows[tree.rows >= 0]) == list(range(len(X)))
        assert len(tree.sizes) < len(X) / 4


def test_onnx_breaks_ties_as_the_application_does(tmp_path):
    frame = pl.DataFrame(tied_rows(900, 9, 3) / 10)
    for weights in "uniform", "distance", "linear":
        model = KNeighborsClassifier(4, weights=weights).fit(frame[:600], np.arange(600) % 3)
        np.testing.assert_array_equal(
            onnx_outputs(model, frame, tmp_path)[1], model.predict_proba(frame)
        )


def test_k_is_cut_to_the_rows_and_the_model_keeps_its_own_copy():
    X = np.array([[0.0], [1.0], [9.0]])
    with pytest.warns(mlstudio.Notice, match="only 3 rows, so k is 3"):
        model = KNeighborsRegressor(scale="none").fit(X, [1, 2, 6])
    X[:] = 5
    assert model.kneighbors([[0]])[0].tolist() == [[0, 1, 9]]
    with pytest.raises(mlstudio.InputError, match="from 1 to 2"):
        model.kneighbors()
