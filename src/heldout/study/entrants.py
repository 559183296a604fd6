"""What a look is asked to score: some rows, and the models that meet on them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from heldout.core.wording import Note
from heldout.data.dataset import Dataset
from heldout.data.task import Output
from heldout.metrics.predictions import Predictions
from heldout.models.adjustment import Adjustment
from heldout.study.records import Look


class HeldRows(NamedTuple):
    """The rows to be scored. `fresh` ones were never in the study, and have their own count."""

    dataset: Dataset
    fresh: bool = False
    notes: tuple[Note, ...] = ()
    doubts: tuple[str, ...] = ()
    is_subset: bool = False  # of the test rows


class Answer(NamedTuple):
    output: Output
    trained_on: int | None = None
    model_file: str | None = None
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True)
class Submission:
    """What is to be scored. `predict` is only called once the look is known to be allowed.

    Attributes
    ----------
    validated
        The model's validation predictions, if the study fitted it.
    source, about
        For a model of this study that was tested before, that look. And any model in words.
    seen, is_foreign
        The rows that an earlier model has learnt from; and that it is another study's.
    """

    name: str
    key: str
    predict: Callable[[pl.DataFrame], Answer]
    adjustment: Adjustment = field(default_factory=Adjustment)
    validated: Predictions | None = None
    source: Look | None = None
    about: str = ""
    seen: Sequence[pl.DataFrame] = ()
    is_foreign: bool = False


class Entrants(NamedTuple):
    """The model to test, the `rules` that it must beat, and any model to set it `against`."""

    model: Submission
    rules: Callable[[], Mapping[str, Submission]]
    against: Submission | None = None
