"""Normal densities on numeric tables, with the variance that scikit-learn uses."""

from tests.benchmarks.cases import Row, held_out_score
from tests.benchmarks.rows.svm import LETTERS, fitting, generated

ENTRANTS = {
    "mlstudio": fitting("mlstudio", "NaiveBayesClassifier", variance="population"),
    "scikit-learn": fitting("sklearn.naive_bayes", "GaussianNB"),
}


def on_training_rows(entrant):
    def predicting(X, y, test_X, test_y):
        model = entrant(X, y, test_X, test_y)()
        return lambda: model.predict(X)

    return predicting


def rows(name, make):
    yield Row(f"Naive Bayes fit, {name}", make, ENTRANTS, held_out_score, "accuracy")
    predictors = {name: on_training_rows(entrant) for name, entrant in ENTRANTS.items()}
    yield Row(
        f"Naive Bayes predict, {name}",
        make,
        predictors,
        lambda predicted, X, y, *_: (predicted == y).mean(),
        "accuracy",
    )


ROWS = [*rows(*generated(1_000_000, 30, 2)), *rows(*generated(200_000, 8, 5)), *rows(*LETTERS)]
