"""The figures behind the Explain pages of the clusterers and of kNN."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from sklearn import metrics, model_selection, neighbors

import mlstudio
from mlstudio.data.table import Column, Table
from mlstudio.workflow.explain import k_sweep, merge_report
from mlstudio.workflow.explain.ballot_report import ballot_report
from mlstudio.workflow.explain.cluster_agreement import agreement_with, label_columns
from mlstudio.workflow.explain.cluster_report import (
    census_of,
    clusters_of,
    profiles_of,
    silhouettes_of,
    with_clusters,
)
from mlstudio.workflow.explain.kd_plan import Plan
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.run import Run
from mlstudio.workflow.stage import Staging, prepare


def blobs(n_rows, n_groups=4, spread=0.5):
    rng = np.random.default_rng(1)
    groups = rng.integers(n_groups, size=n_rows)
    centres = 6 * np.column_stack([np.arange(n_groups) % 2, np.arange(n_groups) // 2])
    return centres[groups] + rng.normal(0, spread, (n_rows, 2)), groups


def table_of(X, groups=None, **more):
    columns = [Column(pl.Series(f"x{j}", values)) for j, values in enumerate(X.T)]
    if groups is not None:
        kind = pl.Enum([str(group) for group in range(groups.max() + 1)])
        columns.append(Column(pl.Series("group", groups.astype(str), kind), "target"))
    return Table(tuple(columns), **more)


def subject_of(estimator, table, hold_out=False):
    stage = prepare(Staging(table, estimator.problem, hold_out))
    frame = Run(estimator, stage.training).advance(np.inf)
    return Subject(stage, frame, frame.kept[-1])


def test_the_elbow_sweep_gives_each_fit_s_own_figures_and_resumes():
    X, _ = blobs(300)
    estimator = mlstudio.KMeans(scale="none")
    sweep = k_sweep.ElbowSweep(estimator, subject_of(estimator, table_of(X)).data)
    assert [len(elbow.trials) for elbow in sweep.up_to(3)] == [1, 2, 3]
    curves = list(sweep.up_to(9))
    assert [len(elbow.trials) for elbow in curves] == list(range(3, 10))
    assert (curves[-1].bend, curves[-1].best, curves[-1].n_sampled) == (4, 4, None)
    for trial in curves[-1].trials[1:]:
        fitted = mlstudio.KMeans(trial.k, scale="none").fit(X)
        a, b = np.sort(cdist(X, fitted.cluster_centers_, "sqeuclidean"))[:, :2].T
        expected = fitted.inertia_, metrics.silhouette_score(X, fitted.labels_), np.mean(1 - a / b)
        assert trial[1:] == pytest.approx(expected)


@pytest.mark.parametrize("n_distinct", [1, 3])
def test_the_elbow_sweep_ends_with_the_distinct_points(n_distinct):
    estimator, X = mlstudio.KMeans(), np.arange(12.0)[:, None] % n_distinct
    sweep = k_sweep.ElbowSweep(estimator, subject_of(estimator, table_of(X)).data)
    *_, elbow = sweep.up_to(12)
    assert (elbow.complete, elbow.most, elbow.bend) == (True, n_distinct, None)


def test_the_error_curve_is_leave_one_out_and_agrees_with_the_automatic_k(monkeypatch):
    monkeypatch.setattr(k_sweep, "_ROWS_AT_ONCE", 25)
    X, groups = blobs(70, spread=3)
    estimator = mlstudio.KNeighborsClassifier("auto", scale="none")
    model = subject_of(estimator, table_of(X, groups)).model.learned
    sweep = k_sweep.ErrorSweep(model)
    assert not next(sweep.up_to(30)).complete
    curves = list(sweep.up_to(30))
    assert [curve.n_judged for curve in curves] == [25, 50, 70]
    assert curves[-1].best == model.k
    for k in (1, 6):
        peer, folds = neighbors.KNeighborsClassifier(k), model_selection.LeaveOneOut()
        right = model_selection.cross_val_score(peer, X, groups, cv=folds).mean()
        assert curves[-1].errors[k - 1] == pytest.approx(1 - right)


@pytest.mark.parametrize("linkage", ["single", "ward", "centroid"])
@pytest.mark.parametrize("most", [12, 100])
def test_the_dendrogram_is_scipy_s(linkage, most):
    X = np.random.default_rng(0).random((60, 2))
    tree = mlstudio.AgglomerativeClustering(4, linkage=linkage).fit(X).model_.learned
    drawing = merge_report.dendrogram(tree, most)
    peer = hierarchy.dendrogram(tree.merges, most, "lastp", no_plot=True)
    assert drawing.leaves == peer["leaves"]
    bars = drawing.segments[drawing.segments[:, 0, 1] != drawing.segments[:, 1, 1]]
    links = zip(peer["dcoord"], peer["icoord"], strict=True)
    expected = [(heights[1], (at[1] - 5) / 10, (at[2] - 5) / 10) for heights, at in links]
    assert np.allclose(sorted((h, a, b) for (h, a), (_, b) in bars), sorted(expected))
    assert set(drawing.clusters) == {merge_report.ABOVE_THE_CUT, 0, 1, 2, 3}
    assert sum(merge_report.size_of(tree, leaf) for leaf in drawing.leaves) == 60


def test_an_inversion_is_counted():
    X = np.array([[0, 0], [1, 0], [0.5, 0.9]])
    estimator = mlstudio.AgglomerativeClustering(2, linkage="centroid", scale="none")
    drawing = merge_report.dendrogram(estimator.fit(X).model_.learned, 30)
    assert (drawing.n_inversions, drawing.top) == (1, 1)


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "centroid", "ward"])
def test_the_next_merge_is_the_least_entry_of_each_matrix(linkage):
    estimator = mlstudio.AgglomerativeClustering(linkage=linkage)
    subject = subject_of(estimator, table_of(blobs(14)[0]))
    for n_made, height in enumerate(subject.model.learned.heights):
        matrix = merge_report.merge_matrix(subject, n_made)
        others = matrix.distances[np.triu_indices(14 - n_made, 1)]
        assert (matrix.distances[matrix.next_pair], others.min()) == pytest.approx((height, height))
    assert merge_report.merge_matrix(subject, 13).next_pair is None


def test_profiles_silhouettes_and_agreement_on_a_table_with_gaps(reference):
    table = mlstudio.read_table(reference / "real" / "penguins.csv", target="species")
    table = replace(table, excluded=np.arange(len(table)) % 7 == 0)
    subject = subject_of(mlstudio.DBSCAN(1.3, min_samples=12), table)
    model, data = subject.model, subject.data
    census = census_of(clusters_of(model, data))
    assert census.n_noise
    assert census.n_clusters > 1
    saved = with_clusters(table, data, model).to_polars()
    assert saved["cluster"].is_null().to_list() == table.excluded.tolist()
    rows = saved.drop_nulls("cluster")
    profiles = {profile.feature.name: profile for profile in profiles_of(data, census)}
    for place, cluster in enumerate(census.listed, 1):
        own = rows.filter(cluster=cluster)
        assert census.sizes[place - 1] == len(own)
        assert profiles["body_mass_g"].typical[place] == pytest.approx(own["body_mass_g"].mean())
        most = own["sex"].drop_nulls().value_counts(normalize=True)["proportion"].max()
        assert profiles["sex"].shares[place] == pytest.approx(most)
    clustered = census.labels >= 0
    peer = metrics.silhouette_samples(subject.encoded.X[clustered], census.labels[clustered])
    found = silhouettes_of(model, data, census)
    assert found.by_cluster[1] == pytest.approx(sorted(peer[census.labels[clustered] == 1])[::-1])
    assert label_columns(table, data) == ["species", "island", "sex", "year"]
    for name in ("species", "sex"):
        agreement, known = agreement_with(table.column(name), data, census), rows.drop_nulls(name)
        index = metrics.adjusted_rand_score(known[name].to_list(), known["cluster"].cast(int))
        assert agreement.rand_index == pytest.approx(index)
        assert (agreement.counts.sum(), agreement.is_feature) == (len(known), name == "sex")


def test_many_clusters_and_many_rows_are_cut_short_and_say_so():
    X, groups = blobs(6000, 60, 0.2)
    subject = subject_of(mlstudio.DBSCAN(1, scale="none"), table := table_of(X, groups))
    census = census_of(clusters_of(subject.model, subject.data))
    assert (census.n_clusters, len(census.listed)) == (60, 50)
    assert min(census.sizes) == np.sort(np.bincount(groups))[10]
    assert silhouettes_of(subject.model, subject.data, census).n_sampled == 5000
    agreement = agreement_with(table.target, subject.data, census)
    assert (agreement.rand_index, agreement.n_labels, agreement.counts.shape) == (1, 60, (50, 30))


def test_a_saved_cluster_column_never_replaces_the_table_s_own():
    table = Table((Column(pl.Series("cluster", [0.0, 0.1, 5.0])),))
    subject = subject_of(mlstudio.KMeans(2), table)
    saved = with_clusters(table, subject.data, subject.model).to_polars()
    assert saved.columns == ["cluster", "cluster_2"]
    assert saved["cluster"].to_list() == [0, 0.1, 5]


def test_neighbours_are_numbered_as_in_the_table_with_rows_excluded_and_held_out():
    X, groups = blobs(80)
    table = table_of(X, groups, excluded=np.arange(80) < 9)
    subject = subject_of(mlstudio.KNeighborsClassifier(3, scale="none"), table, hold_out=True)
    known = subject.data.table_rows
    for row in range(71):
        distances = np.linalg.norm(X[known] - X[row + 9], axis=1)
        is_test_row = row in subject.stage.test_rows
        for without in (False, True):
            report = ballot_report(subject, row, without_itself=without)
            nearest = distances.argsort()[int(without and not is_test_row) :][:3]
            assert report.numbers.tolist() == (known[nearest] + 1).tolist()
            assert report.distances == pytest.approx(distances[nearest])


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_the_drawn_kd_tree_finds_the_model_s_neighbours(metric):
    X, groups = blobs(200)
    X = X * [1, 1000]
    X[3, 0] = np.nan
    subject = subject_of(mlstudio.KNeighborsClassifier(metric=metric), table_of(X, groups))
    plan = Plan(subject, (0, 1))
    assert all(((b.corners[0] <= b.point) & (b.point <= b.corners[1])).all() for b in plan.boxes)
    for row in range(10):
        probe = plan.probe(plan.point_of(subject.data, row), 5, manhattan=metric == "manhattan")
        assert probe.search.rows == ballot_report(subject, row).rows.tolist()
        assert len(probe.search.visited) < 100
