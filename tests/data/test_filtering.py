from dataclasses import replace

import numpy as np
import pytest

from mlstudio import InputError
from mlstudio.data.filtering import matching_rows
from mlstudio.data.reading import read_text

TEXT = """\
Age,sex,country,seen,salt and pepper,income,note
22,male,Trinidad and Tobago,2023-12-31 23:59:00,1,>50K,a.b
38.5,Female,Chad,2024-01-01 00:00:00,9,<=50K,missing piece
,male,Trinidad,2024-01-31 10:30:15,10,<=50K,x=1
54,female,中国,2024-02-01 08:00:00,2,>50K,axb
30,,Chad,,10,<=50K,
"""


@pytest.fixture(scope="module")
def table():
    read = read_text(TEXT, kinds={"salt and pepper": "categorical", "note": "text"})
    return replace(read, excluded=np.array([False, False, False, True, False]))


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("", [1, 2, 3, 4, 5]),
        ("age > 30", [2, 4]),
        ("AGE>=30", [2, 4, 5]),
        ("age ≤ 30", [1, 5]),
        ("age == 38,5", [2]),
        ("age != 30", [1, 2, 4]),
        ("sex = male", [1, 3]),
        ("sex = FEMALE", [2, 4]),
        ("sex <> male", [2, 4]),
        ("sex = nobody", []),
        ("age > 20 and sex = male", [1]),
        ("age > 20 and", [1, 2, 4, 5]),
        ("country = Trinidad and Tobago", [1]),
        ("country = Trinidad and Tobago and age < 30", [1]),
        ("country = Trinidad and male", [3]),
        ("country = 'Trinidad and Tobago'", [1]),
        ('"salt and pepper" = 10', [3, 5]),
        ("salt and pepper > 2", [2, 3, 5]),
        ("country contains trin", [1, 3]),
        ("income = >50K", [1, 4]),
        (">50k", [1, 4]),
        ("seen = 2024", [2, 3, 4]),
        ("seen = 2024-01", [2, 3]),
        ("seen = 2024-01-31", [3]),
        ("seen <= 2024-01-31", [1, 2, 3]),
        ("seen > 2024-01-31", [4]),
        ("seen < 2024", [1]),
        ("seen != 2024-01-31 10:30", [1, 2, 4]),
        ("seen >= 31/01/2024", [3, 4]),
        ("age is missing", [3]),
        ("sex missing", [5]),
        ("age is not missing and chad", [2, 5]),
        ("missing", [3, 5]),
        ("missing and age = 30", [5]),
        ('"missing"', [2]),
        ("excluded", [4]),
        ("8.5", [2]),
        ("01-31", [3]),
        ("中", [4]),
        ("a.b", [1]),
        ("x=1", [3]),
        ("nowhere", []),
    ],
)
def test_a_filter_finds_its_rows(table, text, rows):
    assert (np.flatnonzero(matching_rows(table, text)) + 1).tolist() == rows


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("agee > 30", "did you mean 'Age'"),
        ("age > old", "holds numbers"),
        ("age >", "Type a value"),
        ("age missing chad", "Put 'and' before 'chad'"),
        ("seen > soon", "as a date"),
        ("seen > 01/02/2024", "as a date"),
    ],
)
def test_a_filter_that_cannot_be_read_says_why(table, text, words):
    with pytest.raises(InputError, match=words):
        matching_rows(table, text)
