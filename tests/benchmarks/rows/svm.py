"""Every entrant has the same C and gamma, its own default tolerance, and standardised columns."""

from importlib import import_module
from pathlib import Path

import numpy as np

from tests.benchmarks.cases import Row, held_out_score, supervised

REAL = Path(__file__).resolve().parents[4] / "shared" / "data" / "real"


def standardised(X, y, test_X, test_y):
    mean, deviation = X.mean(axis=0), X.std(axis=0)
    deviation[deviation == 0] = 1
    return (X - mean) / deviation, y, (test_X - mean) / deviation, test_y


def generated(n_rows, n_columns, n_classes):
    name = f"{n_rows:,} x {n_columns}, {n_classes} classes"
    return name, lambda seed: standardised(*supervised(n_rows, n_columns, n_classes, seed))


def real(name, file, target, **options):
    def make(seed):
        import polars as pl

        text = (REAL / file).read_bytes().replace(b", ", b",").strip()
        frame = pl.read_csv(text, infer_schema_length=None, **options)
        frame = frame.sample(fraction=1, shuffle=True, seed=seed)
        y = np.unique(frame[:, target].to_numpy(), return_inverse=True)[1]
        features = frame.drop(frame.columns[target])
        dummies = features.to_dummies(pl.selectors.string())
        X, cut = dummies.to_numpy(order="c").astype(float), len(frame) * 4 // 5
        return standardised(X[:cut], y[:cut], X[cut:], y[cut:])

    return name, make


def fitting(module, name, **settings):
    def entrant(X, y, test_X, test_y):
        model = getattr(import_module(module), name)(**settings)

        def work():
            model.fit(X, y)
            return model

        return work

    return entrant


def predicting(module, name, **settings):
    def entrant(X, y, test_X, test_y):
        model = fitting(module, name, **settings)(X, y, test_X, test_y)()
        return lambda: model.predict(test_X)

    return entrant


def linear(table, loss, C=1):
    entrants = {
        "mlstudio": fitting("mlstudio", "LinearSVC", C=C, loss=loss, scale="none"),
        "scikit-learn": fitting("sklearn.svm", "LinearSVC", C=C, loss=loss),
        "snapml": fitting(
            "snapml",
            "SupportVectorMachine",
            regularizer=1 / C,
            loss=loss,
            fit_intercept=True,
            n_jobs=2,
        ),
    }
    name = f"Linear SVM, {loss.replace('_', ' ')}, {table[0]}, C={C}"
    return Row(name, table[1], entrants, held_out_score, "accuracy")


def radial(table, timed=fitting, C=1):
    entrants = {
        "mlstudio": timed("mlstudio", "SVC", C=C, scale="none"),
        "scikit-learn": timed("sklearn.svm", "SVC", C=C),
        "intelex": timed("sklearnex.svm", "SVC", C=C),
    }
    if timed is fitting:
        return Row(
            f"RBF SVM fit, {table[0]}, C={C}", table[1], entrants, held_out_score, "accuracy"
        )
    return Row(f"RBF SVM predict, {table[0]}", table[1], entrants, share_right, "accuracy")


def share_right(predicted, X, y, test_X, test_y):
    return np.mean(predicted == test_y)


ADULT = real("adult", "adult-train.csv", -1, has_header=False)
LETTERS = real("letters", "letter-recognition.csv", 0)

ROWS = [
    linear(generated(200_000, 50, 2), "squared_hinge"),
    linear(generated(200_000, 50, 2), "hinge"),
    linear(generated(20_000, 300, 2), "squared_hinge", C=0.1),
    linear(generated(50_000, 20, 5), "hinge"),
    linear(ADULT, "squared_hinge"),
    linear(ADULT, "hinge"),
    linear(LETTERS, "squared_hinge"),
    radial(generated(15_000, 20, 2)),
    radial(generated(15_000, 20, 2), predicting),
    radial(generated(15_000, 20, 2), C=100),
    radial(generated(8_000, 100, 4)),
    radial(ADULT),
    radial(LETTERS, C=10),
    radial(LETTERS, predicting),
]
