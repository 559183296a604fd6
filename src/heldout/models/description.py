"""A model's class and the parameters that were set, as JSON data and as a line of text."""

import math
import re
from typing import Any

import numpy as np

from heldout.models.identity import set_parameters

_LONGEST = 200  # characters of one value
_DEEPEST = 12
_SECRET = re.compile(r"(^|_)(api_?key|key|token|secret|password|credentials?)$", re.IGNORECASE)


def describe(estimator: Any) -> dict[str, Any]:
    """`class` and `params`, in which a model within a model takes the same form."""
    return _model(estimator, _DEEPEST)


def as_text(value: Any) -> str:
    """A description as it would be typed in Python."""
    if isinstance(value, dict) and value.keys() == {"class", "params"}:
        params = ", ".join(f"{name}={as_text(given)}" for name, given in value["params"].items())
        return f"{value['class'].rpartition('.')[2]}({params})"
    if isinstance(value, list):
        return f"[{', '.join(map(as_text, value))}]"
    return repr(value)


def _model(estimator: Any, depth: int) -> dict[str, Any]:
    kind = type(estimator)
    params = set_parameters(estimator) if hasattr(estimator, "get_params") else {}
    module = kind.__module__.partition("._")[0]  # where users import it from
    return {"class": f"{module}.{kind.__qualname__}", "params": _plain(params, depth)}


def _plain(value: Any, depth: int) -> Any:
    if isinstance(value, np.generic | np.ndarray) and value.size <= _LONGEST:
        value = value.tolist()
    if isinstance(value, bool | int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if hasattr(value, "__qualname__"):
        return value.__qualname__
    if depth and hasattr(value, "get_params"):
        return _model(value, depth - 1)
    if depth and isinstance(value, dict) and len(value) <= _LONGEST:
        # Reports are passed around, so a hosted model's key must not be in one.
        hidden = {k for k, v in value.items() if isinstance(v, str) and _SECRET.search(str(k))}
        return {str(k): "…" if k in hidden else _plain(v, depth - 1) for k, v in value.items()}
    if depth and isinstance(value, list | tuple) and len(value) <= _LONGEST:
        return [_plain(item, depth - 1) for item in value]
    text = value if isinstance(value, str) else re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 1]}…"
