"""Keeps a sample model file of each algorithm that has none yet: python -m tests.exports.release

It also keeps a sample project of the present version, if there is none.

A sample is never rewritten, as it stands for what users saved with that version of the format.
"""

import json
import warnings
from pathlib import Path

import mlstudio
from mlstudio.algorithms.catalog import ALGORITHMS
from mlstudio.exports.model_file import VERSION
from tests.exports.projects import keep_sample
from tests.support import mixed_frame

RELEASED = Path(__file__).with_name("released")
SMALL = {"n_estimators": 3, "hidden_layer_sizes": (4,)}


def main():
    warnings.simplefilter("ignore", mlstudio.Notice)
    folder = RELEASED / f"version-{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    frame, rows = mixed_frame(80), mixed_frame(12, seed=1).drop("kind", "price")
    record = folder / "predictions.json"
    if not record.exists():
        rows.write_csv(folder / "rows.csv")
    predictions = json.loads(record.read_text()) if record.exists() else {}
    for algorithm in ALGORITHMS:
        if algorithm.__name__ not in predictions:
            settings = {name: value for name, value in SMALL.items() if hasattr(algorithm, name)}
            target = frame["price" if algorithm.problem == "regression" else "kind"]
            estimator = algorithm(**settings).fit(frame.drop("kind", "price"), target)
            mlstudio.save(estimator, folder / f"{algorithm.__name__}.mls")
            predictions[algorithm.__name__] = estimator.predict(rows).tolist()
    lines = (f"  {json.dumps(name)}: {json.dumps(values)}" for name, values in predictions.items())
    record.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    keep_sample(RELEASED)


if __name__ == "__main__":
    main()
