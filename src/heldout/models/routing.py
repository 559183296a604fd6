"""Giving a user's model the rows' weights, and their groups and times where it asks for them."""

import inspect
from collections.abc import Mapping
from typing import Any

from heldout.core.arrays import Array

Keys = Mapping[str, Array]  # `groups`, `times` and `WEIGHTS`, where the study has them
WEIGHTS = "sample_weight"


def validates_itself(estimator: Any) -> bool:
    """Whether it holds a splitter, which may take the rows to be in time order."""
    params = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return any(hasattr(value, "get_n_splits") for value in params.values())


def takes_weights(estimator: Any) -> bool:
    return bool(_weight_keyword(estimator) or _requested(estimator, "fit", [WEIGHTS]))


def fit_routed(estimator: Any, X: Any, y: Array, keys: Keys) -> None:
    """Fit with the keys that scikit-learn's metadata routing requests, or else that `fit` names."""
    from sklearn import config_context

    requested = _requested(estimator, "fit", list(keys))
    # Routing refuses weights that a model has not requested, so those go by name.
    weighted = WEIGHTS in keys and WEIGHTS not in requested and _weight_keyword(estimator)
    if requested and not weighted:
        with config_context(enable_metadata_routing=True):
            estimator.fit(X, y, **{name: keys[name] for name in requested})
        return
    taken = inspect.signature(estimator.fit).parameters
    given = {name: values for name, values in keys.items() if name in taken}
    path, last = last_step(estimator)
    # A search that is not routed still hands `groups` to its own splitter.
    if "groups" in _requested(getattr(last, "cv", None), "split", list(keys)):
        given[f"{path}groups"] = keys["groups"]
    if weighted:
        given[weighted] = keys[WEIGHTS]
    with config_context(enable_metadata_routing=False if given else None):
        estimator.fit(X, y, **given)


def _weight_keyword(estimator: Any) -> str | None:
    """How its `fit` takes weights: a pipeline for its last step, and a wrapper for its model."""
    path, last = last_step(estimator)
    taken = inspect.signature(last.fit).parameters if hasattr(last, "fit") else {}
    if WEIGHTS in taken:
        return path + WEIGHTS
    if not any(parameter.kind == parameter.VAR_KEYWORD for parameter in taken.values()):
        return None
    inner = _weight_keyword(getattr(last, "estimator", getattr(last, "regressor", None)))
    if members := getattr(last, "estimators", None):  # a vote or a stack
        inner = WEIGHTS if all(_weight_keyword(m) == WEIGHTS for _, m in members) else None
    return inner and path + inner


def last_step(estimator: Any) -> tuple[str, Any]:
    """A pipeline's model, and the prefix of its parameters."""
    path = ""
    while isinstance(steps := getattr(estimator, "steps", None), list):
        path, estimator = f"{path}{steps[-1][0]}__", steps[-1][1]
    return path, estimator


def _requested(asker: Any, method: str, names: list[str]) -> set[str]:
    from sklearn import config_context
    from sklearn.utils.metadata_routing import get_routing_for_object

    try:
        with config_context(enable_metadata_routing=True):
            return set(get_routing_for_object(asker).consumes(method, names))
    except NotImplementedError:  # as AdaBoost says, wherever in the model it stands
        return set()
