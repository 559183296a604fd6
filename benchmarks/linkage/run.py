"""How well studies know edited rows: python benchmarks/linkage/run.py tuning|unseen|speed."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from edits import EDITS
from threadpoolctl import threadpool_limits

import heldout
from heldout.data.ids import id_columns
from heldout.files.load import load

sys.path.append(str(Path(__file__).parents[1] / "leaks"))
from tables import tables

ROWS = 2_400


def started(folder: Path, frame: pl.DataFrame, target: str) -> heldout.Study:
    features = frame.drop(target).columns
    study = heldout.Study(folder, frame, target=target, accept=features, split="random")
    study.select("linear")
    return study


def copied(study: heldout.Study) -> Path:
    return shutil.copytree(study.folder, Path(tempfile.mkdtemp(dir=study.folder.parent), "s"))


def offered(study: heldout.Study, rows: pl.DataFrame, among: int = 0) -> dict:
    """The share left out, of all rows or of the new ones `among` them, if `test` can tell."""
    try:
        scored = heldout.Study(copied(study)).test(data=rows).score.rows
        return {"share": 1 - scored / (among or len(rows))}
    except heldout.SealError as error:
        return {"said": True} if "cannot show" in str(error) else {"share": 1.0}
    except heldout.InputError:  # so few were left that they are all of one class
        return {}


def run_again(study: heldout.Study, old: pl.DataFrame, edited: pl.DataFrame) -> dict:
    """The share of the test that was used before, once rows are edited, added and removed."""
    names = [name for name in study.test_features.columns if name in old]
    tested = set(study.test_features[names].rows())
    was_used = [row not in tested for row in old[names].rows()] + [False] * (len(edited) - len(old))
    marked = edited[names].with_columns(was_used=pl.Series(was_used))
    used = marked.group_by(names).agg(pl.all("was_used")).filter("was_used")
    changed = edited[len(old) // 10 :].sample(fraction=1, shuffle=True, seed=1)
    again = heldout.Study(copied(study), changed)
    test, report = again.test_features, str(again.report().to_dict())
    leaked = test.join(used, on=names, how="semi", nulls_equal=True)
    said = "unrecognised_rows" in report or "could be recognised" in report
    return {"share": len(leaked) / len(test), "said": said}


def audited(train: pl.DataFrame, test: pl.DataFrame, target: str) -> dict:
    """Whether the audit of two files finds copies of any kind, and whether it finds edited ones."""
    try:
        findings = heldout.audit(
            train, test, target=target, accept=train.drop(target).columns
        ).findings
    except heldout.InputError:  # a recoded date is no date
        return {}
    copies = [f for f in findings if "duplicates" in f.code and f.status == "failed"]
    is_edited = any("cells" in finding.evidence[0].differences for finding in copies)
    return {"share": float(bool(copies)), "edited": is_edited}


def cases(frame: pl.DataFrame, target: str, folder: Path) -> Iterator[tuple[str, dict]]:
    cut = len(frame) * 2 // 3
    if frame[:cut][target].n_unique() > 1:
        yield "test: later rows", offered(started(folder / "a", frame[:cut], target), frame[cut:])
        yield "audit: later rows", audited(frame[:cut], frame[cut:], target)
    frame = frame.sample(fraction=1, shuffle=True, seed=0)
    study = started(folder / "b", frame[:cut], target)
    yield "test: other rows", offered(study, frame[cut:])
    yield "audit: other rows", audited(frame[:cut], frame[cut:], target)
    for name, edit in EDITS.items():
        edited = edit(frame, frame.drop(target).columns, np.random.default_rng(0))
        yield f"test: {name}", offered(study, edited[cut // 10 : cut])
        if name == "one column recoded":
            yield "test: mixed", offered(study, edited[cut // 10 :], among=len(frame) - cut)
        half = pl.concat([edited[: len(frame) - cut], frame[cut:]], how="vertical_relaxed")
        yield f"audit: {name}", audited(frame[:cut], half, target)
        yield f"run: {name}", run_again(study, frame[:cut], edited)


def rates(which: str) -> None:
    results = []
    for table in (table for kind in ("clean", "group", "time") for table in tables(kind, which)):
        frame = load(table.frame).frame.drop_nulls(table.target).head(ROWS)
        frame = frame.drop(id_columns(frame.drop(table.target)))
        with tempfile.TemporaryDirectory() as folder:
            try:
                for case, result in cases(frame, table.target, Path(folder)):
                    results.append({"table": table.name, "case": case, **result})
            except heldout.InputError as error:
                print(f"{table.name}: {error}")
    share, said = pl.col("share"), pl.col("said").fill_null(False)
    summary = pl.DataFrame(results, infer_schema_length=None).group_by("case")
    summary = summary.agg(
        tables=pl.len(),
        said=said.sum(),
        edited=pl.sum("edited"),
        mean=share.mean(),
        median=share.median(),
        least=share.min(),
        most=share.max(),
        none=(share == 0).sum(),
        all=(share == 1).sum(),
    )
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=140, float_precision=3):
        print(summary.sort("case"))


def speed(rows: int = 1_000_000) -> None:
    random, words = np.random.default_rng(0), pl.Series(list("abcdefghijkl"))
    makers = (
        lambda: random.normal(size=rows).round(2),
        lambda: random.poisson(20, rows),
        lambda: words.gather(random.integers(0, len(words), rows)),
    )
    frame = pl.DataFrame({f"x{at}": makers[at % 3]() for at in range(14)})
    frame = frame.with_columns(y=random.integers(0, 2, rows))
    edited = frame.with_columns(pl.col("x0") ** 3, pl.col("x1") + 1)[1_000:]
    with tempfile.TemporaryDirectory() as folder:
        for name, table in {"start": frame, "edited": edited}.items():
            start = time.process_time()
            study = heldout.Study(Path(folder, "s"), table, target="y")
            print(f"{name}: {time.process_time() - start:.0f} s", study.report().news)
        study.select("baseline")
        fresh = pl.DataFrame({f"x{at}": makers[at % 3]()[:10_000] for at in range(14)})
        fresh = fresh.with_columns(frame["y"].head(len(fresh)))
        mixed = pl.concat([frame.with_columns(pl.col("x1") + 2), fresh])
        start = time.process_time()
        scored = study.test("baseline", data=mixed).score.rows
        print(f"test: {time.process_time() - start:.0f} s, {scored:,} of 10,000 scored")


if __name__ == "__main__":
    os.environ["HELDOUT_HOME"] = tempfile.mkdtemp()  # these looks are not the user's
    with threadpool_limits(1):
        speed() if sys.argv[1] == "speed" else rates(sys.argv[1])
