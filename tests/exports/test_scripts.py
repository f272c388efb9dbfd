"""A copied script or command, when it is run, trains the model of the run that it came from."""

import shlex
from dataclasses import asdict, replace

import numpy as np
import polars as pl
import pytest

import mlstudio
from mlstudio.algorithms.catalog import ALGORITHMS, configured
from mlstudio.cli.main import run
from mlstudio.core.parameters import parameters_of
from mlstudio.core.steps import finish
from mlstudio.data import playground
from mlstudio.data.kinds import with_kind
from mlstudio.data.options import ImportOptions
from mlstudio.data.reading import read_text
from mlstudio.exports.scripts import as_command, as_python
from mlstudio.workflow.recipe import Recipe, recipe_for
from mlstudio.workflow.stage import Staging, prepare
from tests.support import mixed_frame

pytestmark = pytest.mark.filterwarnings("ignore::mlstudio.Notice")

ODD = '-it\'s "$(x)" a=b \\ <b>'
FRAME = mixed_frame(120).with_row_index("id", 1).rename({"mass": ODD})
FRAME = FRAME.with_columns(grade=pl.col("price").rank().cast(int) // 31)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("platformdirs.user_data_path", lambda _: tmp_path / "kept")
    return tmp_path


@pytest.fixture
def file(folder):
    FRAME.write_csv(folder / "my 'trees'.csv")
    return folder / "my 'trees'.csv"


def reproduced(table, estimator, *origin, hold_out=False, validation=None):
    """Both scripts give the very bytes of the run's model file. Returns the recipe."""
    stage = prepare(Staging(table, estimator.problem, hold_out, validation))
    recipe = recipe_for(stage, *origin)

    def content(model):
        features = tuple(type(f)(f.name, f.kind, f.levels) for f in model.features)
        plain = replace(model, encoding=replace(model.encoding, features=features))
        mlstudio.save(estimator.with_model(plain), "compared.mls")
        with open("compared.mls", "rb") as stream:  # noqa: PTH123
            return stream.read()

    expected = content(finish(estimator.training(stage.training), []))
    exec(as_python(recipe, estimator), script := {})
    assert content(script["model"].model_) == expected
    words = shlex.split(as_command(recipe, estimator))
    assert run(words[1:]) == 0
    assert content(mlstudio.load(words[-1]).model_) == expected
    return recipe


def test_an_untouched_file_needs_only_its_name_and_target(file):
    table = mlstudio.read_table(file, target="kind")
    recipe = reproduced(table, mlstudio.SVC(C=4, random_state=7), file)
    assert recipe == Recipe(file, target="kind")
    words = shlex.split(as_command(recipe, mlstudio.SVC(C=4)))[3:-2]
    assert words == ["--target", "kind", "--algorithm", "svm", "--set", "C=4", "--seed", "0"]


def test_options_kinds_roles_exclusions_and_test_rows_are_carried(folder, capsys):
    path, options = folder / "trees.txt", ImportOptions("gbk", "\t", ",", 2, day_first=True)
    text = FRAME.write_csv(separator="\t", decimal_comma=True, date_format="%d/%m/%Y")
    path.write_text("Trees of 2024\n" + text, "gbk")
    table = mlstudio.read_table(path, **asdict(options)).with_target("grade")
    table = table.with_column(with_kind(table.column("id"), "categorical")).with_role(
        ODD, "ignored"
    )
    table = mlstudio.edit_table(table, use=["id"], predict="classes", exclude=[0, 5, 6, 7, 119])
    estimator = mlstudio.RandomForestClassifier(n_estimators=3, max_features=1.0, random_state=5)
    recipe = reproduced(table, estimator, path, options, hold_out=True)
    assert (recipe.copies, recipe.ignore, recipe.predict) == ((), (ODD,), "classes")
    *_, of_python, _, of_command = capsys.readouterr().out.splitlines()
    assert of_command == f"Accuracy on 23 test rows: {float(of_python.split()[-1]):.4f}"


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table,
        lambda table: table.with_target(None),
        lambda table: table.with_target("price"),
        lambda table: table.with_role("grade", "ignored").with_role("price", "ignored"),
    ],
)
def test_a_clusterer_gets_the_same_columns_whatever_was_guessed(file, change):
    assert not reproduced(change(mlstudio.read_table(file)), mlstudio.KMeans(3), file).copies


@pytest.mark.parametrize("known", [True, False])
def test_validation_rows_are_carried(file, folder, known):
    FRAME[::3, ::-1].write_csv(path := folder / "checks.csv")
    table, estimator = mlstudio.read_table(file, target="kind"), mlstudio.CARTClassifier()
    estimator.set_params(pruning="reduced-error")
    origin = file, None, path if known else None
    recipe = reproduced(table, estimator, *origin, validation=mlstudio.read_table(path))
    assert (recipe.validation == path) == known


def test_validation_rows_are_read_as_the_training_rows_were(folder):
    rows = "".join(f"{m}/{d}/2024,{'ab'[m > 6]}\n" for m in range(1, 13) for d in (1, 20))
    (file := folder / "days.csv").write_text(f"day,y\n{rows}")
    (path := folder / "checks.csv").write_text("day,y\n02/11/2024,a\n11/02/2024,b\n")
    table, estimator = mlstudio.read_table(file), mlstudio.CARTClassifier(pruning="reduced-error")
    validation = mlstudio.read_table(path, day_first=False)
    assert reproduced(table, estimator, file, None, path, validation=validation).validation == path


def test_rows_that_are_in_no_file_are_kept_in_one(folder):
    pasted = read_text("a\tb\tc\n1,5\tNA\tx\n2,5\tz\ty\n3,5\t007\tx\n0,5\tz\ty\n")
    for table, estimator in (
        (pasted, mlstudio.C45Classifier()),
        (playground.generate("moons", 60), mlstudio.LogisticRegression()),
        (playground.generate("sine", 60), mlstudio.LinearRegression()),
        (playground.generate("sine", 60), mlstudio.DBSCAN()),
    ):
        assert reproduced(table, estimator).path.is_relative_to(folder / "kept")


@pytest.mark.parametrize(
    "happening", [lambda path: FRAME[1:].write_csv(path), lambda p: p.unlink()]
)
def test_a_file_that_has_changed_since_is_not_relied_on(file, happening):
    table = mlstudio.read_table(file, target="kind")
    happening(file)
    assert reproduced(table, mlstudio.NaiveBayesClassifier(), file).copies


def test_very_many_excluded_rows_do_not_make_a_very_long_command():
    table = mlstudio.edit_table(playground.generate("blobs", 3000), exclude=range(0, 3000, 2))
    estimator = mlstudio.NaiveBayesClassifier()
    assert len(as_command(reproduced(table, estimator, hold_out=True), estimator)) < 400


@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=lambda algorithm: algorithm.__name__)
def test_every_setting_that_the_window_offers_is_read_back(algorithm, file):
    for name, parameter in parameters_of(algorithm).items():
        numbers = [x for x in getattr(parameter, "tune", None) or () if parameter.accepts(x)]
        sizes = [(), (3,), (4, 2)] if hasattr(parameter, "longest") else []
        for value in (*parameter.words, *numbers, *sizes):
            estimator = algorithm(**{name: value})
            words = shlex.split(as_command(Recipe(file), estimator))
            typed = [words[at + 1] for at, word in enumerate(words) if word == "--set"]
            assert configured(algorithm, typed).get_params() == estimator.get_params()
            making = as_python(Recipe(file), estimator).split("\n\n")[-1].partition("model.fit")[0]
            exec(making, script := {"mlstudio": mlstudio})
            assert script["model"].get_params() == estimator.get_params()


def test_a_setting_that_no_command_can_hold_is_said_to_be_so(file):
    estimator = mlstudio.BaggingClassifier(estimator=mlstudio.SVC(C=2), n_estimators=2)
    assert "estimator=mlstudio.SVC(C=2, " in as_python(Recipe(file), estimator)
    with pytest.raises(mlstudio.InputError, match="cannot express the setting estimator"):
        as_command(Recipe(file), estimator)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--exclude 0", "from 1 to 120"),
        ("--exclude 5-121", "from 1 to 120"),
        ("--predict words", "'classes' or 'numbers'"),
        ("--use idd", "no column 'idd'"),
        ("--algorithm kmeans --hold-out-test-rows", "no test rows"),
    ],
)
def test_a_mistaken_option_gets_one_sentence(file, options, reason, capsys):
    assert run(["train", str(file), "--out", "m.mls", *options.split()]) == 1
    assert reason in capsys.readouterr().err


def test_rows_to_exclude_are_positions(file):
    for rows in ([120], [-1], np.ones(120, bool)):
        with pytest.raises(mlstudio.InputError, match="positions from 0 to 119"):
            mlstudio.edit_table(mlstudio.read_table(file), exclude=rows)
