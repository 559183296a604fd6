"""A final model on disk, in skops' format: loading one runs no code that was not trusted."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress

import polars as pl

from heldout.core.errors import InputError, StudyError
from heldout.core.objects import load_object
from heldout.core.wording import listed, option
from heldout.data.task import TASKS
from heldout.models.model import Model, failure

# What the built-in models are made of, beyond what skops trusts by itself. It does not check a
# tree's arrays, so a forged tree can crash the process.
_OURS = {
    "heldout.models.baseline.ClassShares",
    "heldout.models.baseline.Constant",
    "heldout.models.encoding.Encoder",
    "heldout.models.adapter.Adapter",
    "heldout.models.polynomial.Polynomial",
    "numpy.dtype",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.tree._tree.Tree",
}


def model_bytes(model: Model) -> bytes:
    """Raises whatever skops does of a model that it cannot hold."""
    from skops.io import dumps

    plain = {"task": model.task.name, "classes": model.classes}
    with warnings.catch_warnings(action="ignore"):
        return bytes(
            dumps({**vars(model), **plain, "empty": model.empty.write_ipc(None).getvalue()})
        )


def load_model(read: Callable[[], bytes], trust: Sequence[str] = ()) -> Model:
    from skops.io import get_untrusted_types, loads

    for name in trust:  # finds a module in the working folder, as `--models` does
        with suppress(InputError):
            load_object(":".join(name.rsplit(".", 1)))
    try:
        with warnings.catch_warnings(action="ignore"):
            types = get_untrusted_types(data=(content := read()))
            strange = sorted(set(types) - _OURS - set(trust))
            stored = None if strange else loads(content, trusted=types)
    except Exception as error:
        raise StudyError(
            f"The final model cannot be loaded ({failure(error)}) Install "
            "the packages that it was fitted with, and run from the folder that holds its code."
        ) from error
    if stored is None:
        raise InputError(
            f"Loading the final model would use {listed(strange)}. If you trust the study and "
            f"that code, add {option('trust', *strange)}."
        )
    task = TASKS[stored.pop("task")](tuple(stored.pop("classes")))
    return Model(**{**stored, "task": task, "empty": pl.read_ipc(stored["empty"])})
