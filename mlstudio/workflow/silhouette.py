"""The silhouette of any table and any labels."""

from typing import Any

from mlstudio.data.encoding import fit_encoding
from mlstudio.data.inputs import training_data
from mlstudio.models.silhouette import silhouettes


def silhouette_score(X: Any, labels: Any) -> float:
    """The mean silhouette, with Euclidean distances in the units of X."""
    _, encoded = fit_encoding(training_data(X, None, "clustering"), native=False)
    return float(silhouettes(encoded.X, labels).mean())
