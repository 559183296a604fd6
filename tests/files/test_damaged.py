"""Files that could be misread without a word, and output that could lose cells."""

import gzip
import os
import re
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from xlsxwriter import Workbook

import heldout
from heldout import InputError, ReadOptions
from heldout.files.dates import read_dates
from heldout.files.load import load, load_verbatim
from heldout.files.schema import ColumnSchema, Schema
from heldout.files.write import write_table


@pytest.fixture
def save(tmp_path):
    def write(content, name="table.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


# Merged and stray cells


@pytest.mark.parametrize("corner", [(0, 0), (3, 27)])
def test_a_multiindex_has_its_value_in_every_row(tmp_path, corner):
    rows = [(f"site {at // 6}", f"p{at // 3}", at % 3, at / 4) for at in range(12)]
    frame = pd.DataFrame(rows, columns=["site", "patient", "visit", "x"])
    with pd.ExcelWriter(path := tmp_path / "t.xlsx", engine="xlsxwriter") as book:
        frame.head(0).to_excel(book, sheet_name="empty")
        indexed = frame.set_index(["site", "patient", "visit"])
        indexed.to_excel(book, sheet_name="a & b", startrow=corner[0], startcol=corner[1])
    assert load(path).frame.rows() == rows


def test_merged_titles_headers_and_notes_stay_out_of_the_rows(tmp_path):
    with Workbook(path := tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:D2", "Trial results")
        sheet.merge_range("A3:A4", "patient")
        sheet.merge_range("B3:D3", "Measurements")
        sheet.write_row("B4", ["a", "b", "c"])
        sheet.merge_range("A5:A7", "p1")
        sheet.write("A9", "p2")
        for at in range(5):
            sheet.write_row(4 + at, 1, [at, at + 10, at + 20])
        sheet.merge_range("A10:D14", "Source: the ward's records")
    table = load(path, ReadOptions(extra_rows="skip")).frame
    assert table.columns == ["patient", "a", "b", "c"]
    assert table["patient"].to_list() == ["p1", "p1", "p1", None, "p2"]


def test_merges_are_found_after_many_rows(tmp_path, monkeypatch):
    monkeypatch.setattr("heldout.files.outline._BLOCK", 37)
    frame = pd.DataFrame({"who": np.arange(40) // 4, "visit": np.arange(40) % 4, "x": 0.5})
    frame.set_index(["who", "visit"]).to_excel(path := tmp_path / "t.xlsx", engine="xlsxwriter")
    assert load(path).frame["who"].to_list() == frame["who"].tolist()


def with_stray(path, cell, value="x", sheet="data"):
    with Workbook(path) as book:
        data = book.add_worksheet("data")
        for at, row in enumerate([("a", "b"), *((n, n / 2) for n in range(9))]):
            data.write_row(at, 0, row)
        other = data if sheet == "data" else book.add_worksheet(sheet)
        other.write("A1", "a")
        other.write(cell, value, book.add_format({"bold": True}))
    return path


@pytest.mark.parametrize(("column", "row"), [("XFD", 1_048_576), ("SG", 100_000)])
def test_a_stray_cell_far_away_is_refused(tmp_path, column, row):
    with pytest.raises(InputError, match=f"row {row:,} and column {column}. Delete the stray"):
        load(with_stray(tmp_path / "t.xlsx", f"{column}{row}"))


def test_a_sheet_that_understates_its_size_is_refused_too(tmp_path):
    with (
        zipfile.ZipFile(with_stray(tmp_path / "t.xlsx", "XFD1048576")) as old,
        zipfile.ZipFile(path := tmp_path / "u.xlsx", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, re.sub(rb"<dimension [^>]*>", b"", old.read(name)))
    with pytest.raises(InputError, match="column XFD"):
        load(path)


@pytest.mark.parametrize("stray", [{"value": None}, {"sheet": "notes"}])
def test_a_far_cell_that_is_only_styled_or_on_another_sheet_is_harmless(tmp_path, stray):
    assert load(with_stray(tmp_path / "t.xlsx", "XFD1048576", **stray)).frame.shape == (9, 2)


# Two-digit years


@pytest.mark.parametrize("shape", ["%m/%d/%y", "%d.%m.%y", "%d-%b-%y", "%y%m%d"])
@pytest.mark.parametrize("years", [range(1960, 1990), range(1950, 2031), range(1995, 2050)])
def test_two_digit_years_are_1950_to_2049(save, shape, years):
    days = [date(year, 1 + year % 12, 15) for year in years]
    text = "".join(f"{day:{shape}},1\n" for day in days)
    table = load(save("date,y\n" + text), like=Schema({"date": ColumnSchema("Date")}))
    assert table.frame["date"].to_list() == days


def test_a_two_digit_year_reads_the_same_alone():
    cells = pl.Series(["01/15/60", "02/29/68", "12/15/89", "01/15/24", "01/15/2060"])
    together = read_dates(cells, "month-first")[0]
    assert together.dt.year().to_list() == [1960, 1968, 1989, 2024, 2060]
    assert [read_dates(cells[[at]], "month-first")[0][0] for at in range(5)] == together.to_list()


@pytest.mark.parametrize("shape", ["%m/%d/%y", "%y%m%d"])
def test_years_on_both_sides_of_the_edge_are_refused(save, shape):
    days = [date(year, 12, 15) for year in range(1940, 1990)]
    path = save("date,y\n" + "".join(f"{day:{shape}},1\n" for day in days))
    with pytest.raises(InputError, match=f"`date` has .*{days[9]:{shape}}` in 2049. Write the"):
        load(path, like=Schema({"date": ColumnSchema("Date")}))
    assert load(path, ReadOptions(as_text="date")).frame["date"][0] == f"{days[0]:{shape}}"


def test_the_doubt_about_a_century_names_the_column():
    with pytest.raises(InputError, match=r"`born` has two-digit .* `01/15/50` .*as_text='born'"):
        read_dates(pl.Series("born", ["01/15/48", "01/15/50"]), None)


@pytest.mark.parametrize("shape", ["%m/%d/%Y", "%Y-%m-%d %H:%M", "%d%b%Y", "%Y%m%dT%H%M", "%b %Y"])
def test_four_digit_years_may_span_any_time(shape):
    cells = pl.Series([f"{date(year, 1, 15):{shape}}" for year in (1901, 2049)])
    assert read_dates(cells, None)[0].dt.year().to_list() == [1901, 2049]


# Output


def test_a_sheet_keeps_what_its_numbers_and_dates_cannot_hold(tmp_path):
    frame = pl.DataFrame(
        {
            "id": [1234567890123456789, 7],
            "sum": [Decimal("1234567890123456.78"), Decimal("0.50")],
            "born": [date(1850, 1, 2), date(2000, 1, 2)],
            "at": [datetime(2024, 1, 2, 3, tzinfo=UTC), None],
            "x": [float("-inf"), 0.5],
        }
    )
    write_table(frame, path := tmp_path / "t.xlsx")
    back = load(path, ReadOptions(as_text="sum")).frame
    assert back.rows() == [
        (
            1234567890123456789,
            "1234567890123456.78",
            date(1850, 1, 2),
            datetime(2024, 1, 2, 3),
            -np.inf,
        ),
        (7, "0.50", date(2000, 1, 2), None, 0.5),
    ]


def test_a_cell_too_long_for_a_sheet_is_refused(tmp_path):
    longest = pl.DataFrame({"note": ["a", "x" * 32_767], "prediction": [1, 2]})
    write_table(longest, path := tmp_path / "t.xlsx")
    with pytest.raises(InputError, match=r"`note` has 32,768 characters in row 3.*CSV or Parquet"):
        write_table(longest.with_columns(pl.col("note") + "x"), path)
    assert load(path).frame.equals(longest)


def test_a_table_too_wide_for_a_sheet_is_refused(tmp_path):
    with pytest.raises(InputError, match="16,384 columns"):
        write_table(pl.DataFrame(np.zeros((1, 16_385))), tmp_path / "t.xlsx")


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "parquet", "arrow", "jsonl", "xlsx"])
def test_a_full_disk_is_named_and_spares_the_old_file(save, suffix):
    resource = pytest.importorskip("resource")
    path = save("old", f"out/t.{suffix}")
    frame = pl.DataFrame({"x": np.random.default_rng(0).random(20_000)})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(InputError, match=r"Cannot write .*free space"):
            write_table(frame, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


# Parquet and Arrow


def part(path, *values):
    path.parent.mkdir(parents=True, exist_ok=True)
    pl.DataFrame({"x": values}).write_parquet(path)


@pytest.mark.parametrize("pattern", ["", "*"])
def test_parts_are_known_by_their_content(tmp_path, save, pattern):
    for at, name in enumerate(["0.parquet", "1_0", "2.c000", "3.parquet.gzip"]):
        part(tmp_path / name, at)
    for name in ("_metadata", "0.parquet.bak"):
        part(tmp_path / name, -1)
    save("Four parts.", "README")
    assert load(tmp_path / pattern).frame["x"].to_list() == [0, 1, 2, 3]


@pytest.mark.parametrize("place", ["", "t", "t/data", "t/**/*.parquet"])
@pytest.mark.parametrize(
    ("log", "kind"),
    [
        ("_delta_log/00000000000000000000.json", "Delta Lake"),
        ("metadata/v1.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
    ],
)
def test_a_versioned_table_is_refused(tmp_path, save, place, log, kind):
    part(tmp_path / "t/data/old.parquet", 1)
    part(tmp_path / "t/data/new.parquet", 2)
    save("{}", f"t/{log}")
    with pytest.raises(InputError, match=f"{kind} format.*one Parquet file"):
        load(tmp_path / place)
    assert load(tmp_path / "t/data/new.parquet").frame.rows() == [(2,)]


@pytest.mark.parametrize("kind", ["parquet", "folder", "file", "stream", "memory"])
def test_a_zone_that_is_an_offset(tmp_path, capfd, kind):
    moment = datetime.fromisoformat("2024-01-31T05:45+05:30")
    table = pa.table({"at": pa.array([moment], pa.timestamp("us", "+05:30"))})
    if kind in ("file", "stream"):
        with getattr(pa.ipc, f"new_{kind}")(str(tmp_path / "t"), table.schema) as file:
            file.write(table)
    else:
        pq.write_table(table, tmp_path / "t")
    source = {"folder": tmp_path, "memory": table}.get(kind, tmp_path / "t")
    before = dict(os.environ)
    assert load(source).frame.rows() == [(datetime(2024, 1, 31, 0, 15),)]
    assert load_verbatim(source).collect().item() == moment
    assert (dict(os.environ), capfd.readouterr().err) == (before, "")


# Other programs' files


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
def test_r_leaves_the_row_names_out_of_the_header(save, separator):
    lines = ['"name"|"x"|"y"', '"1"|"Doe, J"|1.5|"a"', '"2"|"Roe, K"|NA|"b"', '"4"|"Poe, E"|3|NA']
    table = load(save("\n".join(lines).replace("|", separator) + "\n"))
    assert table.frame.to_dict(as_series=False) == {
        "column_1": [1, 2, 4],
        "name": ["Doe, J", "Roe, K", "Poe, E"],
        "x": [1.5, None, 3],
        "y": ["a", "b", None],
    }
    assert "one cell short" in str(table.notes)


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_r_without_quotes(save, separator):
    path = save("x y\ng1 1.5 0\ng2 2.5 1\n".replace(" ", separator))
    assert load(path).frame.rows() == [("g1", 1.5, 0), ("g2", 2.5, 1)]


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_r_escapes_quotes_with_a_backslash(save, separator):
    path = save('"name"|"y"\n"1"|"Al \\"Baron\\" Doe"|0\n"2"|"C:\\"|1\n'.replace("|", separator))
    assert load(path).frame["name"].to_list() == ['Al "Baron" Doe', "C:\\"]


@pytest.mark.parametrize(
    "text", ["id,name\n1,Doe, J\n2,Roe, K\n3,Poe, E\n", "a\tb\n1\t2\t3\n1\t4\t5\n2\t6\t7\n"]
)
def test_other_lines_with_a_cell_too_many_are_still_ragged(save, text):
    with pytest.raises(InputError, match="Line 2 has 3 cells"):
        load(save(text))


@pytest.mark.parametrize("version", [114, 118])
def test_a_stata_file_is_named(tmp_path, version):
    pd.DataFrame({"x": [1.0, 2.0]}).to_stata(path := tmp_path / "t.dta", version=version)
    with pytest.raises(InputError, match=r"a Stata data set.*export delimited"):
        load(path)


@pytest.mark.parametrize(
    ("start", "kind"),
    [
        (b"$FL2@(#) IBM SPSS STATISTICS", "an SPSS data set"),
        (gzip.compress(b"X\n\0\0\0\3\0\4\4\1", mtime=0), "an R data file"),
        (gzip.compress(b"RDX3\nX\n\0\0\0\3", mtime=0), "an R data file"),
        (b"\x89PNG\r\n\x1a\n", "an image"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF", "an image"),
        (b"GIF89a\1\0\1\0", "an image"),
        (b"RIFF\n\1\0\0WEBPVP8 ", "an image"),
        (b"<!DOCTYPE html>\n<p>Sign in, please</p>\n", "XML or a web page"),
    ],
)
def test_a_file_that_is_no_table_is_named(save, start, kind):
    with pytest.raises(InputError, match=f"The file is {kind}, which heldout does not read"):
        load(save(start, "table.csv"))


@pytest.mark.parametrize("name", ["X", "BMI", "RIFF", "GIF8", "<html_size>"])
def test_a_name_like_a_signature_is_still_a_name(save, name):
    assert load(save(f"{name}\n1\n2\n")).frame.columns == [name]


@pytest.mark.parametrize("kind", [np.array, pd.DataFrame, pl.DataFrame, np.ndarray.tolist])
def test_features_and_target_as_a_pair(tmp_path, kind):
    X, y = kind(np.arange(60.0).reshape(30, 2)), np.arange(30) % 2
    with pytest.raises(InputError, match=r"`\(X, y\)`.*one table"):
        heldout.Study(tmp_path / "study", (X, y), target="y")
