"""The picture is the real model."""

import numpy as np
import pytest
from sklearn.decomposition import PCA

import mlstudio
from mlstudio.data.inputs import training_data
from mlstudio.data.playground import SHAPES, generate
from mlstudio.workflow.picture import marks
from mlstudio.workflow.picture.colours import Paints, class_colour
from mlstudio.workflow.picture.field import fields
from mlstudio.workflow.picture.opening_plane import opening_choice
from mlstudio.workflow.picture.painter import Painter, Request
from mlstudio.workflow.picture.planes import PlaneChoice, plane_for
from mlstudio.workflow.picture.scene import Scene, judge
from mlstudio.workflow.picture.viewport import Viewport
from tests.support import mixed_frame

VIEW = Viewport(-6, 6, -6, 6, 333, 250)
PAINTS = Paints((255, 255, 255), (0, 0, 0))
FRAME = mixed_frame().drop("price")
DATA = training_data(FRAME, "kind", "classification")


@pytest.mark.parametrize("algorithm", [mlstudio.SVC, mlstudio.CARTClassifier, mlstudio.KMeans])
def test_the_finest_field_holds_the_models_own_prediction_for_each_pixel(algorithm):
    table = generate("moons")
    model, data = algorithm().fit(table).model_, training_data(table, None, algorithm.problem)
    plane = plane_for(data, PlaneChoice(0, 1))
    *coarser, finest = fields(model, plane, VIEW, (0, 1))
    rows, columns = np.indices((VIEW.height, VIEW.width)).reshape(2, -1)
    direct = model.predict(np.column_stack(VIEW.to_plane(columns + 0.5, rows + 0.5)))
    assert [field.shift for field in (*coarser, finest)] == [4, 3, 2, 1, 0]
    assert np.mean(finest.zone[rows, columns] >> 1 == direct) > 0.999


def test_a_slice_holds_the_other_features_at_their_median_or_mode_or_at_a_row():
    at = np.array([1.5]), np.array([7.2])
    typical = plane_for(DATA, PlaneChoice(0, 4)).rows(*at)[0]
    assert typical.tolist() == [1.5, *np.median(DATA.X[:, 1:4], axis=0), 2]
    assert (
        plane_for(DATA, PlaneChoice(0, 1)).rows(*at)[0, 4]
        == np.bincount(DATA.X[:, 4][DATA.X[:, 4] >= 0].astype(int)).argmax()
    )
    np.testing.assert_array_equal(
        plane_for(DATA, PlaneChoice(0, 1, anchor=9)).rows(*at)[0, 2:], DATA.X[9, 2:]
    )


@pytest.mark.parametrize("shape", [(200, 5), (60, 700)])
def test_components_are_scikit_learns_and_the_plane_maps_back(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(shape[0], 2)) * (3, 1.5) @ rng.normal(size=(2, shape[1])) + rng.normal(
        size=shape
    )
    plane = plane_for(training_data(X, None, "clustering"), PlaneChoice(0, 1, components=True))
    places = plane.locate(X)
    expected = PCA(2, svd_solver="full").fit_transform((X - X.mean(axis=0)) / X.std(axis=0))
    np.testing.assert_allclose(np.abs(places), np.abs(expected.T), atol=1e-6)
    np.testing.assert_allclose(plane.locate(plane.rows(*places)), places, atol=1e-9)


def test_the_plot_opens_on_the_pair_that_tells_the_classes_apart():
    X = np.random.default_rng(0).normal(size=(900, 8))
    choice = opening_choice(training_data(X, (X[:, 2] > 0) ^ (X[:, 6] > 0), "classification"))
    assert (choice.x, choice.y) == (2, 6)


def test_wrong_rows_are_marked_from_their_true_prediction_and_not_from_the_slice():
    estimator = mlstudio.CARTClassifier(max_depth=1).fit(FRAME, "kind")
    verdict = judge(Scene(DATA, PlaneChoice(2, 4)), estimator.model_)
    np.testing.assert_array_equal(
        verdict.marks & marks.WRONG > 0, estimator.predict(FRAME) != FRAME["kind"].to_numpy()
    )


def test_the_rows_marked_for_the_margin_are_the_support_vectors():
    table = generate("moons")
    estimator = mlstudio.SVC(tol=1e-6).fit(table)
    verdict = judge(
        Scene(training_data(table, None, "classification"), PlaneChoice(0, 1)), estimator.model_
    )
    marked = set(np.flatnonzero(verdict.marks & (marks.SUPPORT | marks.VIOLATOR)))
    assert set(estimator.support_) <= marked
    assert len(marked) < 1.1 * len(estimator.support_)


def test_points_are_drawn_where_they_lie_and_can_be_found_again():
    X = np.array([[-4.0, 3], [4, -3], [100, 0], [np.nan, 0]])
    scene = Scene(training_data(X, [0, 1, 0, 1], "classification"), PlaneChoice(0, 1))
    [picture] = Painter().pictures(Request(scene, VIEW, PAINTS))
    for row in (0, 1):
        column, line = VIEW.to_pixel(*X[row])
        assert tuple(picture.image[line, column, :3]) == class_colour(row)
        assert picture.row_at(*X[row] + 0.1) == row
    assert picture.row_at(0, 0) is picture.row_at(-99, 99) is None
    assert scene.n_unplaced == 1


def test_in_a_crowd_sorted_by_class_no_class_hides_the_other():
    X = np.random.default_rng(0).uniform(-1, 1, (200_000, 2))
    data = training_data(X, np.arange(len(X)) >= len(X) / 2, "classification")
    [picture] = Painter().pictures(Request(Scene(data, PlaneChoice(0, 1)), VIEW, PAINTS))
    assert data.y[picture.owners[picture.owners >= 0]].mean() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("shape", SHAPES)
def test_generated_shapes_follow_their_seed_and_can_be_learned(shape):
    table = generate(shape, 600, 0.05, seed=1)
    assert table.to_polars().equals(generate(shape, 600, 0.05, seed=1).to_polars())
    tree = mlstudio.CARTRegressor() if table.problem == "regression" else mlstudio.CARTClassifier()
    assert tree.fit(table).score(generate(shape, 600, 0.05, seed=1)) > 0.9


def test_a_single_feature_gets_the_target_as_its_y_axis_once_numbers_are_predicted():
    X, y = np.arange(8.0)[:, None], np.arange(8) % 3
    classes, numbers = (training_data(X, y, kind) for kind in ("classification", "regression"))
    assert opening_choice(classes).carried(classes, classes) == opening_choice(classes)
    assert opening_choice(classes).carried(classes, numbers) is None
