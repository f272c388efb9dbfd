"""A small file of new rows is read as the training file was."""

import numpy as np
import pytest

import mlstudio
from mlstudio.core.errors import InputError
from mlstudio.data.new_rows import NewRows
from mlstudio.data.options import ImportOptions
from mlstudio.data.preparing import dataset_from
from mlstudio.data.reading import read_like, read_text
from mlstudio.workflow.predict.predictions import predicted_batches

HEADER = "amount,day,sex,rooms"
ROWS = "".join(
    f'"{"NA" if n == 3 else f"{1000 + 37 * n:,}.5"}",{n % 28 + 1}/02/2024,'
    f"{('male', 'female', 'NA')[n % 3]},{('1', '2', '3+', 'None')[n % 4]},{n * 1.5 + n % 4}\n"
    for n in range(40)
)


@pytest.fixture
def predict(tmp_path):
    def run(new, training=f"{HEADER},y\n{ROWS}"):
        model = (
            mlstudio.KNeighborsRegressor(weights="distance").fit(read_text(training)).fitted_model()
        )
        path = tmp_path / "new.csv"
        path.write_text(new)
        rows = NewRows(path, model.features, ImportOptions())
        (batch,) = predicted_batches(model, rows, [])
        return batch["prediction"].to_list(), " ".join(map(str, rows.notices()))

    return run


@pytest.mark.parametrize(
    ("row", "plain", "notice"),
    [
        ('"1,234",2024-02-03,male,1', "1234,2024-02-03,male,1", ""),
        ("1234,03/02/2024,male,1", "1234,2024-02-03,male,1", ""),
        ("NA,NA,NA,2", ",,,2", ""),
        (",,female,", "?,?,female,?", ""),
        ("1234,,,", "1234,?,?,?", ""),
    ],
)
def test_one_row(predict, row, plain, notice):
    found, said = predict(f"{HEADER}\n{row}\n")
    assert len(found) == 1 and found == predict(f"{HEADER}\n{plain}\n")[0]
    assert notice in said and bool(said) == bool(notice)


def test_a_category_stays_one_among_numbers(predict):
    rows = [f"1234,2024-02-03,male,{rooms}\n" for rooms in ("1", "None", "3+")]
    few, all_ = (predict(HEADER + "\n" + "".join(some))[0] for some in (rows[:2], rows))
    assert few == all_[:2]


def test_without_a_header(predict):
    with pytest.raises(InputError, match=r"no header.*'amount'"):
        predict("1234,2024-02-03,male,1\n")
    gapped, filled = (predict(f"{gap},2024-02-03,male,1,5\n", ROWS)[0] for gap in ("", "?"))
    assert gapped == filled


GERMAN = "amount;day;y\n1,5;13/02/2024;1\n2,25;01/03/2024;2\n1.300,5;02/03/2024;4\n"
AMERICAN = "amount,day,y\n1.5,02/13/2024,1\n2.25,03/01/2024,2\n1300.5,03/02/2024,4\n"
SILENT = "amount,day,y\n1,2024-02-13,1\n2,2024-03-01,2\n1300,2024-03-02,4\n"


@pytest.mark.parametrize(
    ("training", "new", "options", "amount", "day", "notice"),
    [
        (GERMAN, "1.234|01/02/2024|", {}, 1234, "2024-02-01", ""),
        (AMERICAN, "1.234|01/02/2024|", {}, 1.234, "2024-01-02", ""),
        (AMERICAN, "1,234|01/02/2024|", {}, 1234, "2024-01-02", ""),
        (GERMAN, "1.234|01/02/2024|\n0.5|01/31/2024|", {}, 1.234, "2024-01-02", ""),
        (GERMAN, "1.234|01/02/2024|12.75", {}, 1.234, "2024-02-01", ""),
        (
            GERMAN,
            "1.234|01/02/2024|",
            {"decimal": ".", "day_first": False},
            1.234,
            "2024-01-02",
            "",
        ),
        (SILENT, "1,234|2024-02-01|", {}, 1234, "2024-02-01", "1,234 was read as 1234"),
        (SILENT, "1|01/02/2024|", {}, 1, "2024-02-01", "was read as 2024-02-01"),
        (AMERICAN, "1,234;2024-02-01;", {}, 1234, "2024-02-01", "1,234 was read as 1234"),
    ],
)
def test_a_saved_model_settles_what_the_new_file_does_not(
    tmp_path, training, new, options, amount, day, notice
):
    model = mlstudio.CARTRegressor().fit(read_text(training, kinds={"y": "numeric"}), "y")
    mlstudio.save(model, tmp_path / "m.mls")
    features = mlstudio.load(tmp_path / "m.mls").fitted_model().features
    header = "amount;day;extra" if ";" in new else "amount|day|extra"
    rows = NewRows(f"{header}\n{new}\n", features, ImportOptions(**options))
    (batch,) = rows
    assert (batch.values["amount"][0], str(batch.values["day"][0].date())) == (amount, day)
    said = " ".join(map(str, rows.notices()))
    assert notice in said and bool(said) == bool(notice)


def test_a_test_file_is_read_as_the_training_file_was(tmp_path):
    model = mlstudio.CARTRegressor().fit(read_text(GERMAN, kinds={"y": "numeric"}), "y")
    (tmp_path / "test.csv").write_text("amount,day,y\n1.234,01/02/2024,1\n")
    table = read_like(tmp_path / "test.csv", model.fitted_model().features)
    assert table.column("amount").values[0] == 1234 and not table.notices


def test_a_mark_is_missing_only_if_it_was_in_training(predict):
    _, said = predict(f"{HEADER}\n1,,NA,1\n1,,other,1\n1,,NA,1\n")
    assert said == "'sex' holds 'other' in 1 row: new to the model, so read as missing."
    regions = "size,region,y\n" + "".join(
        f"{n},{('EU', 'AS')[n % 2]},{n}\n" for n in range(5, 0, -1)
    )
    assert "'region' holds 'NA' in 1 row" in predict("size,region\n3,NA\n", regions)[1]


def test_lacking_columns_are_named_with_the_near_match(predict):
    with pytest.raises(InputError, match=r"needs a column 'rooms'.*did you mean 'Rooms'"):
        predict("amount,day,sex,Rooms\n1,,male,1\n")
    with pytest.raises(InputError, match=r"lacks 'day', 'rooms'.*is 'room' meant as 'rooms'"):
        predict("amount,sex,room\n1,male,1\n")


def test_each_reference_file_gives_the_rows_that_it_trained_on(reference):
    checked = 0
    for path in sorted((reference / "files").iterdir()):
        try:
            data = dataset_from(mlstudio.read_table(path), "clustering")
        except InputError:
            continue
        batches = NewRows(path, data.features, ImportOptions(), streamed=True)
        X = np.concatenate([rows.X for rows in batches])
        assert np.array_equal(X, data.X, equal_nan=True), path.name
        checked += 1
    assert checked > 20


CONTINENTAL = "amount;day;y\n" + "".join(f"{n},5;02/{n}/2024;{n * 1.5:.0f}\n" for n in range(1, 29))
OPEN, PLAIN = "day,amount\n02/03/2024,1.234\n", {"amount": [1234], "day": ["2024-02-03"]}


@pytest.fixture
def continental():
    table = read_text(CONTINENTAL, target="y")
    return table, mlstudio.LinearRegression(alpha=1.0).fit(table)


def test_a_file_is_read_like_the_model_or_its_table(continental, tmp_path, recwarn):
    (path := tmp_path / "new.csv").write_text(OPEN)
    model = continental[1]
    for like in continental:
        assert model.predict(mlstudio.read_table(path, like=like)) == model.predict(PLAIN)
    model.predict(mlstudio.read_table(path, decimal=".", day_first=True))
    assert not recwarn
    with pytest.raises(InputError, match="trained model"):
        mlstudio.read_table(path, like="model.mls")


def test_a_guess_against_the_training_file_is_warned_of(continental):
    with pytest.warns(mlstudio.Notice, match="like=model") as said:
        continental[1].predict(read_text(OPEN))
    assert [str(notice.message).split("'")[1] for notice in said] == ["amount", "day"]


@pytest.mark.parametrize("day", ["02/03/2024", 20240203, 1706918400])
def test_a_frames_text_and_compact_dates_are_read_as_in_training(continental, day):
    model = continental[1]
    assert model.predict({"amount": ["1.234"], "day": [day]}) == model.predict(PLAIN)
