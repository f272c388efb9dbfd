"""A small file of new rows is read as the training file was."""

import pytest

import mlstudio
from mlstudio.core.errors import InputError
from mlstudio.data.options import ImportOptions
from mlstudio.data.reading import read_text
from mlstudio.workflow.predictions import predicted_rows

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
        path, notices = tmp_path / "new.csv", []
        path.write_text(new)
        rows = predicted_rows(model, path, ImportOptions(), {}, notices)
        return rows["prediction"].to_list(), " ".join(map(str, notices))

    return run


@pytest.mark.parametrize(
    ("row", "plain", "notice"),
    [
        ('"1,234",2024-02-03,male,1', "1234,2024-02-03,male,1", "1,234 was read as 1234"),
        ("1234,03/02/2024,male,1", "1234,2024-02-03,male,1", "was read as 2024-02-03"),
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
