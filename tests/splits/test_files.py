import csv
import gzip
import io
import json
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import heldout
from heldout.files import content
from heldout.splits import files, splittable
from heldout.splits.files import write_parts

PARTS = ("train", "validation", "test")
HEADER = ["zip", "id", "price", "*", "y"]
CELLS = ["NA", "", " spaced ", 'a "quote"', "two\nlines", "=1+1", "é;,\t", "None"]
ROWS = [
    [f"{at:05d}", str(10**18 + at), f"{at}.50", CELLS[at % 8], "ny"[at % 2]] for at in range(40)
]


def text(separator=",", line_end="\n"):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator=line_end).writerows([HEADER, *ROWS])
    return out.getvalue()


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data.csv").write_bytes(text().encode())
    return tmp_path / "data.csv"


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize(
    ("suffix", "separator", "line_end", "encoding"),
    [
        (".csv", ",", "\n", "utf-8"),
        (".csv", ";", "\r\n", "utf-8-sig"),
        (".csv", ";", "\r\n", "cp1252"),
        (".tsv", "\t", "\n", "utf-16"),
        (".tsv.gz", "\t", "\n", "utf-8"),
    ],
)
def test_cells_are_written_as_they_were(cli, suffix, separator, line_end, encoding):
    opener = gzip.open if suffix.endswith(".gz") else open
    with opener(f"data{suffix}", "wb") as file:
        file.write(text(separator, line_end).encode(encoding))
    ran = cli("split", f"data{suffix}", "--out", "a/b", "--target", "y", "--json")
    assert ran.json["sizes"] == {"train": 28, "validation": 6, "test": 6}
    found = []
    for part in PARTS:
        with opener(f"a/b/{part}{suffix}", "rb") as file:
            raw = file.read()
        assert raw.startswith((separator.join(HEADER) + line_end).encode(encoding))
        rows = list(csv.reader(io.StringIO(raw.decode(encoding)), delimiter=separator))[1:]
        assert rows == sorted(rows)
        found += rows
    assert sorted(found) == ROWS
    manifest = json.loads(Path("a/b/manifest.json").read_text())
    assert manifest["files"] == {part: part + suffix for part in PARTS}
    assert (manifest["strategy"], manifest["seed"]) == ("stratified", 0)


@pytest.mark.parametrize(("suffix", "kind"), [("parquet", "parquet"), ("arrow", "ipc")])
def test_stored_types_are_kept(cli, suffix, kind):
    frame = pl.DataFrame({"n": range(30), "tags": [["a"]] * 30}).with_columns(
        pl.col("n").cast(pl.UInt8), when=pl.datetime(2024, 1, 1, time_zone="Asia/Tokyo")
    )
    getattr(frame, f"write_{kind}")(f"data.{suffix}")
    assert cli("split", f"data.{suffix}", "--out", "out").status == 0
    found = pl.concat(getattr(pl, f"read_{kind}")(f"out/{part}.{suffix}") for part in PARTS)
    assert found.sort("n").equals(frame)
    assert found.schema == frame.schema


def test_json_lines_keep_their_text_even_when_a_column_is_withheld(cli):
    lines = [f'{{"a": {at}.50, "y" : {{"z": 1}}, "b": "\\"y\\": \\u00e9"}}' for at in range(20)]
    Path("data.jsonl").write_text("\n".join(lines))
    cli("split", "data.jsonl", "--out", "out")
    found = [line for part in PARTS for line in Path(f"out/{part}.jsonl").read_text().splitlines()]
    assert sorted(found) == sorted(lines)
    Path("flat.jsonl").write_text("\n".join(lines).replace('{"z": 1}', "1"))
    options = {"withhold": "y", "add": {"row": pl.Series(range(20))}, "force": True}
    write_parts("flat.jsonl", None, np.array([0] * 19 + [2]), "out", manifest={}, **options)
    assert (
        Path("out/test.jsonl").read_text() == '{"a": 19.50, "b": "\\"y\\": \\u00e9", "row": 19}\n'
    )


def test_a_workbook_becomes_csv(cli):
    cells = {"zip": [f"{at:05d}" for at in range(20)], "n": range(20), "day": date(2024, 1, 31)}
    pl.DataFrame(cells).write_excel("d.xlsx")
    cli("split", "d.xlsx", "--out", "out")
    found = [line for part in PARTS for line in Path(f"out/{part}.csv").read_text().split()[1:]]
    assert sorted(found) == [f"{at:05d},{at},2024-01-31" for at in range(20)]


def test_a_row_that_the_reader_leaves_out_shifts_nothing(cli):
    rows = [f"{at},{at % 10}" + "\n,\n" * (at == 3) for at in range(50)]
    Path("data.csv").write_text("\n".join(["n,g", *rows]))
    cli("split", "data.csv", "--out", "out", "--group", "g")
    groups = [pl.read_csv(f"out/{part}.csv")["g"] for part in PARTS]
    assert (sum(map(len, groups)), sum(it.n_unique() for it in groups)) == (50, 10)


def test_the_test_file_can_lack_its_target(data, tmp_path):
    write_parts(data, None, np.arange(40) % 3, tmp_path, force=False, manifest={}, withhold=["y"])
    assert pl.read_csv(tmp_path / "test.csv").columns == HEADER[:-1]
    assert pl.read_csv(tmp_path / "validation.csv").columns == HEADER


def test_fold_numbers(cli):
    pl.DataFrame({"t": range(100), "fold": "mine"}).write_csv("data.csv")
    cli("split", "data.csv", "--out", "out", "--folds", 5)
    train, validation, test = (pl.read_csv(f"out/{part}.csv")["heldout_fold"] for part in PARTS)
    assert list(np.bincount([*train, *validation])) == [0, 17, 17, 17, 17, 17]
    assert test.null_count() == 15
    arguments = ("--time", "t", "--gap", 2, "--folds", 3, "--ratios", "80/20")
    cli("split", "data.csv", "--out", "timed", *arguments)
    spans = pl.read_csv("timed/train.csv").drop_nulls().partition_by("heldout_fold")
    assert [it["heldout_fold"][0] for it in spans] == [0, 1, 2, 3]
    assert [spans[at + 1]["t"].min() - spans[at]["t"].max() for at in range(3)] == [3, 3, 3]


def test_nothing_is_overwritten_without_force(cli, data):
    cli("split", data, "--out", "out")
    Path("out/notes.txt").write_text("mine")
    before = contents("out")
    ran = cli("split", data, "--out", "out", "--seed", 1)
    assert (ran.status, contents("out")) == (2, before)
    assert "--force" in ran.err
    pl.read_csv(data).write_parquet("data.parquet")
    assert cli("split", "data.parquet", "--out", "out", "--ratios", "3/1", "--force").status == 0
    assert set(contents("out")) == {"train.parquet", "test.parquet", "manifest.json", "notes.txt"}


def test_the_input_is_never_overwritten(cli, data):
    data.rename("train.csv")
    ran = cli("split", "train.csv", "--out", ".", "--force")
    assert "the table being split" in ran.err
    assert contents(".") == {"train.csv": text().encode()}


@pytest.mark.parametrize("step", [(files, "_open"), (Path, "replace")])
@pytest.mark.parametrize("out", ["out", "new/out"])
def test_a_failure_leaves_things_as_they_were(cli, data, monkeypatch, step, out):
    cli("split", data, "--out", "out")
    before, real, calls = contents("out"), getattr(*step), []

    def third_fails(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise OSError("No space left on device")
        return real(*arguments)

    monkeypatch.setattr(*step, third_fails)
    assert cli("split", data, "--out", out, "--seed", 1, "--force").status == 2
    assert contents("out") == before
    assert not Path("new").exists()


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_streamed_file_is_split_like_one_in_memory(tmp_path, monkeypatch, kind):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(rng.normal(size=(140_000, 2)))[np.r_[:140_000, :3_000]].with_row_index()
    getattr(frame, f"write_{kind}")(tmp_path / f"data.{kind}")
    monkeypatch.setattr(splittable, "STREAMED_CELLS", 0)
    monkeypatch.setattr(content, "_SMALL", 1_000)
    streamed = heldout.split(tmp_path / f"data.{kind}").write(tmp_path / "out")
    assert np.array_equal(streamed.parts[:3_000], streamed.parts[140_000:])
    assert getattr(pl, f"read_{kind}")(streamed.files["test"]).equals(heldout.split(frame).test)


def test_a_small_csv_file_is_not_parsed_again(data, tmp_path):
    data.write_text("n,y\n" + "".join(f"{at},{at % 2}\n" for at in range(40)))
    parts = heldout.split(data, target="y")
    data.write_text("n,y\n" + "7,7\n" * 40)
    assert pl.read_csv(parts.write(tmp_path / "out").files["test"]).equals(parts.test)
    assert parts.test["n"].to_list() == list(parts.indices["test"])
