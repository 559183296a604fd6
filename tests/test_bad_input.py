"""On generated tables, every command ends in a result or in one clear error."""

import csv
import random

import polars as pl
import pytest

from heldout.files.write import write_table

ODD_NAMES = [
    *("*", "^a$", "line", "index", "len", "count", "literal", "0", "-x", "a b", "a.b", "it's"),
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


def generate(seed, folder, first=("binary", "binary", "classes", "measure")):
    """Write a table whose first column is the target, and return its path and names."""
    draw = random.Random(seed)
    rows = draw.choice([1, 2, 5, 30, 60, 60, 120, 120])
    usual = [draw.choice(first), "probability", "probability"]
    kinds = [kind if draw.random() < 0.7 else draw.choice(list(CELLS)) for kind in usual]
    kinds += draw.choices(list(CELLS), k=draw.randint(1, 3))
    names = draw.sample(ODD_NAMES, len(kinds)) if seed % 2 else list("ypqabc")[: len(kinds)]
    cells = [[CELLS[kind](draw, at) for kind in kinds] for at in range(rows)]
    path = folder / f"table.{draw.choice(['csv', 'csv', 'parquet', 'jsonl'])}"
    if path.suffix == ".csv":
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([names, *cells])
    else:
        write_table(pl.DataFrame(dict(zip(names, zip(*cells, strict=True), strict=True))), path)
    return path, names


def ends_well(cli, *arguments, seed):
    """Run a command, as JSON or as text, and check how it ends."""
    ran = cli(*arguments, *(["--json"] if seed % 3 == 0 else []))
    assert ran.status in (0, 1, 2)
    assert "\x1b" not in ran.out + ran.err
    if ran.status == 2:
        assert ran.err.splitlines()[-1].startswith("error: ")
        assert "See --help" not in ran.err
        assert not ran.out
    elif seed % 3 == 0:
        assert isinstance(ran.json, dict)
    else:
        assert ran.out or ran.err
    return ran.status


def some(seed, name, *flags):
    """One of the flags, or none of them."""
    flag = random.Random(seed).choice([*flags, None, None])
    return [f"--{flag}={name}"] if flag else []


@pytest.mark.parametrize("seed", range(30))
def test_score_and_compare(cli, tmp_path, seed):
    kind, truth = ("prediction", "measure") if seed % 5 < 2 else ("score", "binary")
    path, (y, p, q, other, *_) = generate(seed, tmp_path, first=[truth])
    given = [path, f"--truth={y}", f"--{kind}={p}"]
    ends_well(cli, "score", *given, *some(seed, other, "weight", "group", "by"), seed=seed)
    ends_well(cli, "compare", *given, f"--{kind}={q}", *some(seed, other, "group"), seed=seed)


@pytest.mark.parametrize("seed", range(100, 130))
def test_split(cli, tmp_path, seed):
    path, (y, _, _, other, *_) = generate(seed, tmp_path)
    flags = [f"--target={y}", *some(seed, other, "group", "time", "id")]
    status = ends_well(cli, "split", path, "--out=parts", *flags, seed=seed)
    assert (tmp_path / "parts").exists() == (status == 0)


@pytest.mark.parametrize("seed", range(200, 220))
def test_audit(cli, tmp_path, seed):
    path, (y, _, _, other, *_) = generate(seed, tmp_path)
    flags = [f"--target={y}", *some(seed, other, "group", "time", "id")]
    ends_well(cli, "audit", *[path] * (1 + (seed % 4 == 0)), *flags, seed=seed)


@pytest.mark.parametrize("seed", range(300, 320))
def test_diagnose(cli, tmp_path, seed):
    path, (_, p, q, *_) = generate(seed, tmp_path, first=["name"])
    ends_well(cli, "diagnose", path, f"--train={p}", f"--validation={q}", seed=seed)


@pytest.mark.parametrize("seed", range(400, 430))
def test_plan(cli, seed):
    draw = random.Random(seed)
    shares = ["0.5", "0.01", "0.2"], ["0", "1", "1e-300", "-1", "nan", "inf"]
    usual_and_odd = {
        "rows": ([90, 1000, 10**6], [0, 1, 3, 10**30]),
        "ratios": (["80/10/10", "98/1/1"], ["100/0/0", "0/0/0", "a/b/c", "nan/1/1", "-1/1/1"]),
        "folds": ([2, 5], [-1, 0, 1, 10**9]),
        **dict.fromkeys(["error", "margin", "prevalence"], shares),
    }
    flags = ["rows", *draw.sample(list(usual_and_odd)[1:], 2)]
    values = [draw.choice(usual_and_odd[flag][draw.random() < 0.3]) for flag in flags]
    ends_well(cli, "plan", *map("--{}={}".format, flags, values), seed=seed)


@pytest.mark.parametrize("seed", range(500, 510))
def test_a_study_from_start_to_end(cli, tmp_path, seed):
    path, (y, _, _, other, *_) = generate(seed, tmp_path)
    flags = [f"--target={y}", "--study=study", *some(seed, other, "group", "time", "id", "drop")]
    if ends_well(cli, "run", path, *flags, "--models=linear", "--jobs=1", seed=seed) == 2:
        assert not (tmp_path / "study").exists()
        return
    assert "</script><b>" not in (tmp_path / "study" / "report.html").read_text(encoding="utf-8")
    ends_well(cli, "test", "study", seed=seed)
    ends_well(cli, "predict", "study", path, seed=1)


@pytest.mark.parametrize("seed", range(600, 606))
def test_sweep(cli, tmp_path, seed):
    path, (y, *_) = generate(seed, tmp_path)
    flags = [f"--target={y}", "--model=linear", "--vary=rows", "--jobs=1"]
    ends_well(cli, "sweep", path, *flags, seed=seed)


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
