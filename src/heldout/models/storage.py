"""A final model on disk, in skops' format: loading one runs no code that was not trusted."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from heldout.core.atomic import replacing
from heldout.core.errors import InputError, StudyError
from heldout.core.objects import load_object
from heldout.core.wording import listed, option, quoted
from heldout.models.fitting import failure
from heldout.models.model import Model

# What the built-in models are made of, beyond what skops trusts by itself. It does not check a
# tree's arrays, so a forged tree can crash the process.
_OURS = {
    "heldout.models.baseline.Mean",
    "heldout.models.baseline.Shares",
    "heldout.models.encoding.Encoder",
    "heldout.models.handover.Handover",
    "heldout.models.polynomial.Polynomial",
    "numpy.dtype",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.tree._tree.Tree",
}


def save_model(model: Model, path: Path) -> str | None:
    """Write the model. If skops cannot hold it, write nothing and return the reason."""
    from skops.io import dumps

    schema = model.empty.write_ipc(None).getvalue()
    try:
        with warnings.catch_warnings(action="ignore"):
            content = dumps({**vars(model), "empty": schema})
    except Exception as error:  # a user's model can hold anything
        return failure(error)
    with replacing(path) as scratch:
        scratch.write_bytes(content)
    return None


def load_model(path: Path, trust: Sequence[str] = ()) -> Model:
    from skops.io import get_untrusted_types, load

    for name in trust:  # finds a module in the working folder, as `--models` does
        with suppress(InputError):
            load_object(":".join(name.rsplit(".", 1)))
    try:
        with warnings.catch_warnings(action="ignore"):
            types = get_untrusted_types(file=path)
            strange = sorted(set(types) - _OURS - set(trust))
            stored = None if strange else load(path, trusted=types)
    except Exception as error:
        raise StudyError(
            f"The final model in {quoted(path.name)} cannot be loaded ({failure(error)}) Install "
            "the packages that it was fitted with, and run from the folder that holds its code."
        ) from error
    if stored is None:
        raise InputError(
            f"Loading the final model would use {listed(strange)}. If you trust the study and "
            f"that code, add {option('trust', *strange)}."
        )
    return Model(**{**stored, "empty": pl.read_ipc(stored["empty"])})
