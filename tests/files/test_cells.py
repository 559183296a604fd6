"""How a column of text gets its type."""

import csv
from datetime import date, datetime
from math import inf

import polars as pl
import pytest

from heldout import InputError, ReadOptions
from heldout.data.times import as_times
from heldout.files.load import load
from heldout.files.schema import Schema


@pytest.fixture
def read(tmp_path):
    """Load cells as the column `x`, which starts on line 2."""

    def read(cells, *, separator=",", beside="a", label=False, like=None, **options):
        path = tmp_path / "t.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            rows = [("x", "other"), *((cell, beside) for cell in cells)]
            csv.writer(file, delimiter=separator).writerows(rows)
        schema = Schema().completed(pl.DataFrame(schema={"x": like})) if like else None
        table = load(path, ReadOptions(**options), labels=["x"] * label, like=schema)
        return table.frame["x"].to_list(), " ".join(map(str, table.notes))

    return read


def same(found, wanted):
    return found == wanted and list(map(type, found)) == list(map(type, wanted))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "+2", "3.0", "1e3"], [1, 2, 3, 1000]),
        ([".5", "3.38e-005", "-inf", "Infinity"], [0.5, 3.38e-5, -inf, inf]),
        (["1.5", "NA", "?", "n/a", "#DIV/0!", "NaN", "None", "-", ""], [1.5, *[None] * 8]),
        (["1,234.5", "12,34,567", "7"], [1234.5, 1234567.0, 7.0]),
        (["1.234,5", "1\u00a0234,5", "0,25"], [1234.5, 1234.5, 0.25]),
        (["1'234.5", "−2", "(3.5)", "4-", "１２"], [1234.5, -2.0, -3.5, -4.0, 12.0]),
        (["$1,200.50", "-$3", "($4)"], [1200.5, -3.0, -4.0]),
        (["12.5 kg", "3 kg"], [12.5, 3.0]),
        (["50%", "12.5 %"], [0.5, 0.125]),
        (["9007199254740993", "1234567890123456789"], [9007199254740993, 1234567890123456789]),
        (["1234567890123456789.0", ""], [1234567890123456789, None]),
        (["TRUE", "false", "True", "NA"], [True, False, True, None]),
    ],
)
def test_values(read, cells, values):
    assert same(read(cells)[0], values)


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "7", "070"],
        ["9999999999999999998", "9999999999999999999"],
        ["None", "Some", "Na", "Nan", "-"],
        ["yes", "Yes", "no"],
        ["2", "3", "4", "5more", "5more"],
        ["1.2.10", "1.3.0"],
        ["12 kg", "3 lb"],
        ["3A", "4A"],
        ["(1)", "(2)"],
        ["10-19", "20-29"],
        ["1 information", "2 inflation", "3 of 4", "info"],
    ],
)
def test_text_stays_exact(read, cells):
    assert read(cells)[0] == cells


def test_what_comes_late_in_a_file_counts(read):
    start = ["1", "2"] * 1500
    assert same(read([*start, "2.5"])[0][-2:], [2.0, 2.5])
    assert read([*start, "007"])[0][-2:] == ["2", "007"]
    assert read([*start, "9007199254740993"])[0][-1] == 9007199254740993
    assert read([""] * 3000 + ["word"])[0][-1] == "word"
    assert read([""] * 3000 + ["2024-01-31"])[0][-1] == date(2024, 1, 31)


def test_a_word_among_numbers(read):
    cells = [*map(str, range(30)), "unknown", "5"]
    with pytest.raises(InputError, match=r"line 32 has `unknown`.*missing='unknown'.*as_text='x'"):
        read(cells, label=True)
    values, notes = read(cells)
    assert values[-2:] == [None, 5]
    assert "line 32 has `unknown`" in notes
    assert read(cells, label=True, missing="unknown") == ([*range(30), None, 5], "")
    assert read(cells, label=True, as_text="x") == (cells, "")


def test_numbers_never_become_categories_in_silence(read):
    cells = [*map(str, range(30)), *(f"<{limit}" for limit in range(9))]
    values, notes = read(cells)
    assert values == cells
    assert "as_number='x'" in notes
    assert read(cells, as_number="x")[0] == [*range(30), *[None] * 9]
    assert "`007` starts with a zero" in read(["007", "12"])[1]
    assert read(["007", "12"], as_number="x")[0] == [7, 12]


def test_a_mark_that_may_mean_thousands(read):
    assert read(["1.234", "5"])[0] == [1.234, 5]
    assert read(["1,234", "5"])[0] == [1234, 5]
    for sign in ".,":
        cells = [f"1{sign}234", "5"]
        with pytest.raises(InputError, match=r"line 2.*decimal='point'"):
            read(cells, separator=";")
        with pytest.raises(InputError, match=r"line 3,002"):
            read(["5"] * 3000 + cells, separator=";")
        for decimal, beside in (("point", "0.5"), ("comma", "0,5")):
            wanted = [1.234 if sign in beside else 1234, 5]
            assert read(cells, separator=";", decimal=decimal)[0] == wanted
            assert read(cells, separator=";", beside=beside)[0] == wanted


def test_sentinels(read):
    assert read(["-200", "-200.0", "3.5", "-2e2"], missing=-200)[0] == [None, None, 3.5, None]
    assert read(["1", "2"], missing="1.5")[0] == [1, 2]
    assert read(["a", " unknown"], missing="unknown")[0] == ["a", None]


def test_na_is_a_class_among_codes_like_it(read):
    assert read(["EU", "NA", "APAC"], label=True) == (["EU", "NA", "APAC"], "")
    for others in (["male", "female"], ["YES", "NO"], ["M", "F"]):
        values, notes = read([*others, "NA"], label=True)
        assert values == [*others, None]
        assert "not_missing='NA'" in notes
        assert read([*others, "NA"], label=True, not_missing="NA")[0] == [*others, "NA"]
    assert read(["1", "2", "NA"], label=True, not_missing="NA")[0] == ["1", "2", "NA"]


def test_labels_that_look_alike_are_named_and_kept_apart(read):
    values, notes = read(["Yes", "yes", "no"], label=True)
    assert values == ["Yes", "yes", "no"]
    assert "`Yes` and `yes` in `x` look alike" in notes


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31", "2024/1/31", "31/01/2024", "1/31/2024", "1/31/24", "31.01.2024"),
        *("31.01.24", "31-01-2024", "31 Jan 2024", "31-JAN-24", "January 31, 2024", "31jan2024"),
        *("Wed, 31st January 2024", "2024-01-31 00:00:00", "Jan. 31, 2024"),
    ],
)
def test_dates(read, cell):
    assert same(read([cell, "NA"])[0], [date(2024, 1, 31), None])


def test_times_of_day_and_zones(read):
    cells = [
        "2024-01-31T15:04:00Z",
        "2024-01-31 15:04",
        "2024-01-31T16:04:00.000+01:00",
        "2024-01-31 10:04:00-0500",
        "1/31/2024 3:04 PM",
        "2024-01-31 15:04:00 UTC",
        "20240131T150400",
    ]
    assert read(cells)[0] == [datetime(2024, 1, 31, 15, 4)] * len(cells)
    assert read(["2024-03", "Sept 2024"])[0] == [date(2024, 3, 1), date(2024, 9, 1)]


def test_day_or_month_first(read):
    cells = ["01/01/2024", "01/02/2024"]
    with pytest.raises(InputError, match=r"`01/02/2024` \(line 3\).*date_order='day-first'"):
        read(cells)
    assert read(cells, date_order="day-first")[0][1] == date(2024, 2, 1)
    assert read(cells, date_order="month-first")[0][1] == date(2024, 1, 2)
    assert read([*cells, "01/13/2024"])[0][1] == date(2024, 1, 2)
    assert read(cells, beside="13/01/2024")[0][1] == date(2024, 2, 1)
    with pytest.raises(InputError, match="line 5 has `01/14/2024`"):
        read([*cells, "13/01/2024", "01/14/2024"], label=True)


def test_new_rows_take_the_types_of_the_old(read):
    assert read(["12", "7"], like=pl.String())[0] == ["12", "7"]
    assert same(read(["1", "007"], like=pl.Float64())[0], [1.0, 7.0])
    assert read(["1", "2.5"], like=pl.Int64())[0] == [1, 2.5]
    assert same(read(["1", "0"], like=pl.Boolean())[0], [True, False])
    assert read(["2024-01-31"], like=pl.Datetime("us"))[0] == [datetime(2024, 1, 31)]
    assert read(["NA"], like=pl.Date())[0] == [None]
    for cell, kind in (("many", pl.Int64()), ("5", pl.Date()), ("2", pl.Boolean())):
        with pytest.raises(InputError, match="`x` should hold"):
            read([cell], like=kind, header_line=1, extra_rows="keep")


def test_as_times():
    day = 86_400_000_000
    assert as_times(pl.Series([date(1970, 1, 2)])).tolist() == [day]
    assert as_times(pl.Series(["14/01/1970", "02/01/1970"])).tolist() == [13 * day, day]
    assert as_times(pl.Series(["010", "9"])).tolist() == [10, 9]
    for cells in ([1.0, None], [1.0, inf], ["soon"], ["01/02/2024"], [True]):
        with pytest.raises(InputError, match="`t`"):
            as_times(pl.Series("t", cells))


@pytest.mark.parametrize(
    "spell",
    [
        lambda day: day.strftime("%Y%m%d"),
        lambda day: day.strftime("%y%m%d"),
        lambda day: int(day.strftime("%y%m%d")),
        lambda day: (day - date(1899, 12, 30)).days,
        lambda day: float((day - date(1899, 12, 30)).days),
    ],
)
def test_numbers_are_dates_where_the_name_says_so(tmp_path, spell):
    days = pl.date_range(date(2009, 11, 1), date(2010, 3, 1), eager=True).to_list()
    path, numbers = tmp_path / "t.csv", [float(spell(day)) for day in days]
    lines = (f"{spell(day)},{number},{number},a" for day, number in zip(days, numbers, strict=True))
    path.write_text("\n".join(["OrderDate,year_to_date,updates,kind", *lines]))
    table = load(path)
    assert table.frame.rows() == [(*row, "a") for row in zip(days, numbers, numbers, strict=True)]
    assert "is 2009-11-01. If it holds numbers, use ReadOptions(as_number=" in str(table.notes[0])
    assert load(path, ReadOptions(as_number="OrderDate")).frame["OrderDate"].to_list() == numbers
    path.write_text(f"OrderDate,kind\n{spell(days[-1])},a\n")
    assert load(path, like=table.schema).frame.rows() == [(days[-1], "a")]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("45322.75 45323", [datetime(2024, 1, 31, 18), datetime(2024, 2, 1)]),
        ("150124 280124 110224", [150124, 280124, 110224]),  # the day may come first
        ("40101 41130", [40101, 41130]),  # days counted, or dates of 2004
        ("1 2 3", [1, 2, 3]),
    ],
)
def test_numbers_that_may_mean_other_dates_stay_numbers(tmp_path, cells, values):
    (path := tmp_path / "t.csv").write_text("\n".join(["date", *cells.split()]))
    assert load(path).frame["date"].to_list() == values
