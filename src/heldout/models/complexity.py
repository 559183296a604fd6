"""The parameters that set how closely a model can fit, declared once for each common family."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Literal

from heldout.models.identity import Identity

Direction = Literal[-1, 1]
SIMPLER: Direction = -1
MORE_FLEXIBLE: Direction = 1

_LIBRARIES = ("sklearn", "lightgbm", "xgboost", "heldout")
_UNLIMITED = 1e300  # JSON has no infinity


@dataclass(frozen=True)
class Knob:
    """One such parameter.

    Attributes
    ----------
    name
        As `set_params` takes it, with the path through any pipeline.
    words
        A value in a sentence.
    more
        What a larger value makes of the model.
    factor
        The size of a step. With 1 a step adds one, or two: symmetric data gain nothing from one.
    least
        The lowest value of a whole number; None for a real one.
    unset
        What None stands for.
    probed
        Steps are tried. The other parameters only put a grid's models in order.
    """

    name: str
    words: str
    more: Direction
    factor: float = 10
    least: int | None = None
    unset: float = _UNLIMITED
    probed: bool = True
    value: float = _UNLIMITED

    @property
    def parameter(self) -> str:
        return self.name.rpartition("__")[2]

    @property
    def is_rounds(self) -> bool:
        """Whether a fit passes through every lower value on its way."""
        return self.words == _ROUNDS.words

    def steps(self, direction: Direction) -> list[float]:
        """The next values that way, if there are any."""
        value, sign = self.value, direction * self.more
        if self.least is None:
            if 0 < value < _UNLIMITED:
                return [float(f"{value * self.factor**sign:.3g}")]
            return [1.0] if direction == SIMPLER else []  # it has no penalty at all
        if value == _UNLIMITED:
            return []
        near = [value + sign, value + 2 * sign]
        if self.factor > 1:
            # Fewer rounds come free, and more are the costliest of all steps.
            factor = 2 if self.is_rounds and sign > 0 else self.factor**sign
            scaled = round(float(f"{value * factor:.2g}"))
            near = [max(scaled if scaled != value else value + sign, self.least)]
        return [int(step) for step in near if step >= self.least and step != value]


_ROUNDS = Knob("n_estimators", "{} rounds", 1, 10 / 3, 1, unset=100)
_DEPTH = Knob("max_depth", "depth {}", 1, 1.5, 1)
_LEAVES = Knob("max_leaf_nodes", "{} leaves", 1, 3, 2)
_LEAF_SIZE = Knob("min_samples_leaf", "leaf size {}", -1, 5, 1)
_RATE = Knob("learning_rate", "learning rate {}", 1)
_C, _ALPHA = Knob("C", "C {}", 1), Knob("alpha", "alpha {}", -1)
_TREE = (_DEPTH, _LEAVES, _LEAF_SIZE)


def _boosted(rounds: str, *others: Knob) -> tuple[Knob, ...]:
    return replace(_ROUNDS, name=rounds), *(replace(k, probed=False) for k in (_RATE, *others))


# By the start of the name of the estimator's class, or of a class that it derives from.
_FAMILIES: dict[tuple[str, ...], tuple[Knob, ...]] = {
    ("HistGradientBoosting",): _boosted("max_iter", *_TREE),
    ("GradientBoosting", "AdaBoost"): _boosted("n_estimators", *_TREE),
    ("LGBM",): _boosted(
        "n_estimators",
        _DEPTH,
        replace(_LEAVES, name="num_leaves"),
        replace(_LEAF_SIZE, name="min_child_samples"),
    ),
    ("XGBRF",): (replace(_DEPTH, unset=6),),
    ("XGB",): _boosted("n_estimators", replace(_DEPTH, unset=6)),
    ("DecisionTree", "ExtraTree", "RandomForest"): _TREE,
    ("LogisticRegression",): (_C, _ALPHA),
    ("LinearSV", "SV", "NuSVR"): (_C,),
    (
        *("Ridge", "KernelRidge", "Lasso", "ElasticNet", "SGD"),
        *("Poisson", "Gamma", "Tweedie", "Huber", "Quantile"),
    ): (_ALPHA,),
    ("KNeighbors",): (Knob("n_neighbors", "{} neighbours", -1, 3, 1),),
    ("Polynomial",): (Knob("degree", "degree {}", 1, 1, 1),),
}


@dataclass(frozen=True)
class Complexity:
    """Where a model stands in its `family`: the models that differ only in these parameters."""

    family: str
    flexibility: dict[str, float]  # by parameter; more is more flexible

    @classmethod
    def of(cls, estimator: Any) -> Complexity | None:
        """It changes the estimator, so give it a spare one."""
        if not (knobs := knobs_of(estimator)):
            return None
        estimator.set_params(**{knob.name: 0 for knob in knobs})
        flexibility = {knob.name: float(knob.more * knob.value) for knob in knobs}
        return cls(Identity.of(estimator).digest[:16], flexibility)

    def way_to(self, other: Complexity | None) -> Direction | None:
        """None unless the other is of this family, and every difference points one way."""
        if other is None or other.family != self.family:
            return None
        ours, theirs = self.flexibility, other.flexibility
        signs = {theirs[name] > ours[name] for name in ours if theirs[name] != ours[name]}
        return None if len(signs) != 1 else MORE_FLEXIBLE if signs.pop() else SIMPLER


def label(value: float) -> str:
    return "unlimited" if value == _UNLIMITED else f"{value:.12g}"


def knobs_of(estimator: Any) -> list[Knob]:
    """With their values, in pipelines and wrappers too. A search has none, as it tunes itself."""
    return list(_knobs(estimator, ""))


def _knobs(estimator: Any, path: str) -> Iterator[Knob]:
    if not hasattr(estimator, "get_params") or hasattr(estimator, "refit"):
        return
    if family := _family(type(estimator)):
        params = estimator.get_params(deep=False)
        for knob in family:
            if knob.name in params and (value := _value(knob, params[knob.name])) is not None:
                yield replace(knob, name=path + knob.name, value=value)
                if knob is _C:  # a logistic regression takes it in place of `alpha`
                    return
        return
    inner = [(name, getattr(estimator, name, None)) for name in ("estimator", "regressor")]
    steps = getattr(estimator, "steps", None)
    for name, part in steps if isinstance(steps, list) else inner:
        yield from _knobs(part, f"{path}{name}__")


def _family(kind: type) -> tuple[Knob, ...]:
    for base in kind.__mro__:
        if base.__module__.partition(".")[0] in _LIBRARIES:
            for starts, knobs in _FAMILIES.items():
                if base.__name__.startswith(starts):
                    return knobs
    return ()


def _value(knob: Knob, given: Any) -> float | None:
    """None for a form that has no steps, such as a leaf size as a share of the rows."""
    if given is None:
        return knob.unset
    if knob.least is None:
        return min(float(given), _UNLIMITED) if isinstance(given, Real) else None
    if not isinstance(given, Integral):
        return None
    return int(given) if int(given) > 0 or knob.factor == 1 else _UNLIMITED


def is_too_wide(estimator: Any, knob: Knob, degree: float, rows: int, columns: int) -> bool:
    """Whether products of the columns up to this degree could fill the memory."""
    owner = estimator.get_params().get(knob.name.rpartition("__")[0])
    is_crossed = knob.parameter == "degree" and hasattr(owner, "interaction_only")
    terms = math.comb(columns + int(degree), columns) if is_crossed else 0
    return degree > knob.value and (terms > 2_000 or terms * rows > 100_000_000)
