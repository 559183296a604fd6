"""The models that heldout can fit by name. A new one is a function with `@_built_in`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from heldout.core.arrays import Array, Floats
from heldout.core.names import TaskName
from heldout.data.task import Task
from heldout.models.baseline import ClassShares, Constant
from heldout.models.encoding import Style

BASELINE = "baseline"
DEFAULT_MODELS = ("linear", "forest", "boosting")
_ROWS_A_TREE = 20_000

Make = Callable[[Task, Array], Any]  # from the task and the training rows' target
# From several estimators, a matrix, its target and rounds of rows to train on and to predict:
# for each round, a row of predictions an estimator.
Together = Callable[[Sequence[Any], Floats, Array, Sequence[tuple[Array, Array]]], Iterator[Floats]]


@dataclass(frozen=True)
class BuiltIn:
    """A model's declaration.

    Attributes
    ----------
    threaded
        It fits in `n_jobs` threads. It predicts in one, so that votes add up in a fixed order.
    samples_above
        With more rows than this it fits on samples, which a report says.
    together
        Predicts for several of its settings at once, where they can share their work.
    """

    make: Make
    encoding: Style
    description: str
    tasks: tuple[TaskName, ...] = get_args(TaskName)
    threaded: bool = False
    samples_above: int | None = None
    together: Together | None = None


BUILT_IN: dict[str, BuiltIn] = {}


def _built_in(encoding: Style, description: str, **traits: Any) -> Callable[[Make], Make]:
    def register(make: Make) -> Make:
        BUILT_IN[make.__name__] = BuiltIn(make, encoding, description, **traits)
        return make

    return register


@_built_in("ranked", "a constant")
def baseline(task: Task, y: Array) -> Any:
    return (ClassShares if task.classes else Constant)(task.baseline(y))


@_built_in("one-hot", "an L2-regularised linear model")
def linear(task: Task, y: Array) -> Any:
    from sklearn.linear_model import LogisticRegression, Ridge

    return LogisticRegression(max_iter=500) if task.classes else Ridge()


@_built_in(
    "ranked",
    f"a random forest of 100 trees, each on at most {_ROWS_A_TREE:,} rows",
    threaded=True,
    samples_above=_ROWS_A_TREE,
)
def forest(task: Task, y: Array) -> Any:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    cap = _ROWS_A_TREE if len(y) > _ROWS_A_TREE else None
    leaf = 3 if len(y) >= 100 else 1
    if task.classes:
        return RandomForestClassifier(min_samples_leaf=leaf, max_samples=cap)
    return RandomForestRegressor(min_samples_leaf=leaf, max_features=0.4, max_samples=cap)


@_built_in("ranked", "histogram gradient boosting of 100 rounds")
def boosting(task: Task, y: Array) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    kind = HistGradientBoostingClassifier if task.classes else HistGradientBoostingRegressor
    return kind(
        early_stopping=False,  # it would split at random, across groups and time
        l2_regularization=1.0,
        max_leaf_nodes=min(31, max(4, len(y) // 400)),
        min_samples_leaf=min(20, max(2, len(y) // 10)),
    )


def _all_degrees(estimators: Sequence[Any], x: Floats, y: Array, rounds: Any) -> Iterator[Floats]:
    from heldout.models.polynomial import predict_degrees

    return predict_degrees(x, y, [estimator.degree for estimator in estimators], rounds)


@_built_in("one-hot", "a least-squares polynomial", tasks=("regression",), together=_all_degrees)
def polynomial(task: Task, y: Array) -> Any:
    from heldout.models.polynomial import Polynomial

    return Polynomial()
