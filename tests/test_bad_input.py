"""Odd names and columns do not change a right answer, and a bad table gets one clear error."""

import csv
import random
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pytest
from sklearn.metrics import mean_absolute_error, roc_auc_score

from heldout.files.write import write_table

ODD_NAMES = [
    *("*", "^a$", "line", "index", "len", "count", "literal", "7", "-x", "a b", "a.b", "it's"),
    *("[/bold]", "\x1b[31mred", "</script><b>", "=1+1", "$(x)", "{x}", "%s", "名前", "n" * 300),
]
CELLS = {
    "measure": lambda draw, at: draw.gauss(0, 1),
    "probability": lambda draw, at: draw.random(),
    "huge": lambda draw, at: draw.gauss(0, 1) * 1e300,
    "tiny": lambda draw, at: draw.gauss(0, 1) * 1e-300,
    "infinite": lambda draw, at: draw.choice([draw.random(), draw.random(), float("inf")]),
    "gaps": lambda draw, at: draw.choice([draw.random(), None]),
    "missing": lambda draw, at: None,
    "constant": lambda draw, at: 1,
    "one word": lambda draw, at: "same",
    "binary": lambda draw, at: draw.randint(0, 1),
    "rare": lambda draw, at: int(at == 1),
    "truth": lambda draw, at: draw.random() < 0.5,
    "classes": lambda draw, at: draw.choice("abc"),
    "classes with gaps": lambda draw, at: draw.choice(["a", "b", None]),
    "odd classes": lambda draw, at: draw.choice(["[/red]", "\x1b[2J", "</script><b>"]),
    "id": lambda draw, at: 2**62 + at,
    "name": lambda draw, at: f"row {at}",
    "group": lambda draw, at: at // 5,
    "date": lambda draw, at: f"2024-01-{1 + at % 28:02}",
}
READERS = {".csv": pl.read_csv, ".parquet": pl.read_parquet, ".jsonl": pl.read_ndjson}
SOUND_ROWS = 120


@dataclass
class Table:
    path: Path
    names: list
    columns: list


def generate(seed, folder, usual, sound):
    """Write a table that starts with the `usual` kinds of column, and goes on with odd ones.

    A sound table has those kinds and enough rows. In another, any of that may be wrong.
    """
    draw = random.Random(seed)
    rows = SOUND_ROWS if sound else draw.choice([1, 2, 5, 30, 60, 60, 120, 120])
    kinds = [kind if sound or draw.random() < 0.7 else draw.choice(list(CELLS)) for kind in usual]
    kinds += draw.choices(list(CELLS), k=draw.randint(1, 3))
    names = draw.sample(ODD_NAMES, len(kinds)) if seed % 2 else list("ypqabcd")[: len(kinds)]
    columns = [[CELLS[kind](draw, at) for at in range(rows)] for kind in kinds]
    path = folder / f"table.{draw.choice(['csv', 'csv', 'parquet', 'jsonl'])}"
    if path.suffix == ".csv":
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([names, *zip(*columns, strict=True)])
    else:
        write_table(pl.DataFrame(dict(zip(names, columns, strict=True))), path)
    return Table(path, names, columns)


def with_target(seed, folder, sound):
    """A target, two features and a group, and then the odd columns."""
    target = ("binary", "classes", "measure")[seed % 3]
    return generate(seed, folder, [target, "probability", "probability", "group"], sound)


def answer(cli, *arguments, status=0):
    """The JSON of a command that must not be refused."""
    ran = cli(*arguments, "--json")
    assert ran.status == status, ran.err
    return ran.json


def ends_well(cli, *arguments):
    """Run a command that may be refused, and check how it ends."""
    ran = cli(*arguments)
    assert ran.status in (0, 1, 2)
    assert "\x1b" not in ran.out + ran.err
    if ran.status == 2:
        assert ran.err.splitlines()[-1].startswith("error: ")
        assert "See --help" not in ran.err
        assert not ran.out
    else:
        assert ran.out or ran.err
    return ran.status


def some(seed, name, *flags):
    """One of the flags, or none of them."""
    flag = random.Random(seed).choice([*flags, None, None])
    return [f"--{flag}={name}"] if flag else []


@pytest.mark.parametrize("seed", range(30))
def test_score_and_compare(cli, tmp_path, seed):
    kind, truth, metric, reference = (
        ("prediction", "measure", "mae", mean_absolute_error)
        if seed % 5 < 2
        else ("score", "binary", "roc_auc", roc_auc_score)
    )
    usual = [truth, "probability", "probability"]
    table = generate(seed, tmp_path, usual, sound=True)
    (y, p, q, *_), (actual, first, second, *_) = table.names, table.columns
    given = [table.path, f"--truth={y}", f"--{kind}={p}"]
    expected = {p: reference(actual, first), q: reference(actual, second)}
    assert answer(cli, "score", *given)["metrics"][metric]["value"] == pytest.approx(expected[p])
    models = answer(cli, "compare", *given, f"--{kind}={q}", f"--metric={metric}")["models"]
    scores = {model["name"]: model["estimate"]["value"] for model in models}
    assert {name: scores[name] for name in expected} == pytest.approx(expected)

    table = generate(seed, tmp_path, usual, sound=False)
    y, p, q, other, *_ = table.names
    given = [table.path, f"--truth={y}", f"--{kind}={p}"]
    ends_well(cli, "score", *given, *some(seed, other, "weight", "group", "by"))
    ends_well(cli, "compare", *given, f"--{kind}={q}", *some(seed, other, "group"))


@pytest.mark.parametrize("seed", range(100, 130))
def test_split(cli, tmp_path, seed):
    table = with_target(seed, tmp_path, sound=True)
    y, p, _, group, *_ = table.names
    split = answer(cli, "split", table.path, "--out=a", f"--target={y}", f"--group={group}")
    parts = [READERS[table.path.suffix](path) for path in split["files"].values()]
    written = [value for part in parts for value in part.get_column(p)]
    assert sorted(written) == sorted(table.columns[1])
    assert sum(part.get_column(group).n_unique() for part in parts) == len(set(table.columns[3]))

    table = with_target(seed, tmp_path, sound=False)
    flags = [f"--target={table.names[0]}", *some(seed, table.names[-1], "group", "time", "id")]
    status = ends_well(cli, "split", table.path, "--out=b", *flags)
    assert (tmp_path / "b").exists() == (status == 0)


@pytest.mark.parametrize("seed", range(200, 220))
def test_audit(cli, tmp_path, seed):
    table = with_target(seed, tmp_path, sound=True)
    audit = answer(cli, "audit", table.path, table.path, f"--target={table.names[0]}", status=1)
    copies = next(one for one in audit["findings"] if one["code"] == "duplicates")
    assert (copies["status"], copies["evidence"][0]["repeats"]) == ("failed", SOUND_ROWS)

    table = with_target(seed, tmp_path, sound=False)
    flags = [f"--target={table.names[0]}", *some(seed, table.names[-1], "group", "time", "id")]
    ends_well(cli, "audit", *[table.path] * (1 + (seed % 4 == 0)), *flags)


@pytest.mark.parametrize("seed", range(300, 320))
def test_diagnose(cli, tmp_path, seed):
    usual = ["name", "probability", "probability"]
    table = generate(seed, tmp_path, usual, sound=True)
    (_, p, q, *_), (names, _, errors, *_) = table.names, table.columns
    diagnosis = answer(cli, "diagnose", table.path, f"--train={p}", f"--validation={q}")
    assert diagnosis["best"] == names[errors.index(min(errors))]

    table = generate(seed, tmp_path, usual, sound=False)
    _, p, q, *_ = table.names
    ends_well(cli, "diagnose", table.path, f"--train={p}", f"--validation={q}")


@pytest.mark.parametrize("seed", range(400, 430))
def test_plan(cli, seed):
    draw = random.Random(seed)
    shares = ["0.5", "0.01", "0.2"], ["0", "1", "1e-300", "-1", "nan", "inf"]
    usual_and_odd = {
        "rows": ([200, 1000, 10**6], [0, 1, 3, 10**30]),
        "ratios": (["80/10/10", "98/1/1"], ["100/0/0", "0/0/0", "a/b/c", "nan/1/1", "-1/1/1"]),
        "folds": ([2, 5], [-1, 0, 1, 10**9]),
        **dict.fromkeys(["error", "margin", "prevalence"], shares),
    }
    flags = ["rows", *draw.sample(list(usual_and_odd)[1:], 2)]
    values = [draw.choice(usual_and_odd[flag][0]) for flag in flags]
    plan = answer(cli, "plan", *map("--{}={}".format, flags, values, strict=False))
    assert sum(plan["sizes"].values()) == values[0]

    values = [draw.choice(usual_and_odd[flag][draw.random() < 0.4]) for flag in flags]
    ends_well(cli, "plan", *map("--{}={}".format, flags, values, strict=False))


@pytest.mark.parametrize("seed", range(500, 510))
def test_a_study_from_start_to_end(cli, tmp_path, seed):
    table, quick = with_target(seed, tmp_path, sound=True), ["--models=linear", "--jobs=1"]
    report = answer(cli, "run", table.path, f"--target={table.names[0]}", "--study=a", *quick)
    assert report["rows"] == SOUND_ROWS
    assert "</script><b>" not in (tmp_path / "a" / "report.html").read_text(encoding="utf-8")
    assert answer(cli, "test", "a")["rows"] == report["split"]["sizes"]["test"]
    assert len(answer(cli, "predict", "a", table.path)["predictions"]) == SOUND_ROWS

    table = with_target(seed, tmp_path, sound=False)
    flags = [f"--target={table.names[0]}", *some(seed, table.names[-1], "group", "time", "drop")]
    status = ends_well(cli, "run", table.path, *flags, "--study=b", *quick)
    assert (tmp_path / "b").exists() == (status != 2)
    ends_well(cli, "test", "b")
    ends_well(cli, "predict", "b", table.path)


@pytest.mark.parametrize("seed", range(600, 606))
def test_sweep(cli, tmp_path, seed):
    flags = ["--model=linear", "--vary=rows", "--jobs=1"]
    table = with_target(seed, tmp_path, sound=True)
    sweep = answer(cli, "sweep", table.path, f"--target={table.names[0]}", "--study=a", *flags)
    assert sweep["parameter"] == "rows" and len(sweep["models"]) > 1

    table = with_target(seed, tmp_path, sound=False)
    ends_well(cli, "sweep", table.path, f"--target={table.names[0]}", "--study=b", *flags)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("score t.csv --truth id --prediction id", "1,000"),
        ("audit t.csv --target id", "1,000"),
        ("run t.csv --target id", "1,000"),
        ("split t.csv --out parts --folds 1001", "1,000"),
        ("run t.csv --target constant", "in every row"),
        ("run t.csv --target Constnt", "`constant`"),
        ("run nowhere.csv --target y", "no file"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing_behind(cli, tmp_path, command, message):
    table = pl.DataFrame({"id": [f"row {at}" for at in range(5000)], "constant": 1})
    table.write_csv(tmp_path / "t.csv")
    ran = cli(*command.split())
    assert ran.status == 2
    assert message in ran.err
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]
