"""Workbooks, JSON Lines, Parquet, Arrow and tables in memory; and the tables heldout writes."""

import csv
import io
import json
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from xlsxwriter import Workbook

from heldout import InputError, ReadOptions
from heldout.files.columns import find_column
from heldout.files.load import load, load_verbatim, open_table
from heldout.files.series import as_series
from heldout.files.write import csv_text, write_table

FRAME = pl.DataFrame(
    {
        "n": [1, 2, None],
        "x": [1.23456789012e-12, 0.123456789012345, 3.0],
        "code": ["007", "1234567890123456789", None],
        "day": [date(2024, 1, 31), None, date(2023, 2, 1)],
        "at": [datetime(2024, 1, 31, 8, 30), datetime(2024, 2, 1), None],
        "ok": [True, False, None],
    }
)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "csv.gz", "parquet", "arrow", "jsonl", "XLSX"])
def test_each_format_comes_back_as_written(tmp_path, suffix):
    path = tmp_path / f"my [1] table.{suffix}"
    write_table(FRAME, path)
    table = load(path)
    assert (table.frame.schema, table.frame.rows()) == (FRAME.schema, FRAME.rows())
    assert table.name == "my [1] table"
    assert load_verbatim(path).collect().shape == FRAME.shape


def workbook(path, **sheets):
    with Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at + 1, 2, row)
    return path


def test_sheets(tmp_path, caplog):
    data = [["Sales"], [], ["id", None, "y"], *([f"00{n}", None, n / 4] for n in range(5))]
    path = workbook(tmp_path / "b.xlsx", Notes=[["Read me"], ["Made up"]], Data=data, Empty=[])
    table = load(path)
    assert table.frame.rows() == [(f"00{n}", n / 4) for n in range(5)]
    assert "Read the sheet `Data`" in str(table.notes[0])
    assert load_verbatim(path).collect().rows()[:2] == [("000", "0"), ("001", "0.25")]
    assert not caplog.records
    for sheet in ("notes", "1"):
        assert load(path, ReadOptions(sheet=sheet)).frame.columns == ["Read me"]
    with pytest.raises(InputError, match="is empty"):
        load(path, ReadOptions(sheet="Empty"))
    with pytest.raises(InputError, match="`Notes`, `Data` or `Empty`"):
        load(path, ReadOptions(sheet="Other"))
    with pytest.raises(InputError, match=r"Row 10 .* totals"):
        load(workbook(path, Data=[*data, ["Total", None, 2.5]]))


def test_json_lines(tmp_path):
    records = [{"y": 1, "p": float("nan"), "tags": ["a"]}, {"p": "0.5", "y": 0, "id": 2**63}]
    path = tmp_path / "t.jsonl"
    for text in ("\r\n\n".join(map(json.dumps, records)), json.dumps(records, indent=2)):
        path.write_text("\ufeff" + text, encoding="utf-8")
        assert load(path).frame.rows() == [(1, None, '["a"]', None), (0, 0.5, None, str(2**63))]
        lines = open_table(path).records
        assert json.loads(lines[1]) == records[1]
    for text in ('{"a": 1}\n\n{"a": ', '{"a": 1}\n\n[1]\n'):
        path.write_text(text)
        with pytest.raises(InputError, match="Line 3"):
            load(path)


def test_a_folder_or_pattern_of_parquet_files(tmp_path):
    for part in (9, 10):
        folder = tmp_path / "sales" / f"year={part}"
        folder.mkdir(parents=True)
        pl.DataFrame({"x": [part / 2]}).write_parquet(folder / "part.parquet")
    (tmp_path / "sales" / "_SUCCESS").touch()
    for place in ("sales", "sales/*/*.parquet"):
        table = load(tmp_path / place)
        assert (table.name, table.frame.rows()) == ("sales", [(4.5, 9), (5.0, 10)])
    with pytest.raises(InputError, match="no file"):
        load(tmp_path / "*.parquet")
    (tmp_path / "sales" / "cut.parquet").write_bytes(b"PAR1 and no more")
    with pytest.raises(InputError, match="cannot be read"):
        load(tmp_path / "sales" / "cut.parquet")


@pytest.mark.parametrize(
    "convert",
    [pl.DataFrame.lazy, pl.DataFrame.to_arrow, pl.DataFrame.to_dicts, pl.DataFrame.to_dict],
)
def test_frames_in_memory(convert):
    assert load(convert(FRAME)).frame.rows() == FRAME.rows()


def test_text_in_a_frame_was_meant_as_text():
    frame = pd.DataFrame(
        {"zip": ["10115", "75001"], "k": ["NA", "?"], "day": ["2024-01-31", None], 7: [1, np.nan]}
    )
    assert load(frame).frame.to_dict(as_series=False) == {
        "zip": ["10115", "75001"],
        "k": ["NA", "?"],
        "day": [date(2024, 1, 31), None],
        "7": [1.0, None],
    }
    assert load(np.eye(2)).frame.columns == ["column_1", "column_2"]


@pytest.mark.parametrize("bad", [None, 5, [1, 2], {}, {"a": [1], "b": [1, 2]}, {"a": []}, ""])
def test_what_is_no_table(bad):
    with pytest.raises(InputError):
        load(bad)


@pytest.mark.parametrize(
    ("values", "wanted"),
    [
        ([1, 2.5, None], [1.0, 2.5, None]),
        ([1, "a", float("nan")], ["1", "a", None]),
        ([True, 0], [1, 0]),
        ([np.int8(1), np.float32(0.5)], [1.0, 0.5]),
        ([2**63 + 1, 1], [2**63 + 1, 1]),
        ([10**40], [str(10**40)]),
        (range(2), [0, 1]),
        (np.array([[1], [2]], dtype=">i4"), [1, 2]),
        (np.array([0.5, np.nan], dtype=np.float16), [0.5, None]),
        (np.array([b"a"]), ["a"]),
        (np.array(["2024-01-31T08"], dtype="datetime64[h]"), [datetime(2024, 1, 31, 8)]),
        (np.ma.array([1, 2], mask=[False, True]), [1, None]),
        (pd.Series([2**60 + 1, None], dtype="Int64"), [2**60 + 1, None]),
        (pd.Series(["a", None]), ["a", None]),
        (pd.Series(["a", pd.NA, np.nan], dtype=object), ["a", None, None]),
        (pd.Categorical([3, None, 1]), [3, None, 1]),
        (pd.Series(pd.cut([1], [0, 2])), ["(0, 2]"]),
        (pd.Series(pd.period_range("2024-01", periods=1, freq="M")), ["2024-01"]),
        (pd.to_datetime(["2024-01-31 01:00+01:00"]), [datetime(2024, 1, 31)]),
        ([datetime(2024, 1, 31, tzinfo=UTC)], [datetime(2024, 1, 31)]),
        ([timedelta(minutes=1)], [60.0]),
        ([Decimal("1.5")], [1.5]),
        (pa.chunked_array([["a"], [None]]), ["a", None]),
        (pl.Series(["a"], dtype=pl.Categorical), ["a"]),
    ],
)
def test_as_series(values, wanted):
    series = as_series(values, "y")
    assert (series.name, series.to_list()) == ("y", wanted)


def test_as_series_shares_memory_and_refuses_what_is_no_column():
    values = np.arange(5.0)
    assert np.shares_memory(as_series(values, "y").to_numpy(), values)
    for bad in ("abc", 5, {1, 2}, np.eye(2), np.float64(1), [[1, 2], [3, 4]]):
        with pytest.raises(InputError, match="one value a row"):
            as_series(bad, "y")


def test_find_column():
    assert find_column(["Age", "age "], "Age", "target") == "Age"
    assert find_column(["Home  Town"], "home town", "target") == "Home  Town"
    with pytest.raises(InputError, match="could be `Age` or `AGE`"):
        find_column(["Age", "AGE"], "age", "target")
    with pytest.raises(InputError, match="Did you mean `survived`"):
        find_column(["survived", "sex"], "survive", "target")


def test_composed_tables_hold_no_formula(tmp_path):
    cells = ["=1+1", "+A1", "@SUM(A1)", "-2+3", "\t=1", "{=1}", "-2.5", "plain"]
    frame = pl.DataFrame({"=name": cells, "n": -1})
    rows = list(csv.reader(io.StringIO(csv_text(frame))))
    assert [row[0] for row in rows] == [f"'{cell}" for cell in ["=name", *cells[:5]]] + cells[5:]
    assert rows[1][1] == "-1"
    write_table(frame, tmp_path / "t.xlsx")
    assert load_verbatim(tmp_path / "t.xlsx").collect()["=name"].to_list() == cells
    for path in ("t.doc", "nowhere/t.csv"):
        with pytest.raises(InputError, match="Cannot write"):
            write_table(frame, tmp_path / path)
