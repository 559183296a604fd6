"""The order of a target's classes, and which of two is the positive one."""

from collections.abc import Iterable, Sequence

import numpy as np

from heldout.core.arrays import Array
from heldout.core.errors import InputError
from heldout.core.wording import listed, option, quoted
from heldout.files.columns import folded
from heldout.files.labels import CONVENTIONS, conventional_positive, spelt

TRUTH_VALUES = {"false": "0", "true": "1"}


def label_key(label: str) -> str:
    """What a typed label must share with a class to mean it: `YES` means `yes`, and 1 `true`."""
    return TRUTH_VALUES.get(label, folded(label))


def agreed_positive(classes: Sequence[str], given: object, column: str) -> tuple[str, str] | None:
    """The positive one of two classes and why, where the user or a convention says which."""
    if given is None:
        usual = conventional_positive(classes)
        return None if usual is None else (usual, "by convention")
    (wanted,) = spelt([given])
    alike = [label for label in classes if label_key(label) == label_key(wanted)]
    fits = [wanted] if wanted in classes else alike
    if len(fits) != 1:
        raise InputError(
            f"{quoted(given)} is not a class of {quoted(column)}. "
            f"Give {option('positive')} {listed(classes, 'or')}."
        )
    return fits[0], "as given"


def rarer_positive(classes: Sequence[str], codes: Array) -> tuple[str, str]:
    """The positive one of two classes and why, where nothing else says which."""
    later = np.count_nonzero(codes)
    if 2 * later == len(codes):
        return classes[1], "as the later in order of two equally common ones"
    return classes[int(2 * later < len(codes))], "as the rarer"


def opposite(label: str) -> str:
    """A name for the class that a column of this one label lacks."""
    key = folded(label)
    others = (pair[pair[0] == key] for pair in CONVENTIONS if key in pair)
    return next(others, f"not {label}")


def in_order(classes: Iterable[str]) -> tuple[str, ...]:
    """Labels sorted by value if all are numbers, and as text if not."""
    labels = sorted(classes)
    try:
        return tuple(sorted(labels, key=float))
    except ValueError:
        return tuple(labels)
