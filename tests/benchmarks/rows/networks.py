"""Both sides have the same settings and standardised columns.

A network trains for a fixed number of epochs, except in the row with early stopping. The
perceptrons each stop by their own rule.
"""

from tests.benchmarks.cases import Row, held_out_score, supervised
from tests.benchmarks.rows.svm import (
    ADULT,
    LETTERS,
    fitting,
    generated,
    predicting,
    share_right,
    standardised,
)

THEIR_DEFAULTS = {
    "hidden_layer_sizes": (100,),
    "learning_rate_init": 0.001,
    "learning_rate": "constant",
    "batch_size": 200,
    "early_stopping": False,
    "n_iter_no_change": 10,
    "random_state": 0,
}


def entrants(timed, name, **given):
    settings = THEIR_DEFAULTS | given
    return {
        "mlstudio": timed("mlstudio", name, scale="none", **settings),
        "scikit-learn": timed("sklearn.neural_network", name, **settings),
    }


def mlp(table, epochs=10, name="MLPClassifier", **given):
    details = "".join(f", {setting}={value}" for setting, value in given.items())
    return Row(
        f"MLP, {table[0]}, max_iter={epochs}{details}",
        table[1],
        entrants(fitting, name, max_iter=epochs, **given),
        held_out_score,
        "accuracy" if name == "MLPClassifier" else "R²",
    )


def perceptron(table):
    both = {
        "mlstudio": fitting("mlstudio", "Perceptron", scale="none"),
        "scikit-learn": fitting("sklearn.linear_model", "Perceptron", n_jobs=-1),
    }
    return Row(f"Perceptron, {table[0]}", table[1], both, held_out_score, "accuracy")


def numbers(seed):
    X, y, test_X, test_y = standardised(*supervised(50_000, 20, 0, seed))
    return X, (y - y.mean()) / y.std(), test_X, (test_y - y.mean()) / y.std()


TWO_CLASSES = generated(50_000, 20, 2)

ROWS = [
    mlp(TWO_CLASSES),
    mlp(TWO_CLASSES, 200, early_stopping=True),
    mlp(
        TWO_CLASSES, 3, solver="sgd", batch_size=32, activation="logistic", learning_rate_init=0.01
    ),
    mlp(generated(10_000, 300, 10), 5, hidden_layer_sizes=(256, 256)),
    mlp(("50,000 x 20, numbers", numbers), name="MLPRegressor", activation="tanh"),
    mlp(ADULT),
    mlp(LETTERS, 20, hidden_layer_sizes=(64, 64)),
    Row(
        f"MLP predict, {TWO_CLASSES[0]}",
        TWO_CLASSES[1],
        entrants(predicting, "MLPClassifier", max_iter=5),
        share_right,
        "accuracy",
    ),
    perceptron(generated(200_000, 50, 2)),
    perceptron(ADULT),
    perceptron(LETTERS),
]
