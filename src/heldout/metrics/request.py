"""What `score` and `compare` are told about their input, and the tables that it names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from heldout.core.errors import InputError
from heldout.core.names import TaskName, UnscoredRule
from heldout.core.wording import option
from heldout.files.load import load
from heldout.files.options import ReadOptions
from heldout.files.sources import find_inputs, is_several
from heldout.files.stack import FILE, Stack, Wanted, stack
from heldout.metrics.columns import Columns, is_column_list, is_names

ANY = "*"


@dataclass(frozen=True, kw_only=True)
class Request:
    """The keywords of `heldout.score` and `heldout.compare`. `compared` says which was called."""

    compared: bool
    data: Any
    reading: ReadOptions | None
    truth: Any
    prediction: Any
    scores: Any
    value: Any
    item: Any
    run: Any
    weight: Any
    group: Any
    by: Any
    task: TaskName | None
    positive: object
    classes: Sequence[object] | None
    threshold: float | str | None
    scale: str | Sequence[float] | None
    lower_is_better: bool
    unscored: UnscoredRule | None
    model: Any = None
    against: str | None = None

    def __post_init__(self) -> None:
        if self.unscored not in (None, "skip", "worst"):
            raise InputError(f"{option('unscored')} must be `skip` or `worst`.")
        if self.of_values:
            misplaced = {"task": self.task, "positive": self.positive, "classes": self.classes}
            why = "is for predictions, not for per-item scores"
        else:
            misplaced = {"value": self.value, "scale": self.scale}
            misplaced["lower_is_better"] = self.lower_is_better or None
            why = f"is for per-item scores, not for {option('prediction')} or {option('scores')}"
            if self.unscored == "worst":
                raise InputError(f"{option('unscored', 'worst')} {why}. Give `skip` instead.")
        if (self.value is None and self.data is None) if self.of_values else self.truth is None:
            raise self.incomplete()
        if name := next((name for name, given in misplaced.items() if given is not None), None):
            raise InputError(f"{option(name)} {why}. Leave it out.")

    @property
    def of_values(self) -> bool:
        """Whether the input is per-item scores. A log needs no column named at all."""
        return self.prediction is None and self.scores is None

    @property
    def runs_in_columns(self) -> bool:
        return isinstance(self.run, str) and self.run == ANY

    @property
    def role_names(self) -> list[str]:
        """The columns that are named for anything but a model's output."""
        return [*self._key_names, *_if_name(self.truth), *_if_name(self.weight)]

    @property
    def _key_names(self) -> list[str]:
        return [*self._id_names, *_if_name(self.group), *_listed(self.by)]

    @property
    def _id_names(self) -> list[str]:
        runs = [] if self.runs_in_columns else _if_name(self.run)
        return [*_listed(self.item), *_if_name(self.model), *runs]

    def incomplete(self) -> InputError:
        counts = f"; or give {option('counts')}, as TP,FP,FN,TN" * (not self.compared)
        return InputError(
            f"Give {option('truth')} with {option('prediction')} or {option('scores')}; or "
            f"{option('value')}, for a column of per-item scores{counts}."
        )

    def read(self) -> Stack:
        """Only the columns that are named, unless there is a pattern."""
        if self.data is None:
            return Stack(None)
        has_models = self.compared or self.runs_in_columns
        said, values = map(names_in if has_models else _if_name, (self.prediction, self.value))
        outputs = [*said, *names_in(self.scores), *values]
        labels = [*([] if self.of_values else _if_name(self.truth)), *said, *self._key_names]
        names = [*dict.fromkeys([*labels, *self.role_names, *outputs])]
        has_pattern = has_models and any(ANY in name for name in outputs)
        if self.of_values or self._id_names or is_several(self.data):
            inputs = find_inputs(self.data, self.reading, logs=self.of_values)
            if self.of_values and self.value is None and not any(it.log for it in inputs):
                load(inputs[0].data, self.reading, columns=())  # a bad file is the first fault
                raise self.incomplete()
            unnamed = {"item": self.item is None and self.group is None, "run": self.run is None}
            wanted = Wanted(
                None if has_pattern else names,
                labels,
                self._id_names,
                values,
                finds_items=self.item is None,
                files_are_runs=_if_name(self.run) == [FILE],
                unnamed=[role for role in unnamed if unnamed[role] and self.of_values],
            )
            return stack(inputs, self.reading, wanted)
        if has_pattern:
            table = load(self.data, self.reading, labels=labels)
            return Stack(table.frame, tuple(map(str, table.notes)))
        classes = [] if self.compared else [self.truth, self.prediction]
        columns = Columns.read(self.data, self.reading, labels, names, classes)
        return Stack(columns.frame, tuple(map(str, columns.notes)))


def names_in(given: Any) -> list[str]:
    """The column names and patterns among what was given."""
    if isinstance(given, Mapping):
        return [name for value in given.values() for name in names_in(value)]
    return list(given) if is_names(given) else _if_name(given)


def _listed(given: Any) -> list[str]:
    return list(given) if is_column_list(given) else _if_name(given)


def _if_name(given: Any) -> list[str]:
    return [given] if isinstance(given, str) else []
