"""Whole studies on samples of real tables, judged on the rows that the sample left out.

python benchmarks/explain/real.py [--rows N] [--samples N]
"""

import argparse
import os
import runpy
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from segments import selected

import heldout

SHARED = runpy.run_path(str(Path(__file__).parent.parent / "studies" / "tables.py"))
MORE_SKEWED = """
skewed modeldata/ames Sale_Price
skewed AER/NMES1988 visits -nvisits -ovisits -novisits
skewed openintro/loans_full_schema annual_income -emp_title -annual_income_joint -debt_to_income
skewed Ecdat/Computers price
skewed ISLR/Wage wage -logwage
skewed Ecdat/MedExp med
"""


def row_losses(explanation, said, truth):
    if not (classes := explanation.score.classes):
        return np.abs(said["prediction"] - truth).to_numpy()
    misses = [said[f"probability_{it}"] - (truth.cast(pl.String) == it) for it in classes]
    return np.square(misses).sum(axis=0)


def holds_up(segment, explanation, said, rest):
    """On new rows, a harder segment still has the larger loss, and a bias still has its sign."""
    inside, truth = selected(rest.cast({pl.Boolean: pl.String}), segment), rest[explanation.target]
    score = explanation.score
    if segment.bias not in ("too low", "too high") or len(score.classes) > 2:
        losses = row_losses(explanation, said, truth)
        return losses[inside].mean() > losses[~inside].mean()
    expected = said[f"probability_{score.positive}" if score.classes else "prediction"]
    truth = truth.cast(pl.String) == score.positive if score.classes else truth
    return ((truth - expected).filter(inside).mean() > 0) == (segment.bias == "too low")


def false_reports(study, table, explanation, random, tries=20):
    """With the rows' features dealt out again, so that they say nothing of the errors."""
    said, score = study.validation_predictions(), explanation.score
    scores = [name for name in said.columns if name.startswith("probability_")]
    given = {"scores": said[scores]} if scores else {"prediction": said["prediction"]}
    given |= {"task": score.task, "positive": score.positive}
    features = said[list(explanation.searched)]
    dealt = (features[random.permutation(said.height)] for _ in range(tries))
    return [bool(heldout.explain(said[table.target], data=it, **given).segments) for it in dealt]


def judged(table, rows, seed):
    sample, rest = table.sample(min(rows, table.frame.height // 2), seed)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HELDOUT_HOME"] = folder
        study = heldout.Study(Path(folder, "study"), sample, **table.settings)
        explanation, fifths = study.select(probe=False, jobs=1).explanation, []
        is_amount = not explanation.score.classes
        said = study.predict(rest, interval=0.9 if is_amount else None)
        if is_amount:
            held = rest[table.target].is_between(said["low"], said["high"])
            fifths = [
                it.mean()
                for it in np.array_split(held.to_numpy()[said["prediction"].arg_sort()], 5)
            ]
        noise = false_reports(study, table, explanation, np.random.default_rng(seed))
    return [holds_up(it, explanation, said, rest) for it in explanation.segments], noise, fifths


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=3_000)
    parser.add_argument("--samples", type=int, default=2)
    options = parser.parse_args()
    print("| table | segments | held up | reports on noise | 90% ranges held | worst fifth |")
    print("|---|---|---|---|---|---|")
    for table in SHARED["tables"](SHARED["UNSEEN"].strip() + MORE_SKEWED):
        runs = [judged(table, options.rows, seed) for seed in range(options.samples)]
        held, noise, fifths = (np.concatenate(it) for it in zip(*runs, strict=True))
        ranges = f"{fifths.mean():.1%} | {fifths.min():.1%}" if len(fifths) else " | "
        counts = f"{len(held)} | {held.sum():.0f} | {noise.sum()} of {len(noise)}"
        print(f"| {table.name} | {counts} | {ranges} |", flush=True)


if __name__ == "__main__":
    main()
