"""DBSCAN."""

import numpy as np
import polars as pl
import pytest
from sklearn import cluster, datasets
from sklearn.metrics import adjusted_rand_score

import mlstudio
from mlstudio import DBSCAN
from mlstudio.data.gallery import SAMPLES
from mlstudio.data.inputs import training_data
from mlstudio.data.playground import generate
from tests.support import SHAPES, film_of, members, peak_bytes, shape_rows, tied_rows

pytestmark = pytest.mark.filterwarnings("ignore:Every row is noise")


def assert_as_scikit_learn(X, eps, min_samples, metric="euclidean"):
    ours = DBSCAN(eps, min_samples=min_samples, metric=metric, scale="none").fit(X)
    theirs = cluster.DBSCAN(eps, min_samples=min_samples, metric=metric, algorithm="kd_tree").fit(X)
    np.testing.assert_array_equal(ours.core_sample_indices_, theirs.core_sample_indices_)
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)


def test_the_textbooks_clusters(reference, answers):
    X = pl.read_csv(reference / "textbook" / "watermelon_4.0.csv")[:, 1:3].to_numpy()
    model, book = DBSCAN(0.11, scale="none").fit(X), answers["dbscan"]
    assert (model.core_sample_indices_ + 1).tolist() == book["core"]
    assert members(model.labels_) == [
        book["noise"],
        *answers["dbscan.seeds_in_row_order"]["clusters"],
    ]
    seeds = [7, 2, 28, 23]
    order = np.r_[seeds, np.delete(np.arange(30), seeds)]
    assert members(model.fit_predict(X[order])[order.argsort()])[1:] == book["clusters"]


@pytest.mark.parametrize("name", SHAPES)
def test_the_same_labels_as_scikit_learn_on_shapes(reference, name):
    X = shape_rows(reference, name)
    suggested = DBSCAN(scale="none").fit(X).eps_
    for factor, min_samples in (0.5, 3), (1, 5), (3, 40):
        assert_as_scikit_learn(X, suggested * factor, min_samples)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("min_samples", [1, 2, 5, 60])
@pytest.mark.parametrize(
    ("shape", "eps"),
    [((1, 1, 0), 1), ((500, 1, 1), 1), ((4000, 2, 70), 1), ((4000, 3, 14), 2), ((900, 12, 2), 1)],
)
def test_the_same_labels_as_scikit_learn_with_ties_at_eps(shape, eps, min_samples, metric):
    assert_as_scikit_learn(tied_rows(*shape), eps, min_samples, metric)


def test_threads_that_join_sets_at_once_agree_with_scikit_learn():
    assert_as_scikit_learn(tied_rows(60_000, 2, 0), 0.02, 4)


def test_a_large_offset_costs_no_digits(reference):
    X = pl.read_csv(reference / "modelling" / "offset_distance.csv")[:, :1]
    model = DBSCAN(5, min_samples=3, scale="none").fit(X)
    assert np.bincount(model.labels_).tolist() == [15, 15, 15]
    np.testing.assert_array_equal(model.predict(X), model.labels_)


def test_memory_does_not_grow_with_the_pairs_in_reach(reference):
    X = pl.read_csv(reference / "modelling" / "dbscan_dense.csv").to_numpy(order="c")
    model = DBSCAN(15, scale="none").fit(X)
    assert np.bincount(model.labels_[:-3]).tolist() == [3000, 3000]
    assert model.labels_[-3:].tolist() == [-1] * 3
    assert peak_bytes(lambda: model.fit(X)) < 300 * len(X)


def test_a_million_rows_all_in_reach_of_each_other():
    X, model = tied_rows(1_000_000, 2, 0), DBSCAN(20, scale="none")
    model.fit(X[:99])
    assert peak_bytes(lambda: model.fit(X)) < 150 * len(X)
    assert not model.labels_.any()


def test_a_new_row_joins_the_nearest_core_row_in_reach():
    X = np.array([0, 0.5, 1, 2, 10, 10.5, 11])[:, None]
    model = DBSCAN(1, min_samples=3, scale="none").fit(X)
    assert model.labels_.tolist() == [0, 0, 0, 0, 1, 1, 1]
    assert model.predict([[-1], [2.1], [9], [50]]).tolist() == [0, -1, 1, -1]


def test_the_suggested_radius_finds_shapes_and_can_be_typed_in():
    for X, truth in (
        datasets.make_moons(300, noise=0.08, random_state=0),
        datasets.make_circles(300, noise=0.05, factor=0.5, random_state=0),
    ):
        model, curve = DBSCAN().fit(X), DBSCAN().k_distances(training_data(X, None, "clustering"))
        assert adjusted_rand_score(truth, model.labels_) > 0.9
        assert model.eps_ == curve.suggested == float(f"{model.eps_:.3g}")
        assert (curve.distances <= model.eps_).sum() == len(model.core_sample_indices_)


def test_the_suggested_radius_parts_clusters_that_touch_but_not_one_cloud():
    X, truth = datasets.make_moons(300, noise=0.11, random_state=1)
    assert adjusted_rand_score(truth, DBSCAN().fit_predict(X)) > 0.7
    assert (DBSCAN().fit_predict(tied_rows(300, 2, 0)) == 0).mean() > 0.9


@pytest.mark.parametrize(
    ("shape", "size", "noise", "count"),
    [
        ("blobs", 300, 0.25, 3),
        ("moons", 300, 0.25, 2),
        ("circles", 300, 0.12, 2),
        ("spirals", 300, 0.12, 2),
        ("circles", 2000, 0.25, 2),
        ("spirals", 50_000, 0.25, 2),
    ],
)
def test_the_defaults_find_the_playgrounds_shapes(shape, size, noise, count):
    labels = DBSCAN().fit_predict(generate(shape, size, noise))
    assert labels.max() + 1 == count
    assert adjusted_rand_score(np.arange(size) % count, labels) > 0.9


@pytest.mark.filterwarnings("ignore::mlstudio.Notice")
def test_the_defaults_find_the_groups_of_real_tables(reference):
    shoppers = next(sample for sample in SAMPLES if sample.title == "Shoppers")
    assert DBSCAN().fit(shoppers.load()).labels_.max() + 1 == 5
    assert DBSCAN().fit(shape_rows(reference, "s1")).labels_.max() + 1 == 15
    penguins = pl.read_csv(reference / "real" / "penguins.csv", null_values="NA")
    labels = DBSCAN().fit_predict(penguins.drop("species"))
    assert adjusted_rand_score(penguins["species"] == "Gentoo", labels) > 0.95


def test_a_core_grows_with_the_table_unless_a_setting_is_given():
    centres = [[0, 0], [8, 0], [0, 8], [8, 8], [16, 4]]
    X, truth = datasets.make_blobs(200_000, centers=centres, random_state=0)
    model = DBSCAN().fit(X)
    assert (model.labels_.max() + 1, model.min_samples_ > 100) == (5, True)
    typed = DBSCAN(model.eps_, min_samples=model.min_samples_)
    np.testing.assert_array_equal(typed.fit_predict(X), model.labels_)
    assert DBSCAN(min_samples=model.min_samples_).fit(X).eps_ == model.eps_
    assert DBSCAN(0.1).fit(X).min_samples_ == 5
    few = DBSCAN(min_samples=5).fit(X)
    assert few.min_samples_ == 5
    assert min(adjusted_rand_score(truth, m.labels_) for m in (model, few)) > 0.95


def test_the_suggested_radius_tells_repeated_points_apart():
    assert DBSCAN().fit(tied_rows(300, 2, 2)).labels_.max() == 3


@pytest.mark.filterwarnings("ignore::mlstudio.Notice")
def test_the_suggested_radius_keeps_most_rows_of_a_table_with_categories(reference):
    labels = DBSCAN().fit_predict(mlstudio.read_table(reference / "real" / "titanic.csv"))
    assert (labels == -1).mean() < 0.25
    assert labels.max() > 0


def test_all_noise_is_said():
    with pytest.warns(mlstudio.Notice, match="Every row is noise"):
        assert DBSCAN(1e-9).fit(tied_rows(50, 2, 0)).predict([[0, 0]]).tolist() == [-1]


@pytest.mark.parametrize("n_rows", [300, 20_000])
def test_in_the_film_clusters_only_grow_and_end_as_the_model(n_rows):
    X = datasets.make_moons(n_rows, noise=0.06, random_state=0)[0]
    final = DBSCAN().fit_predict(X)
    film = [(step.metrics, model.learned.assignment) for step, model in film_of(DBSCAN(), X)]
    for metrics, labels in film:
        assert ((labels == final) | (labels == -1)).all()
        assert metrics["rows in no cluster"] == (labels == -1).sum()
    assert len(film) > (30 if n_rows == 300 else 2)
    np.testing.assert_array_equal(film[-1][1], final)
