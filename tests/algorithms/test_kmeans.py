import numpy as np
import polars as pl
import pytest
from sklearn import cluster, metrics

import mlstudio
from mlstudio import KMeans
from mlstudio.data.inputs import training_data

INITS = ["k-means++", "farthest", "random", "partition"]


def members(labels):
    return [(np.flatnonzero(labels == k) + 1).tolist() for k in range(labels.max() + 1)]


@pytest.mark.parametrize("start", [(6, 12, 27), (6, 12, 24)])
def test_the_watermelon_rounds_of_zhous_book(reference, answers, start):
    X = pl.read_csv(reference / "textbook" / "watermelon_4.0.csv")["密度", "含糖率"].to_numpy()
    name = "kmeans_from_" + "_".join(map(str, start))
    first, final = answers[f"{name}.first_iteration"], answers[f"{name}.final"]
    estimator = KMeans(3, init=X[np.array(start) - 1], scale="none")

    data = training_data(X, None, "clustering")
    seeded, moved, *_ = (step.snapshot() for step in estimator.training(data))
    assert members(seeded.predict(data.X)) == first["clusters"]
    np.testing.assert_allclose(moved.landmarks(), first["centres"], atol=1e-12)

    estimator.fit(X)
    assert members(estimator.labels_) == final["clusters"]
    np.testing.assert_allclose(estimator.cluster_centers_, final["centres"], atol=1e-12)
    assert estimator.inertia_ == pytest.approx(final["sse"], abs=1e-12)
    assert estimator.n_iter_ == final["passes_including_the_unchanged_one"]


@pytest.mark.parametrize(
    ("name", "k"),
    [("winequality-white.csv", 7), ("california-housing.csv", 12), ("shapes/s1.csv", 15)],
)
def test_agrees_with_scikit_learn_from_the_same_start(reference, name, k):
    rows = mlstudio.read_table(reference / "real" / name).to_polars()
    X = rows.select(pl.col(pl.Float64)).drop_nulls().to_numpy()
    start = X[np.random.default_rng(0).choice(len(X), k, replace=False)]
    standard = (X - X.mean(axis=0)) / X.std(axis=0), (start - X.mean(axis=0)) / X.std(axis=0)
    ours = KMeans(k, init=start, tol=0).fit(X)
    theirs = cluster.KMeans(k, init=standard[1], n_init=1, tol=0).fit(standard[0])
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    assert ours.inertia_ == pytest.approx(theirs.inertia_, rel=1e-9)
    means = [X[ours.labels_ == c].mean(axis=0) for c in range(k)]
    np.testing.assert_allclose(ours.cluster_centers_, means, rtol=1e-9, atol=1e-9)


def test_its_own_starts_are_as_good_as_scikit_learns(reference):
    X = pl.read_csv(reference / "real" / "shapes" / "s1.csv")["x", "y"].to_numpy()
    ours = [KMeans(15, scale="none", random_state=seed).fit(X).inertia_ for seed in range(10)]
    theirs = [cluster.KMeans(15, random_state=seed).fit(X).inertia_ for seed in range(10)]
    assert np.mean(ours) <= 1.001 * np.mean(theirs)


@pytest.mark.parametrize("seed", range(12))
def test_bounds_give_exactly_lloyds_rounds_on_any_shape(seed):
    rng = np.random.default_rng(seed)
    n_rows, n_columns, k = rng.integers(50, 9000), rng.integers(1, 40), rng.integers(1, 20)
    X = rng.normal(size=(n_rows, n_columns)) + 3 * rng.integers(3, size=(n_rows, 1))
    estimator = KMeans(k, init=X[:k], tol=0, max_iter=12, scale="none")
    events = estimator.training(training_data(X, None, "clustering"))
    centres, labels = X[:k], None
    for step in (event for event in events if hasattr(event, "snapshot")):
        if labels is not None:
            centres = np.array([X[labels == c].mean(axis=0) for c in range(k)])
            inertia = np.square(X - centres[labels]).sum()
            assert step.metrics["inertia"] == pytest.approx(inertia, rel=1e-9)
        np.testing.assert_allclose(step.snapshot().landmarks(), centres, atol=1e-10)
        labels = metrics.pairwise_distances_argmin(X, centres)


@pytest.mark.parametrize("init", INITS)
def test_fewer_distinct_points_than_clusters(reference, init):
    table = mlstudio.read_table(reference / "modelling" / "few_distinct_points.csv")
    with pytest.warns(mlstudio.Notice, match="only 3 distinct points"):
        estimator = KMeans(5, init=init).fit(table)
    assert sorted(np.bincount(estimator.labels_)) == [8, 10, 12]
    assert estimator.inertia_ == pytest.approx(0, abs=1e-20)


def test_a_centre_without_rows_jumps_to_the_worst_served_row():
    X = np.array([[0.0], [1], [10], [11], [30]])
    estimator = KMeans(3, init=[[0], [10], [1000]], scale="none").fit(X)
    assert estimator.cluster_centers_.ravel().tolist() == [0.5, 10.5, 30]


def test_farthest_first_takes_the_outlier_and_k_means_plus_plus_follows_the_mass():
    rng = np.random.default_rng(0)
    X = np.r_[rng.normal(0, 0.1, 5000), rng.normal(10, 0.1, 5000), 60][:, None]
    data = training_data(X, None, "clustering")

    def takes_the_outlier(init, seed):
        first = next(KMeans(2, init=init, n_init=1, random_state=seed).training(data))
        return first.snapshot().landmarks().max() > 50

    assert all(takes_the_outlier("farthest", seed) for seed in range(10))
    assert not any(takes_the_outlier("k-means++", seed) for seed in range(10))


def test_more_starts_never_do_worse_and_time_stamps_keep_their_digits():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(600, 2)) + 8 * rng.integers(4, size=(600, 2))
    inertias = [KMeans(16, init="random", n_init=n).fit(X).inertia_ for n in (1, 3, 20)]
    assert inertias[0] >= inertias[1] >= inertias[2] < inertias[0]
    near, far = (
        KMeans(4, n_init=1, scale="none").fit(X[:, :1].round(1) * 10 + shift)
        for shift in (0, 1.7e12)
    )
    np.testing.assert_array_equal(near.labels_, far.labels_)


def test_refusals_and_the_notice_of_a_run_that_was_cut_short():
    X = np.random.default_rng(0).normal(size=(500, 2))
    with pytest.raises(
        mlstudio.InputError, match="4 clusters need as many rows, and there are only 3"
    ):
        KMeans(4).fit(X[:3])
    with pytest.raises(mlstudio.InputError, match="3 centres of 2 numbers"):
        KMeans(3, init=X[:2]).fit(X)
    with pytest.warns(mlstudio.Notice, match="limit of 2 rounds"):
        KMeans(8, max_iter=2).fit(X)


@pytest.mark.parametrize("shape", [(7, 1), (333, 5), (2500, 19)])
def test_the_silhouette_equals_scikit_learns(shape):
    rng = np.random.default_rng(0)
    X, labels = rng.integers(4, size=shape).astype(float), rng.choice(["a", "b", "c"], shape[0])
    labels[:3] = "a", "b", "z"
    expected = metrics.silhouette_score(X, labels)
    assert mlstudio.silhouette_score(X, labels) == pytest.approx(expected, abs=1e-9)
    with pytest.raises(mlstudio.InputError, match="two clusters"):
        mlstudio.silhouette_score(X, np.zeros(len(X)))
