"""The run driver and the headline score."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

import mlstudio
from mlstudio.core.steps import Step, finish
from mlstudio.data.inputs import table_or_matrix, training_data
from mlstudio.data.splitting import assign_folds
from mlstudio.models.prototypes import Prototypes
from mlstudio.models.scores import score_of
from mlstudio.workflow import headline, run
from mlstudio.workflow.evaluate import schemes
from mlstudio.workflow.run import Run
from mlstudio.workflow.stage import Staging
from mlstudio.workflow.take import Take
from tests.support import mixed_frame

FRAME = mixed_frame()


def final_headline(estimator, data):
    *_, last = headline.assess(Run(estimator, data).advance(np.inf))
    return last


def test_stepping_and_running_give_the_same_film():
    data = training_data(FRAME.drop("price"), "kind", "classification")
    whole, stepped = Run(mlstudio.SVC(), data).advance(np.inf), Run(mlstudio.SVC(), data)
    frames = [stepped.advance(one_step=True) for _ in whole.moments]
    assert [len(frame.moments) for frame in frames] == list(range(1, len(whole.moments) + 1))
    assert [m.metrics for m in frames[-1].moments] == [m.metrics for m in whole.moments]
    assert [frame.finished for frame in frames[-2:]] == [False, True]


@pytest.mark.parametrize(("n_steps", "width"), [(5000, 2), (300, 50_000)])
def test_the_film_keeps_all_metrics_and_thins_snapshots_to_its_budget(n_steps, width, monkeypatch):
    def train(self, data, rng):
        for i in range(n_steps):
            yield Step(0, {"loss": i}, lambda: Prototypes(np.zeros((1, width)), 0, 0))
        return Prototypes(np.zeros((1, 2)), 0, 0)

    monkeypatch.setattr(mlstudio.KMeans, "train", train)
    monkeypatch.setattr(run, "SNAPSHOT_BYTES", 8_000_000)
    monkeypatch.setattr(run, "_FREE_SECONDS", np.inf)
    frame = Run(mlstudio.KMeans(), training_data(np.eye(3), None, "clustering")).advance(np.inf)
    assert [moment.metrics["loss"] for moment in frame.moments[:-1]] == list(range(n_steps))
    assert frame.kept == tuple(i for i, moment in enumerate(frame.moments) if moment.model)
    assert 8 < len(frame.kept) <= min(run.MOST_SNAPSHOTS, 1_000_000 // width + 1)
    assert (frame.kept[0], frame.kept[-1]) == (0, n_steps)
    assert np.diff(frame.kept).max() < n_steps / 4


@pytest.mark.parametrize(
    ("estimator", "target", "metric"),
    [
        (mlstudio.LinearSVC(), "kind", metrics.accuracy_score),
        (mlstudio.CARTRegressor(), "price", metrics.r2_score),
    ],
)
def test_the_score_comes_from_models_that_never_saw_the_rows(estimator, target, metric):
    data = training_data(FRAME, target, estimator.problem)
    folds, predicted = assign_folds(data, 5, np.random.default_rng(0)), np.empty(len(data))
    for fold in range(5):
        model = finish(estimator.training(data.take(np.flatnonzero(folds != fold))))
        predicted[folds == fold] = model.predict(data.X[folds == fold])
    result = final_headline(estimator, data)
    assert result.score == pytest.approx(metric(data.y, predicted))
    assert result.baseline < 0.4 < result.score
    assert len(result.held_out_curve) > 3


def test_an_identifier_does_not_leak_into_the_score(reference):
    table = mlstudio.read_table(reference / "modelling" / "id_leak.csv")
    data = training_data(table, "group", "classification")
    assert 0.35 < final_headline(mlstudio.CARTClassifier(), data).score < 0.65


def test_a_class_of_one_row_is_named(reference):
    table = mlstudio.read_table(reference / "modelling" / "single_member_class.csv")
    result = final_headline(mlstudio.SVC(), training_data(table, "bird", "classification"))
    assert result.score == pytest.approx(30 / 31)
    assert "'heron'" in str(result.notices[0])


def test_tiny_large_and_lopsided_tables(monkeypatch):
    data = training_data(FRAME.drop("price"), "kind", "classification")
    tiny = final_headline(mlstudio.SVC(), data.take(np.arange(4)))
    assert tiny.score is None
    assert str(tiny.method) == "No rows can be held out. That takes more than 5 rows."
    lopsided = replace(data, y=(np.arange(len(data)) == 0).astype(np.int32))
    assert final_headline(mlstudio.SVC(), lopsided).score == pytest.approx(399 / 400)
    monkeypatch.setattr(schemes, "LARGE_TABLE", 300)
    assert "On 80 rows held out" in str(final_headline(mlstudio.SVC(), data).method)


def test_a_take_that_was_refused_gives_the_same_refusal_at_its_next_step():
    take = Take(Staging(table_or_matrix(FRAME.head(2)), "clustering"), mlstudio.KMeans(5))
    for _ in range(2):
        with pytest.raises(mlstudio.InputError, match="5 clusters need"):
            list(take.updates(one_step=True))


@pytest.mark.parametrize("unit", [1e-200, 1, 1e150])
def test_r2_does_not_depend_on_the_unit(unit):
    truth, predicted = np.array([[1.0, 2, 4, 7], [2, 2, 3, 5]])
    found = score_of("regression", truth * unit, predicted * unit)
    assert found == pytest.approx(metrics.r2_score(truth, predicted))
