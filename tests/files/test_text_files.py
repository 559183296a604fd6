"""CSV as it is really saved: the same table, or a message that names the line and the flag."""

import csv
import gzip
import io
import random
import sys
from datetime import date, datetime

import polars as pl
import pytest

from heldout import InputError, ReadOptions
from heldout.core.limits import MAX_CELL_LENGTH, MAX_COLUMNS
from heldout.files.load import column_names, load, load_verbatim, open_table

NAMES = ["id", "name", "joined", "amount", "active", "label"]
VALUES = [
    (1, "Zoë Müller", date(2023, 1, 15), 1234.5, True, "yes"),
    (2, "Smith, John", date(2023, 2, 3), -87.25, False, "no"),
    (3, 'Ann "Nan" Lee', date(2023, 11, 28), None, True, "no"),
    (4, None, date(2024, 3, 4), 0.5, False, "yes"),
    (5, "Eve", date(2024, 12, 31), 42.0, False, "no"),
]


def written(rows=VALUES, header=NAMES, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows([header, *rows])
    return text.getvalue()


CLEAN = written()
HEADER, *LINES = CLEAN.splitlines()


def with_line(at, line):
    lines = CLEAN.splitlines()
    lines.insert(at - 1, line)
    return "\n".join(lines) + "\n"


@pytest.fixture
def save(tmp_path):
    def save(content, name="t.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


SAME = {
    "clean": CLEAN,
    "semicolons": written(delimiter=";"),
    "decimal commas": written(delimiter=";").replace(".", ","),
    "tabs": written(delimiter="\t"),
    "bars": written(delimiter="|"),
    "all quoted": written(quoting=csv.QUOTE_ALL),
    "CRLF": written(lineterminator="\r\n"),
    "CR": written(lineterminator="\r"),
    "CRCRLF": written(lineterminator="\r\r\n"),
    "mixed ends": CLEAN.replace("\n", "\r\n", 2).replace("no\n", "no\r", 1),
    "no last end": CLEAN.rstrip(),
    "BOM": "\ufeff" + written(quoting=csv.QUOTE_ALL),
    "UTF-16": written(delimiter="\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "decomposed accents": CLEAN.replace("ë", "e\u0308"),
    "gzip": gzip.compress(CLEAN.encode()),
    "spaces": CLEAN.replace(",", " , ").replace("Smith ,", "Smith,").replace(",  J", ", J"),
    "empty lines": "\n" + CLEAN.replace("\n", "\n\n") + "  \n",
    "empty rows": with_line(3, ",,,,,") + ",,,,,\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing separator": HEADER + "\n" + "".join(f"{line},\n" for line in LINES),
    "trailing separator in header": CLEAN.replace("\n", ",\n", 1),
    "title": "Members, 2024\n\n" + CLEAN,
    "padded title": "Members,,,,,\n,,,,,\n" + CLEAN,
    "export details": "# Exported: 2024-01-01\n# Rows: 5\n" + CLEAN,
    "group names": "who,who,when,what,what,what\n" + CLEAN,
    "sep line": "sep=;\n" + written(delimiter=";"),
    "DOS end mark": CLEAN + "\x1a",
}


@pytest.mark.parametrize("way", SAME)
def test_every_way_of_saving_gives_the_same_table(save, way):
    path = save(SAME[way])
    frame = load(path).frame
    assert frame.columns == NAMES == column_names(path)
    assert frame.rows() == VALUES
    assert frame.dtypes == [pl.Int64, pl.String, pl.Date, pl.Float64, pl.Boolean, pl.String]
    assert load(path, columns=["AMOUNT"]).frame["amount"].to_list() == [row[3] for row in VALUES]
    assert load_verbatim(path).collect().shape == frame.shape


def test_what_is_left_out_or_guessed_is_said(save):
    assert load(save(CLEAN)).notes == ()
    assert "starts on line 3" in str(load(save(SAME["title"])).notes[0])
    assert "Windows-1252" in str(load(save(SAME["cp1252"])).notes[0])


@pytest.mark.parametrize(
    ("text", "message", "settle"),
    [
        (with_line(4, "9,Smith, John,2023-01-01,1,true,no"), "Line 4 has 7", {"ragged": "skip"}),
        (with_line(4, "9,Smith, John,2023-01-01,1,true,"), "Line 4 has 7", {"ragged": "skip"}),
        (with_line(2, "9,Smith, John,2023-01-01,1,true,no"), "Line 2 has 7", {"ragged": "skip"}),
        (with_line(3, "9,Bob"), "Line 3 has 2 cells", {"ragged": "skip"}),
        (with_line(5, HEADER), "Line 5 repeats the header", {"extra_rows": "skip"}),
        (with_line(2, ",,day,EUR,,"), "Line 2 .* second header", {"extra_rows": "skip"}),
        (with_line(2, "-,,,-,,"), "Line 2 .* units", {"extra_rows": "skip"}),
        (CLEAN + "Total,,,1189.75,,\n", "Line 7 .* totals", {"extra_rows": "skip"}),
        (CLEAN + ",,,1189.75,,\n,,,,,\n", "Line 7 .* totals", {"extra_rows": "skip"}),
        (CLEAN + "\nSource: our books,,,,,\n", "Line 8 .* a note", {"extra_rows": "skip"}),
        ("\n".join(LINES), "Line 1 looks like data", {"no_header": True}),
        (CLEAN.replace("name", "id", 1), "line 1 .* named `id`", {"rename_repeats": True}),
    ],
)
def test_an_ambiguous_file_names_its_line_and_the_flag_settles_it(save, text, message, settle):
    path = save(text)
    with pytest.raises(InputError, match=f"t.csv: .*{message}.*{next(iter(settle))}="):
        load(path, columns=["label"])
    table = load(path, ReadOptions(**settle))
    assert table.frame.rows() == VALUES
    assert table.notes or "no_header" in settle
    assert load_verbatim(path, ReadOptions(**settle)).collect().height == len(VALUES)


def test_short_lines_can_be_filled_and_a_last_row_kept(save):
    filled = load(save("a,b,c\n1,2,3\n4,5\n6,7,8\n"), ReadOptions(ragged="fill"))
    assert filled.frame.rows() == [(1, 2, 3), (4, 5, None), (6, 7, 8)]
    firms = save("firm,sales\nShell,3\nBP,4\nEni,1\nTotal,5\n")
    assert load(firms, ReadOptions(extra_rows="keep")).frame.height == 4


def test_a_ragged_line_far_down_is_found_whichever_columns_are_read(save):
    path = save("a,b\n" + "1,0.5\n" * 60_000 + "1,0,5\n1,0.5\n")
    with pytest.raises(InputError, match="Line 60,002 has 3 cells"):
        load(path, columns=["a"])


@pytest.mark.parametrize(
    ("text", "names", "first"),
    [
        (",a\n0,0.5\n1,0.7\n", ["column_1", "a"], (0, 0.5)),
        ("0,1,2\n0.5,0.2,0.3\n0.1,0.1,0.8\n", ["0", "1", "2"], (0.5, 0.2, 0.3)),
        ("truth,0,1\n1,0.2,0.8\n0,0.6,0.4\n", ["truth", "0", "1"], (1, 0.2, 0.8)),
        ("land,2019,2020\nA,5,7\nB,6,8\n", ["land", "2019", "2020"], ("A", 5, 7)),
        ("truth,guess\ncat,dog\ndog,dog\n", ["truth", "guess"], ("cat", "dog")),
        ("*,^a$,line\n1,2,3\n", ["* ", "^a$ ", "line"], (1, 2, 3)),
        ("y,p\n1,\n0,0.5\n1,0.7\n", ["y", "p"], (1, None)),
        ("x  y\n 1  2.5\n10  3\n", ["x", "y"], (1, 2.5)),
        ("name\nAnn Lee\nBo, Jr\nCy\nDi\n", None, None),
        ('a,b\n5" nail,1\n"Big" Jim,2\n', ["a", "b"], ('5" nail', 1)),
        ('a\tb\n"unclosed\t1\nx\t2\n', ["a", "b"], ('"unclosed', 1)),
        ('"first\nname",b\n"two\nlines",1\nx,2\n', ["first name", "b"], ("two\nlines", 1)),
        ("Run,7\nSeed,1\n\ny,p\n1,0.5\n0,0.2\n1,0.7\n0,0.1\n", ["y", "p"], (1, 0.5)),
    ],
)
def test_unusual_headers_and_quotes(save, text, names, first):
    if names is None:
        with pytest.raises(InputError, match="Line 3 has 2 cells"):
            load(save(text))
        return
    frame = load(save(text)).frame
    assert (frame.columns, frame.row(0)) == (names, first)


@pytest.mark.parametrize("text", ["0,1\n1,1\n0,0\n1,0\n", "cat,dog\ndog,dog\ncat,cat\n", "1\n2\n3"])
def test_a_first_row_of_data_is_never_taken_for_names(save, text):
    with pytest.raises(InputError, match="no_header=True"):
        load(save(text))
    frame = load(save(text), ReadOptions(no_header=True)).frame
    assert (frame.columns[0], frame.height) == ("column_1", len(text.split()))
    assert load(save(text), ReadOptions(header_line=1)).frame.height == frame.height - 1


def test_encoding_can_be_named(save):
    path = save("город,n\nМосква,1\n".encode("cp1251"))
    assert load(path, ReadOptions(encoding="cp1251")).frame.rows() == [("Москва", 1)]
    for encoding in ("utf-8", "no-such", "hex"):
        with pytest.raises(InputError, match="encoding="):
            load(path, ReadOptions(encoding=encoding))


def test_standard_input_can_be_asked_for_twice(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert column_names("-") == NAMES
    assert load("-").frame.rows() == VALUES


def test_verbatim_keeps_cells_and_dialect(save):
    path = save(gzip.compress("a;b\r\n 007 ;1,50\r\n;\r\nNA;é\r\n".encode("cp1252")), "t.csv.gz")
    table = open_table(path)
    assert load_verbatim(table).collect().rows() == [(" 007 ", "1,50"), ("NA", "é")]
    assert (table.suffix, table.encoding) == (".csv.gz", "cp1252")
    assert (table.separator, table.line_end) == (";", "\r\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n ,\n", "is empty"),
        ("a,b\n", "no rows"),
        (bytes(range(256)) * 4, "encoding="),
        (gzip.compress(CLEAN.encode(), mtime=0)[:40], "damaged"),
        (b"PK\x03\x04 nothing", "cannot be read"),
        (",".join(f"c{at}" for at in range(MAX_COLUMNS + 1)) + "\n1", "limit is 20,000"),
        ("a,b\n1,x\n2," + "x" * (MAX_CELL_LENGTH + 1), r"line 3\) is longer than the limit"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_unusable_files(save, content, message):
    with pytest.raises(InputError, match=message):
        load(save(content))


@pytest.mark.parametrize("seed", range(40))
def test_whatever_the_csv_module_writes_comes_back(save, seed):
    draw = random.Random(seed)
    pieces = ["a", "é", "中", " ", ",", ";", "\t", '"', "'", "\\", "|", *"\n" * (seed % 2)]
    rows = [
        (
            at,
            "x" + "".join(draw.choices(pieces, k=draw.randint(0, 6))) + "y",
            draw.gauss(0, 1e3),
            datetime(2020, 1, 1 + at % 28, draw.randint(1, 23), draw.randint(0, 59)),
        )
        for at in range(draw.randint(3, 150))
    ]
    text = written(
        rows,
        ["n", "text", "x", "when"],
        delimiter=draw.choice(",;\t"),
        lineterminator=draw.choice(["\n", "\r\n"]),
        quoting=draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    )
    assert load(save(text.encode(draw.choice(["utf-8", "utf-16"])))).frame.rows() == rows


def test_reference_tables_read_as_published(shared):
    for path in shared.glob("*.csv"):
        with path.open(encoding="utf-8") as file:
            separator = ";" if ";" in file.readline() else ","
            file.seek(0)
            header, *rows = (row for row in csv.reader(file, delimiter=separator) if any(row))
        table = load(path)
        assert (table.frame.columns, table.frame.height) == (header, len(rows))
        for column, cells in zip(table.frame, zip(*rows, strict=True), strict=True):
            read = {pl.String: str.strip, pl.Date: date.fromisoformat}.get(column.dtype, float)
            wrong = [
                cell
                for value, cell in zip(column, cells, strict=True)
                if (cell.strip() not in ("", "NA", "?") if value is None else value != read(cell))
            ]
            assert all(cell in " ".join(map(str, table.notes)) for cell in wrong), (
                path.name,
                column.name,
            )
    assert load(shared / "adult_8000.csv").frame.null_count().sum_horizontal().item() == 1098
    assert load(shared / "titanic3.csv").frame["age"].null_count() == 263
    assert load(shared / "student-mat.csv").frame.dtypes.count(pl.String) == 17


@pytest.mark.parametrize("label", ["Subtotal,", "{} Total,", "Total {},", ",Total", "{},Sum"])
@pytest.mark.parametrize("spell", [str, '"${:,.2f}"'.format])
def test_subtotals_are_not_data(save, label, spell):
    lines, rows = ["region,shop,sales"], []
    for region, shops in (("North", 3), ("South", 1), ("East", 4)):
        own = [(region, f"shop{at}", 900.25 + 7 * at) for at in range(shops)]
        lines += [f"{region},{shop},{spell(sales)}" for _, shop, sales in own]
        lines.append(f"{label.format(region)},{spell(sum(row[2] for row in own))}")
        rows += own
    path = save("\n".join([*lines, f"Grand Total,,{spell(sum(row[2] for row in rows))}"]))
    with pytest.raises(InputError, match=r"Line 5 looks like a subtotal.*extra_rows="):
        load(path)
    table = load(path, ReadOptions(extra_rows="skip"))
    assert table.frame.rows() == rows
    assert "lines 5, 7, 12 and 13" in str(table.notes[0])


def test_a_name_like_total_is_data_where_nothing_adds_up(save):
    draw = random.Random(0)
    rows = [
        (draw.choice(["Good", "Average", "Total"]), *draw.choices(range(1, 6), k=30))
        for _ in range(500)
    ]
    assert load(save(written(rows, ["grade", *map("q{}".format, range(30))]))).frame.rows() == rows


@pytest.mark.parametrize("text", ["✓✗→ ±½ ©®™", "Ã©", "😀" * 40, "charset=cp1252 é"])
def test_valid_utf8_is_never_taken_for_another_encoding(save, text):
    assert load(save(f"n,text\n1,{text}\n")).frame.rows() == [(1, text)]


def test_a_large_file_that_stops_being_utf8_asks_for_its_encoding(save, monkeypatch):
    monkeypatch.setattr("heldout.files.content._SMALL", 100)
    path = save(("n,name\n" + "1,Ann\n" * 50 + "2,Zoë\n").encode("cp1252"))
    with pytest.raises(InputError, match="encoding="):
        load(path)
    assert load(path, ReadOptions(encoding="cp1252")).frame.row(-1) == (2, "Zoë")
