"""Do a study's intervals hold its final model's score on the rest of a large real table?

    python benchmarks/studies/run.py [--repeats 40] [--rows 1000] [--metric mae] [KIND or TABLE ...]

Each repeat is a whole study with the default models, on a fresh sample. `--no-test` splits 100/0.
With `--log FILE`, finished studies are kept there and not run again.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sklearn import metrics
from tables import TUNING, UNSEEN, tables

import heldout


def true_score(model, metric, rest, target):
    """By scikit-learn or NumPy, so that heldout does not mark its own work."""
    truth = rest[target]
    if not model.classes:
        error = {"rmse": metrics.root_mean_squared_error, "mae": metrics.mean_absolute_error}
        return error[metric](truth, model.predict(rest))
    is_class = truth.cast(pl.String).to_numpy()[:, None] == np.array(model.classes)
    probabilities = model.predict_proba(rest)
    if metric == "roc_auc":
        return metrics.roc_auc_score(is_class[:, 1], probabilities[:, 1])
    return -np.log((probabilities * is_class).sum(axis=1).clip(np.finfo(float).eps)).mean()


def one_study(table, rows, seed, options):
    """A record for each interval that the study gives, and for each rival of its leader."""
    sample, rest = table.sample(rows, seed)
    ratios = "100/0" if options.no_test else None
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HELDOUT_HOME"] = f"{folder}/home"  # these looks are not the user's
        study = heldout.Study(f"{folder}/s", sample, seed=seed, ratios=ratios, **table.settings)
        report = study.select(metric=options.metric, jobs=1)
        ranking = report.comparison
        said = {"expect": (ranking.corrected, report.caution)}
        if options.no_test:
            said["nested"] = report.nested.estimate, report.caution
        else:
            test = study.test(jobs=1)
            said["test"] = test[ranking.metric], test.to_dict()["caution"]
        truth = true_score(study.model, ranking.metric, rest, table.target)
        records = [
            {"what": what, "truth": truth, "cautioned": bool(caution), **estimate.to_dict()}
            for what, (estimate, caution) in said.items()
        ]
        for rival in [] if options.no_test else ranking.models[1:]:
            is_false = False
            if rival.verdict == "worse":
                study.test(rival.name, reopen="to refit it", jobs=1)
                lead = true_score(study.model, ranking.metric, rest, table.target) - truth
                is_false = lead >= 0 if ranking.higher_is_better else lead <= 0
            verdict = {"worse": rival.verdict == "worse", "false": bool(is_false)}
            records.append({"what": "rival", **verdict})
    return records


def studies(chosen, options):
    log = options.log or Path(tempfile.mkdtemp()) / "log"
    log.touch()
    done = {(it["table"], it["rows"], it["seed"]) for it in map(json.loads, log.open())}
    for seed in range(options.repeats):
        for table, rows in ((table, rows) for table in chosen for rows in options.rows):
            if (table.name, rows, seed) in done:
                continue
            try:
                records = one_study(table, rows, seed, options)
            except heldout.InputError as error:  # such as test rows of one class
                records = [{"what": "refused", "reason": str(error)}]
            key = {"kind": table.kind, "table": table.name, "rows": rows, "seed": seed}
            with log.open("a") as file:
                file.writelines(json.dumps(key | record) + "\n" for record in records)
    found = pl.read_ndjson(log, infer_schema_length=None)
    return found.filter(pl.col("table").is_in([table.name for table in chosen]))


def show(found):
    truth, low, high, what = map(pl.col, ["truth", "low", "high", "what"])
    intervals = found.filter(low.is_not_null()).with_columns(
        covers=truth.is_between(low, high),
        width=(high - low) / truth,
        error=(pl.col("value") - truth).abs() / truth,
    )
    figures = [pl.len(), pl.col("covers").mean(), pl.col("width", "error").median()]
    cells = intervals.group_by("kind", "table", "what", "rows", maintain_order=True).agg(figures)
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, float_precision=3):
        print(cells.pivot(["what", "rows"], index=["kind", "table"], values="covers"))
        print("Widths and errors are medians, as shares of the true score.")
        for keys in (["what"], ["what", "rows"], ["what", "kind"], ["what", "cautioned"]):
            print(intervals.group_by(keys).agg(figures).sort(keys))
    if (rivals := found.filter(what == "rival")).height:
        wrong = rivals.group_by("table", "rows", "seed").agg(pl.col("false").any())["false"]
        print(f"{rivals['worse'].sum()} of {rivals.height} rivals were called worse.", end=" ")
        print(f"{wrong.sum()} of {len(wrong)} studies called one worse that was not.")
    print(f"{found.filter(what == 'refused').height} studies were refused.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=40)
    parser.add_argument("only", nargs="*")
    parser.add_argument("--rows", type=int, nargs="+", default=[200, 1000])
    parser.add_argument("--metric", choices=["mae"])
    parser.add_argument("--no-test", action="store_true")
    parser.add_argument("--log", type=Path)
    options = parser.parse_args()
    chosen = [
        it for it in tables(UNSEEN) if not options.only or {it.kind, it.name} & {*options.only}
    ]
    show(studies(chosen or [it for it in tables(TUNING) if it.name in options.only], options))
