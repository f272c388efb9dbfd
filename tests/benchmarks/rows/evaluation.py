"""Ten-fold cross-validation with every metric, on all cores, with scaling fitted in each fold."""

from importlib import import_module

from tests.benchmarks.rows.trees import table_row

METRICS = ["accuracy", "balanced_accuracy", "roc_auc_ovr", "neg_log_loss"]
METRICS += ["precision_macro", "recall_macro", "f1_macro"]


def ours(name, **settings):
    def entrant(X, y, *_):
        import mlstudio

        model = getattr(mlstudio, name)(**settings)
        return lambda: mlstudio.evaluate(model, X, y, folds=10).metrics["accuracy"]

    return entrant


def theirs(module, name, scaled=False, **settings):
    def entrant(X, y, *_):
        from sklearn.model_selection import StratifiedKFold, cross_validate
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        model = getattr(import_module(f"sklearn.{module}"), name)(**settings)
        model = make_pipeline(StandardScaler(), model) if scaled else model
        folds = StratifiedKFold(10, shuffle=True, random_state=0)

        def work(rows=slice(None)):
            scores = cross_validate(model, X[rows], y[rows], cv=folds, scoring=METRICS, n_jobs=-1)
            return scores["test_accuracy"].mean()

        work(slice(500))  # Starting its processes is not timed.
        return work

    return entrant


def row(title, shape, mine, peer):
    entrants = {"mlstudio": mine, "scikit-learn": peer}
    return table_row(f"Ten folds of {title}", shape, entrants, lambda accuracy, *_: accuracy)


ROWS = [
    row(
        "CART",
        (20_000, 20, 2),
        ours("CARTClassifier", max_depth=10),
        theirs("tree", "DecisionTreeClassifier", max_depth=10),
    ),
    row(
        "a forest",
        (3000, 20, 2),
        ours("RandomForestClassifier", n_estimators=100),
        theirs("ensemble", "RandomForestClassifier"),
    ),
    row(
        "logistic regression",
        (50_000, 20, 2),
        ours("LogisticRegression"),
        theirs("linear_model", "LogisticRegression", scaled=True),
    ),
    row(
        "kNN",
        (10_000, 20, 2),
        ours("KNeighborsClassifier", n_neighbors=5),
        theirs("neighbors", "KNeighborsClassifier", scaled=True),
    ),
]
