"""Genetic feature selection: its fitness, its operators, what it finds, and what may follow it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import mlstudio
from mlstudio import GeneticFeatureSelector, GeneticRegressionSelector
from mlstudio.algorithms.catalog import configured
from mlstudio.algorithms.parts import breeding
from mlstudio.algorithms.parts.fitness import Judge
from mlstudio.cli.main import run
from mlstudio.core.steps import finish
from mlstudio.data.inputs import training_data
from mlstudio.workflow.headline import assess
from mlstudio.workflow.run import Run
from tests.support import mixed_frame, onnx_outputs, tied_rows

pytestmark = pytest.mark.filterwarnings("ignore::mlstudio.Notice")

FRAME = mixed_frame().drop("price")
QUICK = {"n_runs": 2, "n_generations": 12}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def planted(n_rows, n_columns, n_informative, seed):
    """The class is the sign of the sum of a few columns, which lie anywhere."""
    rng = np.random.default_rng(seed)
    X, informative = (
        rng.normal(size=(n_rows, n_columns)),
        rng.permutation(n_columns) < n_informative,
    )
    return X, X[:, informative].sum(axis=1) > 0, informative


def awkward_rows(kind):
    X = tied_rows(333, 7, 0)
    if kind == "outliers":
        X[5], X[77, 2] = 1e9, -1e12
    units = 10.0 ** np.arange(-30, 40, 10)
    return {"offset": X + 1.7e12, "units": X * units, "sorted": np.sort(X, axis=0)}.get(kind, X)


@pytest.mark.parametrize("k", [1, 4, 25])
@pytest.mark.parametrize(
    "X",
    [
        *(tied_rows(*shape) for shape in [(700, 12, 0), (500, 6, 3), (129, 3, 2), (7, 3, 2)]),
        *map(awkward_rows, ["offset", "outliers", "units", "sorted"]),
    ],
    ids=["normal", "ties", "duplicates", "tiny", "offset", "outliers", "units", "sorted"],
)
def test_the_errors_are_exactly_those_of_knn_with_each_row_left_out(X, k, rng):
    masks, y = breeding.random_population(12, X.shape[1], rng), np.arange(len(X)) * 7 % 3
    for problem, kind, unit in [
        ("classification", mlstudio.KNeighborsClassifier, 1),
        ("regression", mlstudio.KNeighborsRegressor, y.var()),
    ]:
        counted = Judge(training_data(X, y, problem), k, "none", "auto").count(masks)
        models = (kind(scale="none").fit(X[:, mask], y).model_.learned for mask in masks)
        expected = [model.errors_by_k(k)[-1] * len(X) / unit for model in models]
        np.testing.assert_allclose(counted, expected, rtol=1e-12)


def test_a_categorical_column_is_one_bit_and_fitness_follows_the_formula():
    selector = GeneticFeatureSelector(error_cost=2, feature_cost=3, **QUICK).fit(FRAME, "kind")
    assert selector.get_support().shape == (5,)
    last, names = selector.history_[-1], np.array(FRAME.columns[:5])
    for mask, fitness in zip(last.individuals[0], last.fitness[0], strict=True):
        knn = mlstudio.KNeighborsClassifier().fit(FRAME.select(*names[mask], "kind"), "kind")
        wrong = knn.model_.learned.errors_by_k(5)[-1] * len(FRAME)
        assert fitness == pytest.approx(1 / (2 * wrong + 3 * mask.sum()))


def test_a_faultless_individual_has_a_finite_fitness_when_features_are_free():
    X = np.repeat([[0.0, 1], [9, 1]], 10, axis=0)
    selector = GeneticFeatureSelector(feature_cost=0, **QUICK).fit(X, X[:, 0])
    assert selector.history_[-1].fitness.max() == 2
    assert selector.support_.tolist() == [True, False]


def test_a_mask_is_judged_once(monkeypatch):
    judged, count = [], Judge.count
    monkeypatch.setattr(
        Judge, "count", lambda self, m: judged.extend(map(bytes, m)) or count(self, m)
    )
    GeneticFeatureSelector().fit(FRAME, "kind")
    assert len(judged) == len(set(judged)) <= 31


def test_the_wheel_and_the_pairings(rng):
    fitness = np.array([1.0, 4, 2, 3])
    shares = np.bincount(breeding.spin(fitness, 40_000, rng)) / 40_000
    np.testing.assert_allclose(shares, fitness / 10, atol=0.01)
    assert breeding.pair(fitness, "neighbours", rng).tolist() == [1, 3, 2, 0]
    many = np.tile(fitness, 5000)
    at_random = breeding.pair(many, "random", rng)
    assert sorted(at_random) == list(range(len(many))) != at_random.tolist()
    shares = np.bincount(breeding.pair(many, "proportional", rng) % 4) / len(many)
    np.testing.assert_allclose(shares, fitness / 10, atol=0.015)


@pytest.mark.parametrize(
    ("crossover", "cuts"), [("one-point", {1}), ("two-point", {2}), ("uniform", set(range(6)))]
)
def test_crossover_exchanges_bits_at_its_rate(crossover, cuts, rng):
    parents = np.tile([[False] * 6, [True] * 6], (4000, 1))
    children = breeding.recombine(parents, crossover, 1, rng)
    assert (children[::2] != children[1::2]).all()
    seams = np.diff(children[::2], axis=1)
    assert set(seams.sum(axis=1).tolist()) == cuts
    assert np.ptp(seams.mean(axis=0)) < 0.05
    changed = (breeding.recombine(parents, crossover, 0.8, rng) != parents).any(axis=1)
    assert changed.mean() == pytest.approx(0.8, abs=0.03)


def test_mutation_flips_one_bit_at_its_rate_and_leaves_nobody_empty(rng):
    flips = (~breeding.mutate(np.ones((8000, 9), bool), 0.3, rng)).sum(axis=1)
    assert flips.max() == 1
    assert flips.mean() == pytest.approx(0.3, abs=0.02)
    assert breeding.mutate(np.eye(2, dtype=bool).repeat(500, axis=0), 1, rng).any(axis=1).all()


def test_the_elite_survives_and_mutation_keeps_the_population_diverse():
    X, y, _ = planted(120, 20, 3, 0)
    calm, wild = (GeneticFeatureSelector(mutation_rate=r).fit(X, y).history_ for r in (0, 1))
    assert (np.diff([g.fitness.max(axis=1) for g in wild], axis=0) >= 0).all()
    assert calm[-1].diversity.mean() < 0.02 < 0.1 < wild[-1].diversity.mean()
    first = wild[0].individuals[0]
    assert wild[0].diversity[0] == pytest.approx((first[:, None] != first).mean() * 40 / 39)
    plain = GeneticFeatureSelector(mutation_rate=1, n_elite=0).fit(X, y).history_
    assert (np.diff([g.fitness.max(axis=1) for g in plain], axis=0) < 0).any()


def test_the_ranking_counts_the_best_distinct_individuals_of_each_run():
    X, y, _ = planted(150, 14, 3, 1)
    selector = GeneticFeatureSelector(n_runs=3, n_best=4, n_features_to_select=6).fit(X, y)
    best = []
    for i in range(3):
        pairs = (zip(g.individuals[i], g.fitness[i], strict=True) for g in selector.history_)
        seen = {tuple(mask): fitness for generation in pairs for mask, fitness in generation}
        best += sorted(seen, key=seen.get, reverse=True)[:4]
    np.testing.assert_allclose(selector.frequencies_, np.mean(best, axis=0))
    assert (np.diff(selector.frequencies_[selector.ranking_.argsort()]) <= 0).all()
    np.testing.assert_array_equal(selector.get_support(), selector.ranking_ <= 6)


def test_five_informative_columns_among_forty_rank_on_top_for_most_seeds():
    found = 0
    for seed in range(6):
        X, y, informative = planted(400, 40, 5, seed)
        ranking = GeneticFeatureSelector(random_state=seed).fit(X, y).ranking_
        found += (ranking[informative] <= 5).all()
    assert found >= 5


def test_on_pure_noise_the_held_out_score_is_at_chance_unless_the_selection_leaks(rng):
    honest, leaky = [], []
    for _ in range(3):
        X, y = rng.normal(size=(150, 40)), rng.permutation(150) % 2
        frame = Run(GeneticFeatureSelector(), training_data(X, y, "classification")).advance(np.inf)
        honest.append(list(assess(frame))[-1].score)
        chosen = X[:, frame.moments[-1].model.learned.support]
        leaky.append(cross_val_score(mlstudio.KNeighborsClassifier(), chosen, y).mean())
    assert np.mean(honest) == pytest.approx(0.5, abs=0.06)
    assert np.mean(leaky) > 0.6


def test_a_large_table_is_judged_on_samples_and_then_learned_in_full():
    X, y, informative = planted(6000, 10, 2, 0)
    with pytest.warns(mlstudio.Notice, match="its own sample of 300 rows"):
        selector = GeneticFeatureSelector(max_samples=300).fit(X, y)
    np.testing.assert_array_equal(selector.support_, informative)
    assert selector.model_.learned.summary()["rows"] == 6000


def test_a_table_too_wide_for_the_search_is_said_to_be():
    X, y, _ = planted(30, 3000, 2, 0)
    with pytest.warns(mlstudio.Notice, match="features were never tried"):
        GeneticFeatureSelector(**QUICK).fit(X, y)


def test_a_search_too_large_for_memory_is_refused():
    sizes = {"n_runs": 1000, "population_size": 10_000, "n_generations": 100_000}
    with pytest.raises(mlstudio.InputError, match="fewer runs or generations"):
        GeneticFeatureSelector(**sizes).fit(FRAME, "kind")


def test_it_selects_for_numbers_too(rng):
    X = rng.normal(size=(300, 12))
    selector = GeneticRegressionSelector(estimator="linear").fit(X, X[:, 2] - X[:, 7])
    assert selector.get_support(indices=True).tolist() == [2, 7]
    np.testing.assert_allclose(selector.predict(X), X[:, 2] - X[:, 7], atol=1e-9)


def test_transform_keeps_the_sort_of_container(tmp_path):
    selector = GeneticFeatureSelector(n_features_to_select=2, **QUICK).fit(FRAME, "kind")
    names = selector.get_feature_names_out().tolist()
    assert selector.transform(FRAME.select(FRAME.columns[::-1])).equals(FRAME.select(names))
    assert list(selector.transform(pd.DataFrame(FRAME.to_dict(as_series=False)))) == names
    FRAME.write_csv(tmp_path / "t.csv")
    table = selector.transform(mlstudio.read_table(tmp_path / "t.csv").with_target("kind"))
    assert [column.name for column in table.columns] == [*names, "kind"]
    with pytest.raises(mlstudio.InputError, match=names[0]):
        selector.transform(FRAME.drop(names[0]))


def test_it_stands_in_a_pipeline():
    X, y, informative = planted(200, 10, 2, 0)
    pipeline = make_pipeline(GeneticFeatureSelector(**QUICK), LogisticRegression())
    assert cross_val_score(pipeline, X, y, cv=3).mean() > 0.93
    np.testing.assert_array_equal(pipeline.fit(X, y)[0].transform(X), X[:, informative])


def test_the_algorithm_that_follows_keeps_its_settings_in_files(tmp_path):
    tree = mlstudio.CARTClassifier(max_depth=1)
    selector = GeneticFeatureSelector(estimator=tree, **QUICK).fit(FRAME, "kind")
    narrowed = selector.transform(FRAME).with_columns(FRAME["kind"])
    alone = tree.fit(narrowed, "kind").predict_proba(FRAME)
    mlstudio.save(selector, tmp_path / "m.mls")
    loaded = mlstudio.load(tmp_path / "m.mls")
    assert loaded.get_params()["estimator__max_depth"] == 1
    assert not loaded.model_.cautions()
    np.testing.assert_array_equal(loaded.ranking_, selector.ranking_)
    np.testing.assert_array_equal(loaded.predict_proba(FRAME), alone)
    np.testing.assert_allclose(onnx_outputs(loaded, FRAME, tmp_path)[1], alone)


def test_validation_rows_reach_the_algorithm_that_follows():
    tree = mlstudio.CARTClassifier(pruning="reduced-error")
    given = mixed_frame(12, seed=1)
    selector = GeneticFeatureSelector(estimator=tree, **QUICK).fit(FRAME, "kind", validation=given)
    narrowed = selector.transform(FRAME).with_columns(FRAME["kind"])
    shares = selector.predict_proba(FRAME)
    assert np.array_equal(shares, tree.fit(narrowed, "kind", validation=given).predict_proba(FRAME))
    assert not np.array_equal(shares, tree.fit(narrowed, "kind").predict_proba(FRAME))


def test_the_command_line_names_the_follower_and_its_settings(tmp_path):
    FRAME.write_csv(tmp_path / "t.csv")
    command = ["train", str(tmp_path / "t.csv"), "--target", "kind", "--algorithm", "genetic"]
    settings = ["--set", "estimator__max_depth=1", "--set", "estimator=cart"]
    assert run([*command, *settings, "--out", str(tmp_path / "m.mls")]) == 0
    assert mlstudio.load(tmp_path / "m.mls").model_.learned.summary()["leaves"] == 2
    with pytest.raises(mlstudio.InputError, match="no parameter 'depth'"):
        configured(GeneticFeatureSelector, ["estimator=cart", "estimator__depth=1"])


def test_a_follower_for_another_kind_of_target_is_refused():
    selector = GeneticFeatureSelector(estimator=mlstudio.KMeans())
    with pytest.raises(mlstudio.InputError, match="KMeans does not"):
        finish(selector.training(training_data(FRAME, "kind", "classification")))
