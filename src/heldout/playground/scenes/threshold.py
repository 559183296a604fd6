"""What a threshold does to scores: the counts, their metrics, and its place on the curves."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

import heldout
from heldout.core.estimate import Measured
from heldout.metrics.ranking import Ranking
from heldout.metrics.result import Score
from heldout.playground import plots
from heldout.playground.plots import Axis, Plot
from heldout.playground.scene import Drawing, Tile
from heldout.views.blocks import Spec, Text
from heldout.views.theme import BLUE, GREY, INK, ORANGE

AREAS = ("roc_auc", "average_precision")
_FORMULAS = {
    "accuracy": "(TP + TN) / all",
    "precision": "TP / (TP + FP)",
    "recall": "TP / (TP + FN)",
    "f1": "2PR / (P + R)",
    "specificity": "TN / (TN + FP)",
}
_FAIRER = {"balanced_accuracy": "Balanced accuracy", "mcc": "MCC"}
_BINS = 20
_HEIGHT = 240


class Counts(NamedTuple):
    tp: int
    fp: int
    fn: int
    tn: int

    @classmethod
    def at(cls, ranking: Ranking, threshold: float) -> Counts:
        tp, fp = (int(called[0]) for called in ranking.counts_at(np.array([threshold])))
        return cls(tp, fp, int(ranking.positive.total) - tp, int(ranking.negative.total) - fp)

    def inverted(self) -> Counts:
        return Counts(self.tn, self.fn, self.fp, self.tp)


def explore(scored: Score, threshold: float, axis: Axis) -> Drawing:
    """The metrics at this threshold, and the plots. `axis` is that of the scores."""
    assert scored.ranking is not None
    counts = Counts.at(scored.ranking, threshold)
    now = heldout.score(counts=tuple(counts), metrics=list(_FORMULAS))
    yield from (_tile(name, now[name]) for name in _FORMULAS)
    yield _histogram(scored.ranking, threshold, axis)
    yield from _curves(scored, now)
    if now.remarks:  # that accuracy flatters, and what to look at instead
        yield from (Text(remark, "warning") for remark in now.remarks)
        fairer = heldout.score(counts=tuple(counts), metrics=list(_FAIRER))
        yield from (Tile.of(label, fairer[name], BLUE) for name, label in _FAIRER.items())
    yield Text(
        "Brackets and bars are 95% intervals. In F1's formula, P is precision and R is recall.",
        "quiet",
    )


def _tile(name: str, measured: Measured) -> Tile:
    tile = replace(
        Tile.of(name.capitalize(), measured, BLUE), formula=_FORMULAS[name], gauge=measured
    )
    if measured.value is None:
        return replace(tile, colour=GREY)
    if measured.low is None or measured.high is None:
        return replace(tile, value=_percentages(measured.value)[0], note=measured.method)
    value, low, high = _percentages(measured.value, measured.low, measured.high)
    return replace(tile, value=value, note=f"[{low}, {high}]")


def _percentages(*shares: float) -> list[str]:
    """With enough decimals to tell them from each other, and from none and all."""
    distinct = {round(share, 12) for share in (0, *shares, 1)}
    enough = (n for n in range(1, 9) if len({f"{s:.{n}%}" for s in distinct}) == len(distinct))
    decimals = next(enough, 9)
    return [f"{share:.{decimals}%}" for share in shares]


def _histogram(ranking: Ranking, threshold: float, x: Axis) -> Plot:
    fine = x.even(10 * _BINS + 1)
    edges, threshold = fine[::10], min(max(threshold, x.low), x.high)
    above, below = (
        np.diff(np.r_[0, side.scores.searchsorted(edges[1:-1]), len(side.scores)])
        / max(side.total, 1)
        for side in (ranking.positive, ranking.negative)
    )
    top = 1.1 * max(above.max(), below.max())
    y = Axis("share of its class", -top, top, format=".0%", mirrored=True)
    bars: Spec = {"x": fine[1::10], "x2": edges[1:], "y2": 0}
    return Plot(
        "Scores",
        "Drag the line. Rows to its right are predicted positive.",
        x,
        y,
        [
            plots.boxes("actually positive", BLUE, y=above, **bars),
            plots.boxes("actually negative", ORANGE, y=-below, **bars),
            plots.boxes("", GREY, 0.14, x=threshold, x2=x.high, y=-top, y2=top),
            *plots.handle(threshold, y),
        ],
        drags="threshold",
        height=_HEIGHT,
    )


def _curves(scored: Score, now: Score) -> Iterator[Plot | Text]:
    if not scored.curves:
        yield Text(f"ROC AUC and average precision: {scored['roc_auc']}.", "warning")
        return
    (curve,) = scored.curves
    _, recall, false_rate, precision = np.array(curve.points).T
    caught, clear, right = (now[name].value for name in ("recall", "specificity", "precision"))
    assert caught is not None and clear is not None, "a curve needs both classes"
    yield _curve(
        *_area("ROC AUC", scored["roc_auc"]),
        ("false positive rate", "recall"),
        plots.line("", BLUE, x=np.r_[0, false_rate], y=np.r_[0, recall]),
        plots.dashed("chance", GREY, x=[0, 1], y=[0, 1]),
        ([1 - clear], [caught]),
    )
    yield _curve(
        *_area("Average precision", scored["average_precision"]),
        ("recall", "precision"),
        plots.line("", BLUE, steps=True, x=np.r_[0, recall], y=np.r_[precision[0], precision]),
        plots.dashed("chance", GREY, y=curve.prevalence),
        ([], []) if right is None else ([caught], [right]),
    )


def _area(name: str, measured: Measured) -> tuple[str, str]:
    tile = Tile.of(name, measured)
    return f"{name} {tile.value}", f"The area under the curve. {tile.note}".strip()


def _curve(
    title: str,
    caption: str,
    axes: tuple[str, str],
    line: plots.Layer,
    chance: plots.Layer,
    here: tuple[list[float], list[float]],
) -> Plot:
    x, y = (Axis(name, -0.03, 1.03, ticks=[0, 0.25, 0.5, 0.75, 1]) for name in axes)
    point = plots.points("this threshold", INK, "circle", 150, 1, x=here[0], y=here[1])
    return Plot(title, caption, x, y, [chance, line, point], height=_HEIGHT)
