"""The models that heldout can fit by name. A new one is a function with `@_built_in`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from heldout.data.task import Task
from heldout.models.baseline import Mean, Shares

BASELINE, POLYNOMIAL = "baseline", "polynomial"
DEFAULT_MODELS = ("linear", "forest", "boosting")
ROWS_A_TREE = 20_000

Make = Callable[[Task, int], Any]  # from the task and the number of training rows


@dataclass(frozen=True)
class BuiltIn:
    make: Make
    encoding: str  # the encoder's style
    description: str
    regression_only: bool


BUILT_IN: dict[str, BuiltIn] = {}


def _built_in(
    encoding: str, description: str, regression_only: bool = False
) -> Callable[[Make], Make]:
    def register(make: Make) -> Make:
        BUILT_IN[make.__name__] = BuiltIn(make, encoding, description, regression_only)
        return make

    return register


@_built_in("ranked", "a constant")
def baseline(task: Task, rows: int) -> Any:
    return Mean() if task == "regression" else Shares()


@_built_in("one-hot", "an L2-regularised linear model")
def linear(task: Task, rows: int) -> Any:
    from sklearn.linear_model import LogisticRegression, Ridge

    return Ridge() if task == "regression" else LogisticRegression(max_iter=500)


@_built_in("ranked", f"a random forest of 100 trees, each on at most {ROWS_A_TREE:,} rows")
def forest(task: Task, rows: int) -> Any:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    cap = ROWS_A_TREE if rows > ROWS_A_TREE else None
    leaf = 3 if rows >= 100 else 1
    if task == "regression":
        return RandomForestRegressor(min_samples_leaf=leaf, max_features=0.4, max_samples=cap)
    return RandomForestClassifier(min_samples_leaf=leaf, max_samples=cap)


@_built_in("ranked", "histogram gradient boosting of 100 rounds")
def boosting(task: Task, rows: int) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    kind = HistGradientBoostingRegressor if task == "regression" else HistGradientBoostingClassifier
    return kind(
        early_stopping=False,  # it would split at random, across groups and time
        l2_regularization=1.0,
        max_leaf_nodes=min(31, max(4, rows // 400)),
        min_samples_leaf=min(20, max(2, rows // 10)),
    )


@_built_in("one-hot", "a least-squares polynomial", regression_only=True)
def polynomial(task: Task, rows: int) -> Any:
    from heldout.models.polynomial import Polynomial

    return Polynomial()
