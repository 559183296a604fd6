"""Does the test interval cover the true error after choosing among 50 candidates?

    python benchmarks/selection.py [STUDIES]

Each of 50 columns is the label, flipped at random in a quarter of the rows, and each candidate
predicts one column. So every candidate's true accuracy is 0.75. Each repeat is a real study.
"""

import os
import sys
import tempfile

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin

import heldout

TRUE_ACCURACY, CANDIDATES, ROWS_A_PART = 0.75, 50, 100


class Column(ClassifierMixin, BaseEstimator):
    def __init__(self, at=0):
        self.at = at

    def fit(self, X, y):
        return self

    def predict(self, X):
        return X.to_series(self.at).to_numpy()


def one_study(seed):
    random = np.random.default_rng(seed)
    label = random.integers(0, 2, 3 * ROWS_A_PART)
    flipped = random.random((len(label), CANDIDATES)) > TRUE_ACCURACY
    parts = np.repeat(["train", "validation", "test"], ROWS_A_PART)
    table = pl.DataFrame(label[:, None] ^ flipped).with_columns(label=label, part=parts)
    with tempfile.TemporaryDirectory() as folder:
        study = heldout.Study(folder, table, target="label", split_column="part")
        grid = (Column(), {"at": range(CANDIDATES)})
        comparison = study.select(grid, metric="accuracy", jobs=1).comparison
        return {
            "best validation score, raw": comparison.models[0].estimate,
            "best validation score, corrected": comparison.corrected,
            "test score": study.test()["accuracy"],
        }


def simulate(studies):
    """The coverage and the bias of each estimate."""
    found = [one_study(seed) for seed in range(studies)]
    return {
        name: (
            np.mean([it[name].low <= TRUE_ACCURACY <= it[name].high for it in found]),
            np.mean([it[name].value for it in found]) - TRUE_ACCURACY,
        )
        for name in found[0]
    }


if __name__ == "__main__":
    os.environ["HELDOUT_HOME"] = tempfile.mkdtemp()  # these looks are not the user's
    for name, (coverage, bias) in simulate(int(sys.argv[1]) if sys.argv[1:] else 400).items():
        print(f"{name:34} covers {coverage:6.1%}   bias {bias:+.3f}")
