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
        shutil.make_archive(str(HERE / "older-sklearn"), "xztar")
