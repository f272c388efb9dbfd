"""Logistic regression has the same C for all, each entrant's own tolerance, and enough steps."""

import numpy as np

from tests.benchmarks.cases import Row, held_out_score, supervised
from tests.benchmarks.rows.svm import ADULT, LETTERS, REAL, fitting, generated


def logistic(table):
    theirs = "LogisticRegression"
    entrants = {
        "mlstudio": fitting("mlstudio", "LogisticRegression", scale="none"),
        "scikit-learn": fitting("sklearn.linear_model", theirs, max_iter=1000),
        "scikit-learn, Newton": fitting("sklearn.linear_model", theirs, solver="newton-cholesky"),
        "intelex": fitting("sklearnex.linear_model", theirs, max_iter=1000),
    }
    return Row(f"Logistic regression, {table[0]}", table[1], entrants, held_out_score, "accuracy")


def least_squares(name, make):
    modules = {
        "mlstudio": "mlstudio",
        "scikit-learn": "sklearn.linear_model",
        "intelex": "sklearnex.linear_model",
    }
    entrants = {entrant: fitting(module, "LinearRegression") for entrant, module in modules.items()}
    return Row(f"Least squares, {name}", make, entrants, held_out_score, "R²")


def numbers(n_rows, n_columns):
    return f"{n_rows:,} x {n_columns}", lambda seed: supervised(n_rows, n_columns, 0, seed)


def housing(seed):
    """Its indicators add up to 1, so the columns are collinear."""
    import polars as pl

    frame = pl.read_csv(REAL / "california-housing.csv").drop_nulls()
    frame = frame.sample(fraction=1, shuffle=True, seed=seed).to_dummies("ocean_proximity")
    y = frame["median_house_value"].to_numpy()
    X, cut = np.array(frame.drop("median_house_value").to_numpy(), order="C"), len(y) * 4 // 5
    return X[:cut], y[:cut], X[cut:], y[cut:]


ROWS = [
    logistic(generated(500_000, 50, 2)),
    logistic(generated(100_000, 20, 5)),
    logistic(generated(20_000, 300, 2)),
    logistic(ADULT),
    logistic(LETTERS),
    least_squares(*numbers(500_000, 50)),
    least_squares(*numbers(2_000_000, 8)),
    least_squares(*numbers(30_000, 300)),
    least_squares("California housing", housing),
]
