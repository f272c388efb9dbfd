"""Random tables, written in many dialects, read back as they were."""

import csv
import gzip
import io
import random
from contextlib import suppress
from datetime import datetime, timedelta
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlstudio.core.errors import InputError
from mlstudio.data.readers import source
from mlstudio.data.reading import read_table, read_text

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)

WORDS = ["oak", "São Paulo", "a, b", "x;y", 'say "hi"', "it's", "two\nlines", "NA", "晴", "p|q"]
DATE_FORMS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y-%m-%dT%H:%M:%S"]


def small_blocks(size):
    return patch.multiple(source, FIRST_BLOCK_BYTES=size, BLOCK_BYTES=size)


def random_column(kind, height, mark, rng):
    """Values and their spellings. The first row is whole and settles what could be doubted."""
    if kind == "word":
        values = [rng.choice(WORDS) for _ in range(height)]
        pairs = list(zip(values, values, strict=True))
    elif kind == "code":
        pairs = [(code, code) for code in (f"0{rng.randrange(99)}" for _ in range(height))]
    elif kind == "date":
        form, start = rng.choice(DATE_FORMS), datetime(2021, 3, 25)
        days = [start + timedelta(rng.randrange(900) * bool(row)) for row in range(height)]
        pairs = [(day, day.strftime(form)) for day in days]
    else:
        form = rng.choice(["{:.2f}", "{:,.2f}", "€{:,.2f}"]) if kind == "amount" else "{:.0f}"
        values = [rng.randrange(-(10**7), 10**7) for _ in range(height)]
        values = [value / 100 for value in values] if kind == "amount" else values
        swap = str.maketrans(".,", ",.") if mark == "," else {}
        pairs = [(value, form.format(value).translate(swap)) for value in values]
    blank = rng.choice(["", "?", "N/A"] + ["NA", "-"] * (kind != "word"))
    return pairs[:1] + [(None, blank) if rng.random() < 0.1 else pair for pair in pairs[1:]]


@seeded
@given(
    kinds=st.lists(st.sampled_from(["word", "code", "date", "amount", "count"]), max_size=5),
    height=st.integers(1, 60),
    separator=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    extras=st.sets(st.sampled_from(["title", "blank rows", "trailing", "gzip", "blocks"])),
    seed=st.integers(0, 10**6),
)
def test_any_dialect_reads_back(
    tmp_path_factory, kinds, height, separator, mark, quoting, ending, encoding, extras, seed
):
    rng = random.Random(seed)
    columns = {f"{k} {i}": random_column(k, height, mark, rng) for i, k in enumerate(kinds)}
    columns["size"] = random_column("amount", height, mark, rng)
    columns["group"] = [(word, word) for word in rng.choices(["up", "down"], k=height)]
    rows = [
        list(columns),
        *([text for _, text in row] for row in zip(*columns.values(), strict=True)),
    ]
    if "trailing" in extras:
        rows = [[*row, ""] for row in rows]
    if "blank rows" in extras:
        rows.insert(rng.randint(1, len(rows)), rng.choice([[], [""] * len(rows[0])]))
    if "title" in extras:
        rows = [["Survey of 2024"], [], *rows]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending).writerows(rows)
    content = text.getvalue().encode(encoding)
    path = tmp_path_factory.getbasetemp() / "round trip.csv"
    path.write_bytes(gzip.compress(content) if "gzip" in extras else content)

    with small_blocks(400 if "blocks" in extras else 2**18):
        table = read_table(path)

    expected = {name: [value for value, _ in pairs] for name, pairs in columns.items()}
    assert table.to_polars().to_dict(as_series=False) == expected
    with_na = {value for pairs in columns.values() for value, text in pairs if text == "NA"}
    assert len(table.notices) == ("title" in extras) + (with_na == {"NA", None})


def outcome(text):
    try:
        table = read_text(text)
    except InputError as refusal:
        return str(refusal)
    kinds = [(column.kind, column.role) for column in table.columns]
    return table.to_polars().rows(), kinds, [str(notice) for notice in table.notices]


@pytest.mark.parametrize("separator", [",", ";", " "])
@pytest.mark.parametrize(
    "late",
    [
        *("007|1.25|a", "7.5|1.25|a", "1.234|1.234|a", "NA|?|NA", "many|1.25|a", "1|inf|a"),
        *("12345678901234567891|1.25|a", "12345678901234567|1.25|a", '"1,234"|"$2.50"|"a"'),
        *("1|1.25", "1|1.25|a|b", "", "n|x|k", '1|1.25|"a', '1|1.25| "a"', '1|1.25|5"'),
    ],
)
def test_a_late_surprise_reads_as_it_would_in_a_short_file(separator, late):
    rows = [f"{row % 7}|{row}.25|{'ab'[row % 2]}" for row in range(90)]
    text = "\n".join(["n|x|k", *rows[:70], late, *rows[70:]]).replace("|", separator)
    if separator == ";":
        text = text.replace(".25", ",25")
    whole = outcome(text)
    with small_blocks(256):
        assert outcome(text) == whole


@settings(seeded, max_examples=400)
@given(
    st.sampled_from(["", "a,b\n", "@relation r\n@attribute a {x}\n@data\n", "1 1:1\n", '{"a":1}']),
    st.text("a1,;\t \"'\n\r#.-:{}[]%@\\?", max_size=30),
)
def test_any_text_gives_a_table_or_a_refusal(start, rest):
    with suppress(InputError):
        table = read_text(start + rest)
        assert table.to_polars().shape == (len(table), len(table.columns))
        assert len(table) > 0
