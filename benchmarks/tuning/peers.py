"""FLAML and Optuna on a study's train and validation rows. Each returns its loss on rows apart."""

import time
from unittest import mock

import flaml
import lightgbm
import optuna
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score

optuna.logging.set_verbosity(optuna.logging.ERROR)


def with_flaml(table, rows):
    (X, y, apart), is_amount = _frames(table, rows), table.task == "regression"
    automl = flaml.AutoML(
        task="regression" if is_amount else "classification",
        metric="rmse" if is_amount else "log_loss",
        time_budget=20,
        n_jobs=1,
        seed=0,
        verbose=0,
    )
    # Its budget is then CPU time, whatever else the machine is doing.
    with (
        mock.patch("time.time", time.process_time),
        mock.patch("flaml.automl.model.LogisticRegression", _logistic),
    ):
        automl.fit(X, y)
    return _loss(table, automl, apart)


def with_optuna(table, rows):
    (X, y, apart), is_amount = _frames(table, rows), table.task == "regression"
    kind = lightgbm.LGBMRegressor if is_amount else lightgbm.LGBMClassifier
    folds = (KFold if is_amount else StratifiedKFold)(5, shuffle=True, random_state=0)
    scoring = "neg_root_mean_squared_error" if is_amount else "neg_log_loss"
    fixed = {"subsample_freq": 1, "n_jobs": 1, "verbose": -1, "random_state": 0}

    def objective(trial):
        trial.suggest_int("n_estimators", 20, 400, log=True)
        trial.suggest_float("learning_rate", 0.01, 0.3, log=True)
        trial.suggest_int("num_leaves", 4, 64, log=True)
        trial.suggest_int("min_child_samples", 5, 100, log=True)
        trial.suggest_float("colsample_bytree", 0.4, 1)
        trial.suggest_float("subsample", 0.5, 1)
        trial.suggest_float("reg_lambda", 0.001, 30, log=True)
        model = kind(**trial.params, **fixed)
        return cross_val_score(model, X, y, cv=folds, scoring=scoring).mean()

    search = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    search.optimize(objective, n_trials=30)
    return _loss(table, kind(**search.best_params, **fixed).fit(X, y), apart)


def _logistic(n_jobs=None, penalty="l1", **others):
    """FLAML 2.8 gives it `n_jobs` and `penalty`, which scikit-learn 1.10 no longer takes."""
    return LogisticRegression(l1_ratio=float(penalty == "l1"), **others)


def _frames(table, rows):
    both = pl.concat([rows, table.apart], how="vertical_relaxed").drop(table.target)
    both = both.with_columns(pl.col(pl.String).cast(pl.Categorical)).to_pandas()
    return both[: rows.height], rows[table.target].to_numpy(), both[rows.height :]


def _loss(table, model, apart):
    if table.task == "regression":
        return table.loss(model.predict(apart))
    return table.loss(model.predict_proba(apart), model.classes_)
