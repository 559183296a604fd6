"""Writes `format-1.tar.xz`. Run it with the source of commit 20851b9 on the path, and no other.

Each study is stored beside what that version said of it, which `test_format_1.py` compares with.
"""

import contextlib
import io
import json
import shutil
import sys
import tempfile
from pathlib import Path

import polars as pl

HERE = Path(__file__).absolute().parent
EXAMPLES = HERE.parent.parent / "examples"
OWN_MODULE = """from sklearn.tree import DecisionTreeClassifier

tree = DecisionTreeClassifier(max_depth=3)
"""
TASKS = {"binary": "sex", "multiclass": "species", "regression": "body_mass_g"}
BUILT_IN = {
    f"{model}-{task}": [
        f"run birds.csv --target {target} --folds 2 --models {model} --study STUDY",
        f"test STUDY --model {model}",
    ]
    for task, target in TASKS.items()
    for model in ["baseline", "linear", "forest", "boosting", "polynomial"]
    if model != "polynomial" or task == "regression"
}
_STAYS = "run stays.csv --target readmitted --models linear --study STUDY"
COMMANDS = BUILT_IN | {
    "threshold": [
        "run birds.csv --target sex --models linear --threshold recall>=0.9 --study STUDY --test"
    ],
    "groups": [_STAYS, f"{_STAYS} --drop aftercare_cost --test"],
    "question": [_STAYS],
    "time": [
        "run birds.csv --target sex --time bill_depth_mm --gap 0.1 --folds 2 --models linear"
        " --study STUDY --test"
    ],
    "fresh": [
        "run birds.csv --target sex --models linear --models boosting --study STUDY --test",
        "test STUDY --model baseline --reopen curious",
        "test STUDY --data more.csv --model linear",
    ],
    "sealed": [
        "split birds.csv --target sex --seal --out STUDY",
        "test STUDY --predictions guesses.csv",
    ],
    "module": ["run birds.csv --target sex --models format_1_models:tree --study STUDY"],
    "sweep": [
        "sweep birds.csv --target body_mass_g --model polynomial --vary degree=1..3 --study STUDY",
        "test STUDY",
    ],
}


def said(line):
    from heldout.cli.app import execute

    with contextlib.redirect_stdout(out := io.StringIO()):
        status = execute([*line.split(), "--json"])
    return json.loads(out.getvalue()) if status < 2 else None


def from_python():
    """A pipeline on the caller's frame, and a model that was left with an open question."""
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    import heldout

    birds = pl.read_csv("birds.csv").with_columns(pl.col("island").cast(pl.Categorical))
    scaled = make_column_transformer((StandardScaler(), ["bill_depth_mm", "body_mass_g"]))
    study = heldout.Study("pipeline", birds.to_pandas(), target="sex", folds=2)
    study.select({"logit": make_pipeline(scaled, LogisticRegression()), "svc": SVC()})
    study.test("logit")
    heldout.Study("python-question", birds.with_columns(leak="sex"), target="sex").select("linear")
    return ["pipeline", "python-question"]


def write_studies():
    birds = pl.read_csv(EXAMPLES / "penguins.csv", null_values="NA").drop_nulls()
    birds.gather_every(3).write_csv("birds.csv")
    birds.gather_every(3, 1).write_csv("more.csv")
    pl.read_csv(EXAMPLES / "stays.csv", infer_schema=False).head(600).write_csv("stays.csv")
    Path("format_1_models.py").write_text(OWN_MODULE)
    for name, lines in COMMANDS.items():
        for line in lines:
            if "guesses.csv" in line:
                rows = pl.read_csv("sealed/test.csv")
                rows.select("row_id", male=pl.col("body_mass_g") / 7e3).with_columns(
                    female=1 - pl.col("male")
                ).write_csv("guesses.csv")
            assert said(line.replace("STUDY", name)), line
    recorded = {}
    for name in [*COMMANDS, *from_python()]:
        rows = "stays.csv" if name in ("groups", "question") else "more.csv"
        recorded[name] = {
            "report": said(f"report {name}"),
            "rows": rows,
            "predict": said(f"predict {name} {rows}"),
        }
        Path(name, "report.html").unlink()
    Path("recorded.json").write_text(json.dumps(recorded))


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_studies()
        shutil.make_archive(str(HERE / "format-1"), "xztar")
