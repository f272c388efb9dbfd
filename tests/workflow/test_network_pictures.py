"""What the pages of networks draw, and the comparison of restarts with annealing."""

import numpy as np
import pytest

from mlstudio import MLPClassifier, MLPRegressor, Perceptron
from mlstudio.core.steps import finish
from mlstudio.data.inputs import training_data
from mlstudio.data.playground import generate
from mlstudio.workflow.explain.network_picture import NEGATIVE, POSITIVE, NetworkPicture, as_network
from mlstudio.workflow.explain.network_trials import best_of, compare, with_annealing, with_restarts
from mlstudio.workflow.picture.planes import TARGET, PlaneChoice
from mlstudio.workflow.picture.scene import Scene
from tests.support import mixed_frame

ACROSS = PlaneChoice(0, 1)


def pictured(estimator, table, choice=ACROSS, target=None):
    data = training_data(table, target, estimator.problem)
    model = finish(estimator.training(data))
    return NetworkPicture(model, Scene(data, choice)), model, data


def test_a_units_map_is_its_output_under_each_row():
    estimator = MLPClassifier(hidden_layer_sizes=(5, 3), activation="tanh")
    picture, model, data = pictured(estimator, generate("moons"))
    first, second, _ = model.learned.layers()
    hidden = np.tanh(model.encoding.apply(data.X) @ first[:, :-1].T + first[:, -1])
    outputs = np.tanh(hidden @ second[1, :-1] + second[1, -1])
    unit = picture.unit((2, 1))
    columns, rows = (unit.dots * len(unit.map)).astype(int).T
    pixels = unit.map[rows, columns]
    drawn = np.where((pixels[:, :3] == POSITIVE).all(axis=1), 1, -1) * pixels[:, 3] / 230
    assert np.abs(drawn - outputs).mean() < 0.03
    assert unit.links[0][1] == second[1, -1]
    assert {str(name): w for name, w in unit.links[1:]} == {
        f"Unit 1.{j + 1}": second[1, j] for j in range(5)
    }
    leaving = {str(name): weight for name, weight in picture.unit((0, 1)).links}
    assert leaving == {f"Unit 1.{j + 1}": first[j, 1] for j in range(5)}


def test_a_wide_layer_shows_the_stretch_that_it_is_scrolled_to():
    picture, model, _ = pictured(MLPClassifier(hidden_layer_sizes=(30, 20)), generate("blobs"))
    layers = picture.layers(8, {1: 5, 2: 100})
    assert [(layer.first, len(layer.maps)) for layer in layers] == [(0, 2), (5, 8), (12, 8), (0, 3)]
    np.testing.assert_array_equal(layers[2].weights, model.learned.layers()[1][12:, 5:13])
    assert layers[3].names == ["A", "B", "C"]


def test_inputs_are_named_with_their_categories_and_derivations():
    frame = mixed_frame().select("length", "colour", "mass", "price")
    estimator = MLPRegressor(squares=True, products=True, sines=True)
    names = pictured(estimator, frame, target="price")[0].layers(20, {})[0].names
    assert "colour=绿" in names[1:4]
    assert names[4:] == ["mass", "length²", "mass²", "length × mass", "sin length", "sin mass"]


def test_where_the_plot_shows_a_curve_a_unit_is_a_curve():
    picture, _, _ = pictured(MLPRegressor(), generate("line"), PlaneChoice(0, TARGET))
    image = picture.layers(8, {})[0].maps[0]
    assert tuple(image[4, -1, :3]) == POSITIVE
    assert tuple(image[-5, 0, :3]) == NEGATIVE
    assert image[4, -1, 3] > 0 == image[4, 0, 3]


@pytest.mark.parametrize("shape", ["moons", "blobs"])
def test_a_perceptron_is_the_same_model_as_a_network(shape):
    _, model, data = pictured(Perceptron(), generate(shape))
    X = model.encoding.apply(data.X)
    shares = as_network(model.learned).probabilities(X)
    np.testing.assert_allclose(shares, model.learned.probabilities(X), atol=1e-12)


def test_adopting_a_way_gives_the_best_network_that_the_comparison_found():
    data = training_data(generate("spirals"), None, "classification")
    estimator = MLPClassifier(hidden_layer_sizes=(5, 5), n_init=4)
    *partial, found = compare(estimator, data)
    assert [result.complete for result in [*partial, found]] == [False] * 7 + [True]
    assert found.restarts[0].descent == found.annealing[0].descent
    assert [trial.descent.shaken for trial in found.annealing] == [False, True, True, True]
    for way, trials in ((with_restarts, found.restarts), (with_annealing, found.annealing)):
        adopted = finish(way(estimator, 4).training(data))
        np.testing.assert_array_equal(
            adopted.learned.weights, best_of(trials).model.learned.weights
        )
