"""Racing against `RandomizedSearchCV`: python benchmarks/tuning/trials.py tuning|unseen [SEED].

Both draw 30 settings of LightGBM from one space by one seed, use 5 folds of the same rows and refit
the winner, on one core. heldout's time includes its audit, its probes and its diagnosis.
"""

import sys
import time

import numpy as np
import polars as pl
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy.stats import loguniform, randint, uniform
from sklearn.model_selection import RandomizedSearchCV
from tables import tables
from threadpoolctl import threadpool_limits
from verdicts import as_numbers

SPACE = {
    "n_estimators": randint(30, 300),
    "learning_rate": loguniform(0.01, 0.3),
    "num_leaves": randint(4, 40),
    "min_child_samples": randint(5, 60),
    "colsample_bytree": uniform(0.4, 0.6),
}


def both(table):
    """heldout's loss and CPU seconds, and then the peer's."""
    is_amount = table.task == "regression"
    model = (LGBMRegressor if is_amount else LGBMClassifier)(n_jobs=1, verbose=-1, random_state=0)
    start = time.process_time()
    study = table.study()
    study.select((model, SPACE), trials=30, metric="rmse" if is_amount else "log_loss", jobs=1)
    ours, spent = study.model, time.process_time() - start

    rows = pl.concat([study.train, study.validation])
    X, apart = (part.drop(table.target).to_numpy() for part in (rows, table.apart))
    scoring = "neg_root_mean_squared_error" if is_amount else "neg_log_loss"
    start = time.process_time()
    search = RandomizedSearchCV(model, SPACE, n_iter=30, scoring=scoring, random_state=0)
    search.fit(X, rows[table.target].to_numpy())
    theirs = time.process_time() - start
    said = [search.predict(apart)] if is_amount else [search.predict_proba(apart), search.classes_]
    return table.loss_of(ours), spent, table.loss(*said), theirs


if __name__ == "__main__":
    print("| table | loss, over the peer's | CPU seconds | the peer's |\n|---|---|---|---|")
    found = []
    with threadpool_limits(1):
        for table in tables(sys.argv[1], *map(int, sys.argv[2:])):
            loss, spent, peer_loss, theirs = both(as_numbers(table))
            found.append((np.log(loss / peer_loss), spent, theirs))
            print(
                f"| {table.name} | {loss / peer_loss:.3f} | {spent:.1f} | {theirs:.1f} |",
                flush=True,
            )
    ratio, spent, theirs = np.mean(found, axis=0)
    print(f"| mean | {np.exp(ratio):.3f} | {spent:.1f} | {theirs:.1f} |")
