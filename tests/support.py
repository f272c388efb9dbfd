"""Tables and checks that several test files share."""

import tracemalloc

import numpy as np
import onnxruntime
import polars as pl

import mlstudio
from mlstudio.data.inputs import training_data
from mlstudio.exports.formats import write_export

SHAPES = ("aggregation", "chameleon-t4-8k", "compound", "jain", "s1", "spiral")


def mixed_frame(n_rows=400, seed=0):
    """Numbers in unlike units, a date, categories and gaps, with a target of each sort."""
    rng = np.random.default_rng(seed)
    group = rng.integers(3, size=n_rows)
    length = rng.normal(4 * group, 1)
    colours = np.array(["red", "绿", "it's <b>blue</b>"])
    colour = np.where(rng.random(n_rows) < 0.8, group, rng.integers(3, size=n_rows))

    def with_gaps(values):
        return pl.Series(values).scatter(np.flatnonzero(rng.random(n_rows) < 0.06), None)

    return pl.DataFrame(
        {
            "length": with_gaps(length),
            "mass": rng.normal(3000 + 900 * (group == 1), 200),
            "prediction": rng.normal(size=n_rows),
            "day": pl.Series(19_000 + 40 * group + rng.integers(60, size=n_rows)).cast(pl.Date),
            "colour": with_gaps(colours[colour]),
            "kind": np.array(["oak", "ash", "elm"])[group],
            "price": 2 * length + 3 * (colour == 0) + rng.normal(0, 0.5, n_rows),
        }
    )


def onnx_outputs(estimator, frame, folder):
    """Export, then run the graph on the raw columns of a polars frame."""
    write_export(estimator, folder / "model.onnx")
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    feed = {}
    for entry in session.get_inputs():
        column = frame[entry.name]
        if entry.type == "tensor(string)":
            feed[entry.name] = column.cast(pl.String).fill_null("").to_numpy()
        elif column.dtype.is_temporal():
            feed[entry.name] = (column.dt.epoch("us") / 1e6).to_numpy()
        else:
            feed[entry.name] = column.cast(pl.Float64).to_numpy()
    return session.run(None, feed)


def shape_rows(reference, name):
    frame = pl.read_csv(reference / "real" / "shapes" / f"{name}.csv", infer_schema_length=None)
    return frame[:, :2].to_numpy().astype(float)


def tied_rows(n_rows, n_columns, n_values, seed=0):
    """Whole numbers below ``n_values``, so full of ties and duplicates; or for 0, normal ones."""
    rng, shape = np.random.default_rng(seed), (n_rows, n_columns)
    return rng.integers(n_values, size=shape).astype(float) if n_values else rng.normal(size=shape)


def members(labels):
    """The rows of each label, counted from 1 as in the books."""
    return [(np.flatnonzero(labels == label) + 1).tolist() for label in np.unique(labels)]


def film_of(clusterer, X):
    steps = clusterer.training(training_data(X, None, "clustering"))
    return [(step, step.snapshot()) for step in steps if getattr(step, "snapshot", None)]


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def real_split(reference, name, target):
    """A real table's features and target as polars objects: three quarters, then the rest."""
    table = mlstudio.read_table(reference / "real" / f"{name}.csv")
    table = table.with_target(table.columns[target].name if isinstance(target, int) else target)
    frame = table.to_polars().with_columns(
        (pl.selectors.enum() | pl.selectors.categorical()).cast(pl.String)
    )
    frame, cut = frame.sample(fraction=1, shuffle=True, seed=0), len(frame) * 3 // 4
    X, y = frame.select(column.name for column in table.features), frame[table.target.name]
    return X[:cut], y[:cut], X[cut:], y[cut:]
