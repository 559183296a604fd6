"""A final model on disk, in skops' format: loading one runs no code that was not trusted."""

import io
import re
import warnings
import zipfile
from collections.abc import Sequence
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
    "heldout.models.blend.Blend",
    "heldout.models.encoding.Encoder",
    "heldout.models.encoding.Encoders",
    "heldout.models.adjustment.Calibration",
    "heldout.models.adapter.Adapter",
    "heldout.data.series.Clock",
    "heldout.models.rules.Given",
    "heldout.models.rules.History",
    "heldout.models.rules.Naive",
    "heldout.models.polynomial.Polynomial",
    "numpy.dtype",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.tree._tree.Tree",
}


def model_bytes(model: Model) -> bytes:
    """Raises whatever skops does of a model that it cannot hold."""
    from skops.io import dumps

    # The ledger holds how tables are read.
    parts = {name: part for name, part in vars(model).items() if name not in ("schema", "reading")}
    plain = {"task": model.task.name, "classes": model.classes}
    with warnings.catch_warnings(action="ignore"):
        return bytes(dumps({**parts, **plain, "empty": model.empty.write_ipc(None).getvalue()}))


def load_model(content: bytes, trust: Sequence[str] = ()) -> Model:
    """Raises `StudyError` if it cannot be loaded, and `InputError` if it needs more trust."""
    from skops.io import get_untrusted_types, loads

    for name in trust:  # finds a module in the working folder, as `--models` does
        with suppress(InputError):
            load_object(":".join(name.rsplit(".", 1)))
    try:
        with warnings.catch_warnings(action="ignore"):
            types = get_untrusted_types(data=content)
            strange = sorted(set(types) - _OURS - set(trust))
            stored = None if strange else loads(content, trusted=types)
    except Exception as error:
        raise StudyError(
            f"The final model cannot be loaded ({failure(error)}) "
            "Run from the folder that holds any code of its own."
        ) from error
    if stored is None:
        raise InputError(
            f"Loading the final model would use {listed(strange)}. If you trust the study and "
            f"that code, add {option('trust', *strange)}."
        )
    task = TASKS[stored.pop("task")](tuple(stored.pop("classes")))
    return Model(**{**stored, "task": task, "empty": pl.read_ipc(stored["empty"])})


def stored_under(content: bytes) -> str | None:
    """The version of scikit-learn that wrote a model, if it holds any of that library's parts."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        named = re.search(
            rb'"_sklearn_version":.*?"content": "\\"(.*?)\\""', archive.read("schema.json"), re.S
        )
    return named[1].decode() if named else None
