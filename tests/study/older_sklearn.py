"""Writes `older-sklearn.tar.xz`. Run it with commit 20851b9 and scikit-learn 1.8 installed."""

import contextlib
import shutil
import tempfile
from pathlib import Path

import polars as pl

import heldout

HERE = Path(__file__).absolute().parent
EXAMPLES = HERE.parent.parent / "examples"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        birds = pl.read_csv(EXAMPLES / "penguins.csv", null_values="NA").drop_nulls()
        birds.write_csv("birds.csv")
        for model, target in [("boosting", "sex"), ("boosting", "body_mass_g"), ("linear", "sex")]:
            study = heldout.Study(f"{model}-{target}", "birds.csv", target=target, folds=2)
            study.select(model, threshold="f1" if target == "sex" else None)
            study.test()
            study.predict("birds.csv").write_parquet(f"{study.folder}.parquet")
        grams = pl.col("body_mass_g").cast(pl.String).str.replace(r"^(.)", "$1.")
        depth = pl.col("bill_depth_mm").cast(pl.String).str.replace(".", ",", literal=True)
        share = pl.format("{}%", pl.col("flipper_length_mm") - 150).alias("share")
        birds.select("bill_length_mm", grams, depth, share).with_columns(
            pl.col("bill_length_mm").cast(int)
        ).write_csv("spelt.tsv", separator="\t")
        study = heldout.Study("spelt", "spelt.tsv", target="bill_length_mm", folds=2)
        study.select("linear")
        study.test()
        study.predict("spelt.tsv").write_parquet("spelt.parquet")
        shutil.make_archive(str(HERE / "older-sklearn"), "xztar")
