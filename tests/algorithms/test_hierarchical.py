"""Hierarchical clustering."""

import numpy as np
import polars as pl
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import adjusted_rand_score

import mlstudio
from mlstudio import AgglomerativeClustering
from mlstudio.algorithms import hierarchical
from mlstudio.algorithms.parts import linkage
from mlstudio.core.steps import finish
from mlstudio.data.inputs import training_data
from mlstudio.kernels.matrix_merging import LINKAGES
from tests.support import SHAPES, film_of, members, onnx_outputs, peak_bytes, shape_rows, tied_rows


def fitted(X, method, k=1, **settings):
    return AgglomerativeClustering(k, linkage=method, scale="none", **settings).fit(X)


def assert_merges(model, expected):
    groups = [[row + 1] for row in range(len(expected) + 1)]
    for a, b in model.children_:
        groups.append(sorted(groups[a] + groups[b]))
    assert groups[len(expected) + 1 :] == [merge["members"] for merge in expected]
    assert model.distances_ == pytest.approx([merge["height"] for merge in expected])


@pytest.mark.parametrize("method", ["single", "complete", "average", "centroid"])
def test_the_textbooks_merges(reference, answers, method):
    X = pl.read_csv(reference / "textbook" / "watermelon_4.0.csv")[:, 1:3]
    assert_merges(fitted(X, method), answers[f"agnes.{method}_merges"])
    if method == "complete":
        assert sorted(members(fitted(X, method, 7).labels_)) == answers["agnes.complete_7"]


@pytest.mark.parametrize("method", ["single", "complete", "average"])
def test_the_textbooks_distance_matrix_is_recognised(reference, answers, method):
    table = mlstudio.read_table(reference / "textbook" / "lihang_14.1_distances.csv")
    with pytest.warns(mlstudio.Notice, match="distances between 5 rows"):
        model = AgglomerativeClustering(linkage=method).fit(table)
    assert_merges(model, answers[f"hierarchical.{method}"])


@pytest.mark.parametrize("method", LINKAGES)
@pytest.mark.parametrize("name", SHAPES)
def test_the_same_merges_as_scipy_on_shapes(reference, name, method):
    X = shape_rows(reference, name)[: linkage.SMALL_TABLE + 1]
    ours, theirs = fitted(X, method).linkage_matrix_, hierarchy.linkage(X, method)
    if len(X) <= linkage.SMALL_TABLE or method in ("complete", "average"):
        np.testing.assert_allclose(ours, theirs, rtol=1e-9)
    else:  # Merges of equal height may come in either order.
        np.testing.assert_allclose(ours[:, 2], theirs[:, 2], rtol=1e-9)
        for k in (3, 15, 200):
            cuts = (hierarchy.fcluster(tree, k, "maxclust") for tree in (ours, theirs))
            assert adjusted_rand_score(*cuts) == 1


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("method", LINKAGES)
@pytest.mark.parametrize(
    "shape",
    [(2, 1, 0), (40, 1, 1), (200, 2, 5), (700, 3, 6), (500, 12, 2), (900, 3, 0), (700, 25, 0)],
)
def test_the_same_merges_as_scipy_with_ties_and_duplicates(shape, method, metric):
    X = tied_rows(*shape)
    theirs = hierarchy.linkage(pdist(X, metric.replace("manhattan", "cityblock")), method)
    np.testing.assert_allclose(fitted(X, method, metric=metric).linkage_matrix_, theirs, rtol=1e-9)


@pytest.mark.parametrize("shape", [(400, 1, 1), (3000, 2, 40), (2500, 12, 2)])
def test_the_spanning_tree_has_scipys_clusters_at_every_height(shape, monkeypatch):
    monkeypatch.setattr(linkage, "SMALL_TABLE", 0)
    X = tied_rows(*shape)
    ours, theirs = fitted(X, "single").linkage_matrix_, hierarchy.linkage(X, "single")
    np.testing.assert_array_equal(hierarchy.cophenet(ours), hierarchy.cophenet(theirs))


@pytest.mark.parametrize("method", ["ward", "centroid"])
@pytest.mark.parametrize("n_columns", [1, 2, 5])
def test_centres_in_a_tree_merge_as_scipy(method, n_columns, monkeypatch):
    monkeypatch.setattr(linkage, "_ROWS_WORTH_A_TREE", 0)
    X = tied_rows(2500, n_columns, 0) ** 3
    theirs = hierarchy.linkage(X, method)
    np.testing.assert_allclose(fitted(X, method).linkage_matrix_, theirs, rtol=1e-6)


def test_ward_on_too_many_rows_of_many_columns_is_refused(monkeypatch):
    monkeypatch.setattr(linkage, "_MOST_WORK_IN_SCANS", 30 * 2000**2)
    with pytest.raises(mlstudio.InputError, match="at most 2,000 rows, not 2,001; use k-means"):
        fitted(tied_rows(2001, 30, 0), "ward")


@pytest.mark.parametrize("rows_worth_a_tree", [0, 1000])
@pytest.mark.parametrize("method", ["ward", "centroid"])
def test_centres_always_merge_a_closest_pair_among_ties(method, rows_worth_a_tree, monkeypatch):
    monkeypatch.setattr(linkage, "_ROWS_WORTH_A_TREE", rows_worth_a_tree)
    monkeypatch.setattr(linkage, "SMALL_TABLE", 0)
    X = tied_rows(330, 2, 12)
    groups = {row: X[row : row + 1] for row in range(len(X))}
    for name, (a, b, height, _) in enumerate(fitted(X + 1e12, method).linkage_matrix_, len(X)):
        centres = np.array([rows.mean(axis=0) for rows in groups.values()])
        sizes = np.array([len(rows) for rows in groups.values()])
        costs = cdist(centres, centres) + np.diag(np.full(len(sizes), np.inf))
        if method == "ward":
            costs *= np.sqrt(2 * np.outer(sizes, sizes) / np.add.outer(sizes, sizes))
        own = costs[list(groups).index(a), list(groups).index(b)]
        assert [height, own] == pytest.approx([costs.min()] * 2)
        groups[name] = np.r_[groups.pop(a), groups.pop(b)]


def test_a_distance_matrix_trains_predicts_and_exports(tmp_path):
    X, new = tied_rows(30, 2, 0), tied_rows(9, 2, 0, seed=1)
    model = AgglomerativeClustering(linkage="average", metric="precomputed").fit(cdist(X, X))
    plain = fitted(X, "average", 3)
    np.testing.assert_allclose(model.linkage_matrix_, plain.linkage_matrix_)
    mlstudio.save(model, tmp_path / "m.mls")
    rows = pl.DataFrame(cdist(new, X), schema=[f"x{j}" for j in range(30)])
    np.testing.assert_array_equal(
        mlstudio.load(tmp_path / "m.mls").predict(rows), plain.predict(new)
    )
    np.testing.assert_array_equal(onnx_outputs(model, rows, tmp_path)[0], plain.predict(new))
    assert model.score(cdist(X, X)) == pytest.approx(plain.score(X))
    with pytest.raises(mlstudio.InputError, match="square, symmetric"):
        model.fit(np.triu(cdist(X, X)))


def test_work_that_would_not_fit_is_refused_with_its_size_and_an_alternative():
    with pytest.raises(mlstudio.InputError, match=r"needs 16000.0 GB .* Ward, centroid and single"):
        fitted(np.zeros((2_000_000, 1)), "average")


@pytest.mark.parametrize(("method", "n_rows"), [("single", 1_000_000), ("ward", 200_000)])
def test_memory_is_linear(method, n_rows):
    X = tied_rows(n_rows, 2, 0)
    fitted(X[:400], method)
    assert peak_bytes(lambda: fitted(X, method)) < 400 * n_rows


def test_moving_the_cut_does_not_refit_and_splits_one_cluster(monkeypatch):
    X = tied_rows(200, 2, 0)
    data, model = training_data(X, None, "clustering"), fitted(X, "ward", 3)
    finish(model.training(data))
    monkeypatch.setattr(hierarchical, "merges_of", None)
    for k in range(2, 9):
        labels = model.cut(k).labels_
        assert (
            adjusted_rand_score(labels, hierarchy.fcluster(model.linkage_matrix_, k, "maxclust"))
            == 1
        )
        assert set(labels[labels != model.cut(k - 1).labels_]) == {k - 1}
        again = finish(AgglomerativeClustering(k, scale="none").training(data)).learned
        np.testing.assert_array_equal(again.assignment, labels)
        assert model.cut(height=again.height_of_cut()).n_clusters_ == k
    with pytest.raises(TypeError, match="not callable"):
        finish(AgglomerativeClustering(linkage="single", scale="none").training(data))
    with pytest.raises(mlstudio.InputError, match="201 clusters need as many rows"):
        model.cut(201)


def test_a_cut_by_height_stops_at_the_first_merge_so_high_even_if_the_next_is_lower():
    model = fitted([[0, 0], [2, 0], [1, 1.8]], "centroid", None, distance_threshold=1.9)
    assert model.distances_ == pytest.approx([2, 1.8])
    assert (model.n_clusters_, model.cut(height=2.1).n_clusters_) == (3, 1)


def test_duplicates_are_never_split(reference):
    with pytest.warns(mlstudio.Notice, match="only 3 distinct points"):
        model = fitted(pl.read_csv(reference / "modelling" / "few_distinct_points.csv"), "ward", 5)
    assert sorted(np.bincount(model.labels_)) == [8, 10, 12]


@pytest.mark.parametrize("method", LINKAGES)
def test_the_film_has_every_merge_of_a_small_table_with_its_distance_matrix(method):
    X = tied_rows(12, 2, 0)
    film = film_of(AgglomerativeClustering(2, linkage=method, scale="none"), X)
    assert [model.learned.n_clusters for _, model in film] == list(range(12, 1, -1))
    for _, model in film:
        tree, table = model.learned, linkage.group_distances(model.learned, X)
        turn = 12 - tree.n_clusters
        a, b = tree.group_labels[tree.merges[turn, :2].astype(int)]
        assert [table[a, b], table[table > 0].min()] == pytest.approx([tree.heights[turn]] * 2)
