"""Which columns of a file of predictions hold the truth and the scores. In doubt, none does."""

import re
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from heldout.data.classes import in_order
from heldout.data.ids import id_columns
from heldout.files.labels import conventional_positive, label_text
from heldout.files.numbers import are_whole
from heldout.metrics.classes import scored_class

_MOST_LABELS = 20
_PAIR_SHARE = 0.75  # of the rows: with fewer, the other labels are no strays
_TRUTH = re.compile(r"\b(truth|true|actual|observed|obs|gold|label|target|outcome|class|y)\b")
_PREDICTION = re.compile(r"\b(pred\w*|y?hat|estimate|guess)\b")
_SCORE = re.compile(r"\b(scores?|prob\w*|p|logit|risk|pred\w*)\b")
_ID = re.compile(r"\b(id|index|idx|row|fold)\b")


@dataclass(frozen=True)
class Candidates:
    """`classes` are the two commonest labels of each column that could be the truth."""

    frame: pl.DataFrame
    classes: dict[str, tuple[str, ...]]
    scores: dict[str, pl.Series]
    ids: list[str]

    @classmethod
    def of(cls, frame: pl.DataFrame) -> Candidates:
        classes = {column.name: pair for column in frame if (pair := _pair(column))}
        scores = {c.name: found for c in frame if (found := _numbers(c)) is not None}
        return cls(frame, classes, scores, id_columns(frame))

    @cached_property
    def predictions(self) -> set[str]:
        return set(filter(self._is_prediction, self.classes))

    @cached_property
    def _whole(self) -> set[str]:
        return {name for name, values in self.scores.items() if are_whole(values)}

    def truth(self) -> str:
        plausible = [name for name in self.classes if name not in self.predictions]
        return _only([name for name in plausible if _TRUTH.search(_words(name))] or plausible)

    def score(self, truth: str) -> str:
        classes = self.classes[truth]
        names = [
            name
            for name in self.scores
            if name != truth and name not in self.classes
            if not (name in self._whole and (name in self.ids or _ID.search(_words(name))))
        ]
        of_classes = {scored_class(name, classes): name for name in reversed(names)}
        for label in (conventional_positive(classes), *classes):
            if label is not None and label in of_classes:
                return of_classes[label]
        fractional = [name for name in names if name not in self._whole] or names
        return _only([name for name in fractional if _SCORE.search(_words(name))] or fractional)

    def _is_prediction(self, name: str) -> bool:
        """By its name; or it is a cut of some score, beside another column of its classes."""
        if _PREDICTION.search(_words(name)):
            return True
        if _TRUTH.search(_words(name)) or [*self.classes.values()].count(self.classes[name]) < 2:
            return False
        labels = label_text(self.frame[name])
        for other, values in self.scores.items():
            sides = [values.filter(labels == label).drop_nulls() for label in self.classes[name]]
            if other not in self.classes and all(map(len, sides)):
                one, two = (side.to_numpy() for side in sides)
                if one.max() < two.min() or two.max() < one.min():
                    return True
        return False


def _pair(column: pl.Series) -> tuple[str, ...]:
    values = column.drop_nulls()
    if not 2 <= values.n_unique() <= _MOST_LABELS or (
        values.dtype.is_float() and not are_whole(values)
    ):
        return ()
    counts = label_text(values).alias("label").value_counts()
    common = counts.sort("count", "label", descending=[True, False]).head(2)
    is_pair = common.height == 2 and common["count"].sum() >= _PAIR_SHARE * len(values)
    return in_order(common["label"]) if is_pair else ()


def _numbers(column: pl.Series) -> pl.Series | None:
    """With null for any cell that is no finite number, if most are."""
    if not (column.dtype.is_numeric() or column.dtype == pl.String):
        return None
    values = column.cast(pl.Float64, strict=False)
    values = values.set(~values.is_finite().fill_null(False), None)
    return values if 2 * values.count() > column.count() else None


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower()


def _only(names: list[str]) -> str:
    return names[0] if len(names) == 1 else ""
