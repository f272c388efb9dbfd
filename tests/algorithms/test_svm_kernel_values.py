"""The vectorised kernel functions, at sizes that leave blocks and tiles partly filled."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import polynomial_kernel

from mlstudio.kernels.similarities import Similarity, expand
from mlstudio.kernels.team import split


def weighted_sums(X, points, weights, similarity):
    out, n = np.empty((len(X), 1)), len(points)
    machine = points, np.arange(n), np.array([0, n // 3, n]), weights[None], np.zeros(1)
    expand(split(len(X)), X, *machine, similarity, out)
    return out[:, 0]


def test_the_exponential_keeps_its_digits_and_underflows_to_zero():
    x = np.r_[np.linspace(0, 24, 5001), 26, 1e3, 1e150][:, None]
    found = weighted_sums(x, np.zeros((1, 1)), np.ones(1), Similarity(True, 1.0, 1, 0.0))
    np.testing.assert_allclose(found[:-3], np.exp(-(x[:-3, 0] ** 2)), rtol=2e-13)
    assert found[0] == 1
    assert not found[-3:].any()


@pytest.mark.parametrize(
    ("n_rows", "n_points", "n_columns"), [(1, 1, 1), (33, 65, 7), (70, 200, 30)]
)
@pytest.mark.parametrize("radial", [True, False])
def test_sums_match_the_definition(radial, n_rows, n_points, n_columns):
    rng = np.random.default_rng(0)
    X, points = rng.normal(size=(n_rows, n_columns)), rng.normal(size=(n_points, n_columns))
    weights = rng.normal(size=n_points)
    if radial:
        values = np.exp(-0.1 * np.square(X[:, None] - points).sum(axis=2))
    else:
        values = polynomial_kernel(X, points, degree=4, gamma=0.1, coef0=1.5)
    found = weighted_sums(X, points, weights, Similarity(radial, 0.1, 4, 1.5))
    np.testing.assert_allclose(found, values @ weights, rtol=1e-11, atol=1e-12)
