"""Do verdicts help? python benchmarks/tuning/verdicts.py tuning|unseen [SEED].

Common models at their usual settings, and at some that are off, meet on each table. A verdict is
followed by the change that it names, or else by one step its way or a move to the leader, and helps
if the loss on the rows apart then falls. The steps are declared here again, so that they hold
heldout's own to account. Losses are MSE and Brier loss, as in the diagnosis.
"""

import sys
from collections import Counter

import numpy as np
import polars as pl
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, linear_model, neighbors, tree
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from tables import Table, tables
from threadpoolctl import threadpool_limits

WORTHWHILE = 0.05


def contenders(is_amount):
    """By name: a model, its parameter, a simpler value and a more flexible one."""

    def kind(module, name):
        return getattr(module, name + ("Regressor" if is_amount else "Classifier"))

    one, forest = kind(tree, "DecisionTree"), kind(ensemble, "RandomForest")
    boosted, near = kind(ensemble, "HistGradientBoosting"), kind(neighbors, "KNeighbors")
    light = LGBMRegressor if is_amount else LGBMClassifier
    fixed = {"random_state": 0}

    def linear(penalty):
        model = linear_model.Ridge if is_amount else linear_model.LogisticRegression
        return model(alpha=penalty, max_iter=300), "alpha", penalty * 10, penalty / 10

    return {
        "linear": linear(1),
        "stiff linear": linear(1000),
        "tree": (one(**fixed), "min_samples_leaf", 4, None),
        "small tree": (one(max_depth=3, **fixed), "max_depth", 2, 4),
        "forest": (forest(30, max_features=0.3, **fixed), "min_samples_leaf", 4, None),
        "boosting": (boosted(**fixed), "max_iter", 33, 300),
        "short boosting": (light(n_estimators=20, n_jobs=1, verbose=-1), "n_estimators", 7, 60),
        "5 neighbours": (near(5), "n_neighbors", 15, 2),
        "50 neighbours": (near(50), "n_neighbors", 150, 17),
    }


def as_numbers(table):
    """So that every model, here and in the study, is given the same columns."""
    rows, apart = (part.drop(table.target).to_pandas() for part in (table.rows, table.apart[:4000]))
    numbers = list(rows.select_dtypes("number"))
    coder = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
        remainder=OneHotEncoder(handle_unknown="ignore", max_categories=10, sparse_output=False),
    ).fit(rows)
    parts = [
        pl.DataFrame(coder.transform(X)).with_columns(part[table.target][: len(X)])
        for X, part in [(rows, table.rows), (apart, table.apart)]
    ]
    return Table(table.task, table.name, table.target, *parts)


def judged(table):
    """Each model's verdict, whether following it helped, and the most that a step gains."""
    study, models = table.study(), contenders(table.task == "regression")
    report = study.select({name: model for name, (model, *_) in models.items()}, jobs=1)
    rows, truth = pl.concat([study.train, study.validation]), table.apart[table.target].to_numpy()
    X, apart = (part.drop(table.target).to_numpy() for part in (rows, table.apart))
    known = {}

    def loss(name, **change):
        if (key := (name, *change.items())) not in known:
            model = clone(models[name][0]).set_params(**change).fit(X, rows[table.target])
            if table.task == "regression":
                known[key] = np.mean((model.predict(apart) - truth) ** 2)
            else:
                errors = model.predict_proba(apart) - (truth[:, None] == model.classes_)
                known[key] = np.mean((errors**2).sum(axis=1))
        return known[key]

    for name, (_, parameter, *values) in models.items():
        fit, own = report.diagnosis[name], loss(name)
        steps = [own if v is None else loss(name, **{parameter: v}) for v in values]
        how, then = "step", steps[fit.verdict == "underfit"]
        if change := getattr(fit, "change", None):
            then = loss(name, **change)
        elif "kind of model" in fit.advice and report.diagnosis.best in models:
            how, then = "kind", loss(report.diagnosis.best)
        yield name, fit.verdict, how, then < own, 1 - min(steps) / own


if __name__ == "__main__":
    counts = Counter()
    with threadpool_limits(1):
        for table in tables(sys.argv[1], *map(int, sys.argv[2:])):
            for name, verdict, how, helped, gain in judged(as_numbers(table)):
                counts[verdict] += 1
                if verdict in ("underfit", "overfit"):
                    counts[f"given: {how}"] += 1
                    counts[f"helped: {how}"] += int(helped)
                missed = verdict == "good" and gain >= WORTHWHILE
                counts["good, though a step gains 5%"] += int(missed)
                if missed or (verdict in ("underfit", "overfit") and not helped):
                    print(f"{table.name}, {name}: {verdict}, but the best step gains {gain:.1%}")
    for what, count in sorted(counts.items()):
        print(f"{count:4} {what}")
