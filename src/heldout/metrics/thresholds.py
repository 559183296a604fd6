"""The metrics at every threshold, and rules for choosing one."""

import math
import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from heldout.core.arrays import Array, Floats
from heldout.core.errors import InputError
from heldout.core.wording import number, option
from heldout.metrics.costs import Costs
from heldout.metrics.predictions import Predictions
from heldout.metrics.ranking import Ranking, pooled_ranking
from heldout.stats.chunks import in_threads
from heldout.stats.sorting import distinct

_NUMBER = r"(\d+\.?\d*|\.\d+)"
_COUNTS = ("tp", "fp", "fn", "tn")
_RATES = ("precision", "recall", "specificity", "f1", "accuracy")


@dataclass(frozen=True)
class Rule:
    """`kind` is fixed, f1, youden, cost, precision or recall."""

    kind: str
    numbers: tuple[float, ...] = ()

    @property
    def words(self) -> str:
        match self.kind, self.numbers:
            case "cost", (false_alarm, miss):
                return (
                    f"least cost at {false_alarm:g} a false positive and {miss:g} a false negative"
                )
            case "precision" | "recall", (least,):
                other = "recall" if self.kind == "precision" else "precision"
                return f"best {other} at a {self.kind} of at least {least:g}"
        return {"f1": "best F1", "youden": "best recall + specificity", "fixed": "given"}[self.kind]


def costs_of(rule: str | float | None) -> Costs | None:
    """The costs of errors that a threshold rule names, if it is such a rule."""
    parsed = None if rule is None else parse_rule(rule)
    return Costs(*parsed.numbers) if parsed and parsed.kind == "cost" else None


def parse_rule(rule: str | float) -> Rule:
    text = "".join(str(rule).lower().split())
    if text in ("f1", "youden"):
        return Rule(text)
    if (cost := re.fullmatch(f"cost={_NUMBER}:{_NUMBER}", text)) and all(map(float, cost.groups())):
        return Rule("cost", tuple(map(float, cost.groups())))
    if (floor := re.fullmatch(f"(precision|recall)>={_NUMBER}", text)) and float(floor[2]) <= 1:
        return Rule(floor[1], (float(floor[2]),))
    if re.fullmatch(rf"[-+]?{_NUMBER}(e[-+]?\d+)?", text) and math.isfinite(float(text)):
        return Rule("fixed", (float(text),))
    raise InputError(
        f"{option('threshold', rule)} is not a threshold. Give a number, `f1`, `youden`, "
        "`precision>=0.9`, `recall>=0.9`, or `cost=1:5` for a false positive and a false negative."
    )


@dataclass(frozen=True)
class Threshold:
    """Scores at or above `value` are called positive. `tuned`: it was chosen on the scored rows."""

    value: float
    rule: str
    tuned: bool = False


def at_threshold(
    predictions: Predictions, rule: float | str | None, costs: Costs | None
) -> tuple[Predictions, Threshold | None]:
    """With the classes that the rule calls. A tuned threshold is each run's own."""
    if rule is None:
        implied = (
            predictions.task.positive is not None
            and predictions.prediction is None
            and predictions.has_probabilities
        )
        if implied and costs:
            called, _ = at_threshold(predictions, costs.threshold, None)
            return called, Threshold(costs.threshold, "where true probabilities would cost least")
        return predictions, Threshold(0.5, "the default") if implied else None
    value, parsed = choose_threshold(predictions, rule), parse_rule(rule)
    if predictions.prediction is not None:
        raise InputError(
            f"{option('threshold')} and {option('prediction')} both say which rows are positive. "
            "Give one of them."
        )
    scores = predictions.given_scores
    # A typed 0.7 means the 0.7 of the scores' own width; a chosen threshold is exact.
    narrow = parsed.kind == "fixed" and abs(value) < 1e38
    runs = tuple(at_threshold(run, rule, None)[0] for run in predictions.runs)
    is_called = scores >= (value if narrow else np.float64(value))
    called = replace(predictions, prediction=is_called, runs=runs)
    called.memory.update(predictions.memory)  # only the sorted scores so far, which are unchanged
    return called, Threshold(value, parsed.words, tuned=parsed.kind != "fixed")


def choose_threshold(predictions: Predictions, rule: str | float) -> float:
    """The score from which rows are called positive. Of equally good scores, the highest."""
    parsed = parse_rule(rule)
    if predictions.task.positive is None or predictions.scores is None:
        raise InputError(f"{option('threshold')} needs scores for a task with two classes.")
    if parsed.kind == "fixed":
        return parsed.numbers[0]
    ranking = pooled_ranking(predictions, 1)
    if not ranking.has_both:
        raise InputError("Choosing a threshold needs rows of both classes. Give a number instead.")
    # Lowering a threshold past negatives alone never helps, so only positives' scores can be best.
    thresholds = distinct(ranking.positive.scores)
    tp, fp = ranking.counts_at(thresholds)
    merit = _merit(parsed, tp, fp, ranking)
    if parsed.kind == "cost" and merit.max() < 0:  # calling nothing positive is cheapest
        return float(np.nextafter(float(predictions.scores.max()), math.inf))
    return float(thresholds[np.flatnonzero(merit >= merit.max() - 1e-12)[-1]])


def _merit(rule: Rule, tp: Floats, fp: Floats, ranking: Ranking) -> Array:
    positives, negatives = ranking.positive.total, ranking.negative.total
    recall, precision = tp / positives, tp / (tp + fp)
    if rule.kind == "f1":
        return 2 * tp / (tp + fp + positives)
    if rule.kind == "youden":
        return recall - fp / negatives
    if rule.kind == "cost":
        return recall - fp / positives * rule.numbers[0] / rule.numbers[1]
    held, sought = (precision, recall) if rule.kind == "precision" else (recall, precision)
    enough = held >= rule.numbers[0] - 1e-12
    if not enough.any():
        raise InputError(
            f"No threshold reaches a {rule.kind} of {rule.numbers[0]:g}: "
            f"the most is {number(held.max())}. Ask for less."
        )
    return np.where(enough, sought, -1)


def threshold_table(ranking: Ranking) -> pl.DataFrame:
    """Counts and rates at every distinct score, from the highest down. Undefined rates are null."""
    positives, negatives = ranking.positive.total, ranking.negative.total
    rows = len(ranking.positive.scores) + len(ranking.negative.scores)
    pieces = in_threads(lambda stretch: ranking.counts_in(*stretch), ranking.stretches(), rows)
    edges = np.cumsum([0, *(len(piece[0]) for piece in pieces)])
    whole = np.int64 if ranking.positive.running is None else np.float64
    thresholds = np.empty(edges[-1], ranking.positive.scores.dtype)
    counts, rates = np.empty((4, edges[-1]), whole), np.empty((5, edges[-1]))

    def fill(at: int) -> None:
        own = slice(edges[at], edges[at + 1])
        thresholds[own], tp, fp = pieces[at]
        called, tn = tp + fp, negatives - fp
        for column, values in zip(counts, (tp, fp, positives - tp, tn), strict=True):
            column[own] = values
        precision, recall, specificity, f1, accuracy = rates[:, own]
        np.divide(tp, called, out=precision)
        np.divide(tp, positives, out=recall)
        np.divide(tn, negatives, out=specificity)
        np.divide(2 * tp, called + positives, out=f1)
        np.divide(tp + tn, positives + negatives, out=accuracy)
        f1[tp == 0] = np.nan

    with np.errstate(invalid="ignore"):
        in_threads(fill, range(len(pieces)), rows)
    columns = zip(["threshold", *_COUNTS, *_RATES], [thresholds, *counts, *rates], strict=True)
    # A rate that is undefined anywhere is so at the highest threshold.
    return pl.DataFrame(
        [pl.Series(n, cells, nan_to_null=math.isnan(cells[0])) for n, cells in columns]
    )
