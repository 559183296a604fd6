"""The models that heldout can fit by name. A new one is a function with `@_built_in`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from heldout.core.arrays import Array, Floats
from heldout.core.names import TaskName
from heldout.data.task import Task
from heldout.models.baseline import ClassShares, Constant
from heldout.models.encoding import Style

BASELINE = "baseline"
GIVEN = "column"  # the source of the user's own rule
Encoding = Style | Literal["both", "none"]
DEFAULT_MODELS = ("linear", "boosting", "blend")
Deviance = Literal["poisson", "gamma"]

_ROWS_A_TREE = 20_000
_PENALTIES = (1000, 300, 100, 30, 10, 3, 1, 0.1, 0.01)
_ROUNDS = (3, 5, 7, 10, 14, 20, 28, 40, 56, 80, 112, 160, 224)
_MOST_TREES = 2_240  # each class has its own in every round
_MANY_ROWS, _VERY_MANY_ROWS = 20_000, 200_000


class Goal(NamedTuple):
    """The training rows' target, and the deviance to minimise if not the task's usual loss."""

    task: Task
    y: Array
    weights: Floats | None = None
    deviance: Deviance | None = None


class Path(NamedTuple):
    """The values of one parameter to choose among, the simplest first, beside `fixed` ones."""

    parameter: str
    values: Sequence[float]
    fixed: dict[str, Any]


Make = Callable[[Goal], Any]
# From several estimators, a matrix, its target and rounds of rows to train on and to predict:
# for each round, a row of predictions an estimator.
Together = Callable[[Sequence[Any], Floats, Goal, Sequence[tuple[Array, Array]]], Iterator[Floats]]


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
    paths, members
        It tunes itself, unless it is given parameters: over these, or by blending these models.
    """

    make: Make
    encoding: Encoding
    description: str
    tasks: tuple[TaskName, ...] = get_args(TaskName)
    threaded: bool = False
    samples_above: int | None = None
    together: Together | None = None
    paths: Callable[[Goal], list[Path]] | None = None
    members: tuple[str, ...] = ()
    takes_deviance: bool = True

    @property
    def is_rule(self) -> bool:
        """A study adds a rule by itself where it applies, and gives it its own columns."""
        return self.encoding == "none"


BUILT_IN: dict[str, BuiltIn] = {}


def _built_in(encoding: Encoding, description: str, **traits: Any) -> Callable[[Make], Make]:
    def register(make: Make) -> Make:
        BUILT_IN[make.__name__] = BuiltIn(make, encoding, description, **traits)
        return make

    return register


@_built_in("ranked", "a constant", takes_deviance=False)
def baseline(goal: Goal) -> Any:
    return (ClassShares if goal.task.classes else Constant)(
        goal.task.baseline(goal.y, goal.weights)
    )


def _penalties(goal: Goal) -> list[Path]:
    """The more rows there are, the less the penalty matters and the more each fit costs."""
    cells = len(goal.y) * max(len(goal.task.classes) - 1, 1)
    penalties: Sequence[float] = _PENALTIES if cells < 5 * _MANY_ROWS else (100, 10, 1, 0.1)
    penalties = (1,) if len(goal.y) > _VERY_MANY_ROWS else penalties
    # A deviance is a mean and not a sum, and Poisson's grows with the target.
    unit = 1 / len(goal.y) if goal.deviance else 1
    unit *= np.average(goal.y, weights=goal.weights) if goal.deviance == "poisson" else 1
    return [Path("alpha", [_rounded(10 ** bool(goal.deviance) * p * unit) for p in penalties], {})]


@_built_in("one-hot", "an L2-regularised linear model with a tuned penalty", paths=_penalties)
def linear(goal: Goal) -> Any:
    from sklearn.linear_model import GammaRegressor, LogisticRegression, PoissonRegressor, Ridge

    if goal.deviance:
        kind = PoissonRegressor if goal.deviance == "poisson" else GammaRegressor
        return kind(solver="newton-cholesky")
    return LogisticRegression(max_iter=500) if goal.task.classes else Ridge()


@_built_in(
    "ranked",
    f"a random forest of 100 trees, each on at most {_ROWS_A_TREE:,} rows",
    threaded=True,
    samples_above=_ROWS_A_TREE,
)
def forest(goal: Goal) -> Any:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    cap = _ROWS_A_TREE if len(goal.y) > _ROWS_A_TREE else None
    shared = {"min_samples_leaf": 3 if len(goal.y) >= 100 else 1, "max_samples": cap}
    if goal.task.classes:
        return RandomForestClassifier(**shared)
    criterion = "poisson" if goal.deviance else "squared_error"
    return RandomForestRegressor(criterion=criterion, max_features=0.4, **shared)


def _rounds_and_sizes(goal: Goal) -> list[Path]:
    """Small trees at a slow rate suit noisy targets, and large ones at a faster rate clean ones."""
    rows, trees = len(goal.y), len(goal.task.scored_classes) or 1
    sizes = [(8, 0.1, 224), (24, 0.15, 112)]  # leaves, learning rate, most rounds
    if rows > _MANY_ROWS:
        sizes = [(16, 0.1, 224), (63, 0.15, 160)][rows > _VERY_MANY_ROWS :]
    fixed = {"max_features": 0.5, "min_samples_leaf": min(8, max(2, rows // 20))}
    return [
        Path(
            "max_iter",
            [rounds for rounds in _ROUNDS if rounds <= min(most, max(_MOST_TREES / trees, 10))],
            {"max_leaf_nodes": leaves, "learning_rate": rate, **fixed},
        )
        for leaves, rate, most in sizes
    ]


@_built_in(
    "ranked", "histogram gradient boosting with tuned rounds and leaves", paths=_rounds_and_sizes
)
def boosting(goal: Goal) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    shared = {
        "early_stopping": False,  # it would split at random, across groups and time
        "l2_regularization": 1.0,
        "max_leaf_nodes": min(31, max(4, len(goal.y) // 400)),
        "min_samples_leaf": min(20, max(2, len(goal.y) // 10)),
    }
    if goal.task.classes:
        return HistGradientBoostingClassifier(**shared)
    return HistGradientBoostingRegressor(loss=goal.deviance or "squared_error", **shared)


@_built_in(
    "both", "a weighted mean of the linear and the boosted model", members=("linear", "boosting")
)
def blend(goal: Goal) -> Any:
    from heldout.models.blend import Blend

    return Blend(linear(goal), boosting(goal))


def _all_degrees(estimators: Sequence[Any], x: Floats, goal: Goal, rounds: Any) -> Iterator[Floats]:
    from heldout.models.polynomial import predict_degrees

    degrees = [estimator.degree for estimator in estimators]
    return predict_degrees(x, goal.y, degrees, rounds, goal.weights)


@_built_in(
    "one-hot",
    "a least-squares polynomial",
    tasks=("regression",),
    together=_all_degrees,
    takes_deviance=False,
)
def polynomial(goal: Goal) -> Any:
    from heldout.models.polynomial import Polynomial

    return Polynomial()


def _naive(kind: str, description: str) -> None:
    def make(goal: Goal) -> Any:
        from heldout.models.rules import Naive

        return Naive(kind, len(goal.task.classes))

    BUILT_IN[kind] = BuiltIn(make, "none", description, takes_deviance=False)


_naive("last_value", "each series' last known value")
_naive("last_season", "each series' value a season earlier")
_naive("series_mean", "each series' mean so far")


@_built_in("none", "a given rule's predictions", takes_deviance=False)
def column(goal: Goal) -> Any:
    from heldout.models.rules import Given

    return Given(labels=goal.task.classes)


def _rounded(value: float) -> float:
    return float(f"{value:.1g}")
