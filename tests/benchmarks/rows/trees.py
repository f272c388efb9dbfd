"""Single trees. CART is grown in full, as its peers are; C4.5 is pruned, as J48 is."""

import os
import re
import subprocess
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np

from tests.benchmarks.cases import Row, held_out_score, supervised

CORES = os.cpu_count()
WEKA = "/usr/share/java/weka.jar"


def fitting(module, name, **settings):
    """``name`` may hold ``{}``, for "Classifier" or "Regressor"."""

    def entrant(X, y, *_):
        kind = "Regressor" if y.dtype.kind == "f" else "Classifier"
        model = getattr(import_module(module), name.format(kind))(**settings)
        return lambda: model.fit(X, y)

    return entrant


def predicting(fit):
    def entrant(X, y, test_X, test_y):
        model = fit(X, y)()
        return lambda: (model.predict(X), model)[1]

    return entrant


def table_row(title, shape, entrants, quality=held_out_score):
    n_rows, n_columns, n_classes = shape
    target = f"{n_classes} classes" if n_classes else "numbers"
    return Row(
        f"{title}, {n_rows:,} x {n_columns}, {target}",
        lambda seed: supervised(*shape, seed),
        entrants,
        quality,
        "held-out accuracy" if n_classes else "held-out R²",
    )


class J48Result:
    """Weka runs in a process of its own, and says how long building the tree took."""

    def __init__(self, output):
        self.seconds = float(re.search(r"Time taken to build model: ([\d.]+)", output)[1])
        percents = re.findall(r"Correctly Classified Instances +\d+ +([\d.]+)", output)
        self.accuracy = float(percents[-1]) / 100


def j48(X, y, test_X, test_y):
    columns = [f"@attribute x{j} numeric" for j in range(X.shape[1])]
    classes = ",".join(map(str, np.unique(y)))
    header = "\n".join(["@relation r", *columns, f"@attribute y {{{classes}}}", "@data"])

    def work():
        with tempfile.TemporaryDirectory() as folder:
            train, test = Path(folder, "train.arff"), Path(folder, "test.arff")
            for path, table in (train, np.c_[X, y]), (test, np.c_[test_X, test_y]):
                np.savetxt(path, table, "%.17g", ",", header=header, comments="")
            command = ["java", "-cp", WEKA, "weka.classifiers.trees.J48", "-t", train, "-T", test]
            return J48Result(subprocess.check_output(command, text=True))

    return work


def accuracy_of_either(result, *data):
    return result.accuracy if isinstance(result, J48Result) else held_out_score(result, *data)


CART = {
    "mlstudio": fitting("mlstudio", "CART{}", pruning="none"),
    "snapml": fitting(
        "snapml", "DecisionTree{}", n_jobs=CORES, use_histograms=False, random_state=0
    ),
    "scikit-learn": fitting("sklearn.tree", "DecisionTree{}", random_state=0),
}
CART_PREDICTING = {name: predicting(fit) for name, fit in CART.items()}
C45 = {"mlstudio": fitting("mlstudio", "C45Classifier"), "Weka J48": j48}

ROWS = [
    table_row("CART", (200_000, 20, 2), CART),
    table_row("CART", (200_000, 20, 0), CART),
    table_row("CART", (50_000, 60, 8), CART),
    table_row("CART prediction", (200_000, 20, 2), CART_PREDICTING),
    table_row("C4.5", (100_000, 20, 2), C45, accuracy_of_either),
]
