"""Giving a user's model the rows' groups and times, where it or a splitter in it asks for them."""

import inspect
from collections.abc import Mapping
from typing import Any

from heldout.core.arrays import Array

Keys = Mapping[str, Array]  # `groups` and `times`, where the study has them


def validates_itself(estimator: Any) -> bool:
    """Whether it holds a splitter, which may take the rows to be in time order."""
    params = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return any(hasattr(value, "get_n_splits") for value in params.values())


def fit_routed(estimator: Any, X: Any, y: Array, keys: Keys) -> None:
    """Fit with the keys that scikit-learn's metadata routing requests, or else that `fit` names."""
    from sklearn import config_context

    with config_context(enable_metadata_routing=True):
        if requested := _requested(estimator, "fit", keys):
            estimator.fit(X, y, **requested)
            return
    taken = set(inspect.signature(estimator.fit).parameters)
    # A search around a model that cannot route still hands `groups` to its own splitter.
    if "groups" in _requested(getattr(estimator, "cv", None), "split", keys):
        taken.add("groups")
    estimator.fit(X, y, **{name: values for name, values in keys.items() if name in taken})


def _requested(asker: Any, method: str, keys: Keys) -> dict[str, Array]:
    from sklearn.utils.metadata_routing import get_routing_for_object

    try:
        names = get_routing_for_object(asker).consumes(method, list(keys))
    except NotImplementedError:  # as AdaBoost says, wherever in the model it stands
        return {}
    return {name: keys[name] for name in names}
