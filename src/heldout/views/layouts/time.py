"""A study over time: its backtest, and its batches of fresh rows."""

from collections.abc import Iterator, Sequence

from heldout.analysis.backtest import Backtest, Stretch
from heldout.core.estimate import Measured
from heldout.core.wording import count, number, quoted
from heldout.study.final_test import FinalTest
from heldout.views.blocks import Block, Cell, Chart, Heading, Table, Text
from heldout.views.charts import time as charts
from heldout.views.layouts.subsets import metric_title

_MOST_FOLDS = 8  # in the terminal


def backtest(result: Backtest, *, on_page: bool) -> Iterator[Block]:
    title, ahead = metric_title(result.metric), f"{result.unit}s " * bool(result.unit) + "ahead"
    if on_page:
        yield Heading("Backtest")
    yield Text(_spread(result))
    if on_page or len(result.folds) <= _MOST_FOLDS:
        yield _table(result, result.folds, "period")
    if not on_page:
        return
    if len(result.distances) > 1:
        yield _table(result, result.distances, ahead)
    caption = "Each fold's model learnt only from the rows before it. Bars are its intervals."
    steps = [fold.first for fold in result.folds]
    spec = charts.scores(steps, _lines(result, result.folds), "period from", title)
    yield Chart(f"{title} by period", spec, caption)
    if len(result.distances) > 1:
        steps = [band.name for band in result.distances]
        spec = charts.scores(steps, _lines(result, result.distances), ahead, title)
        yield Chart(f"{title} by distance", spec, "How far each row lies beyond the training rows.")


def _spread(result: Backtest) -> str:
    scored = [fold for fold in result.folds if fold.model.value is not None]
    if not scored:
        return f"No fold has a {metric_title(result.metric)} of its own."
    low, *_, high = sorted([*scored, scored[0]], key=lambda fold: fold.model.value or 0)
    return (
        f"Over {count(len(result.folds), 'forward fold')}, the {metric_title(result.metric)} of "
        f"{quoted(result.model)} ran from {number(low.model.value or 0)} ({low.name}) to "
        f"{number(high.model.value or 0)} ({high.name}). The validation score covers them all, "
        "and the test is one more period, so the two can differ as much."
    )


def _table(result: Backtest, stretches: Sequence[Stretch], heading: str) -> Table:
    rows: list[list[Cell]] = [[it.name, it.rows, it.model, it.rival] for it in stretches]
    return Table([heading, "rows", result.model, result.rival], rows)


def _lines(result: Backtest, stretches: Sequence[Stretch]) -> list[charts.Line]:
    model, rival = [it.model for it in stretches], [it.rival for it in stretches]
    return [(result.model, model), (result.rival, rival)]


def batches(tests: Sequence[FinalTest]) -> Iterator[Block]:
    """The first look at each set of rows, where some were fresh."""
    metric = tests[-1].record.metric if tests else ""
    firsts = [test for test in tests if test.record.number == 1 and metric in test.metrics]
    if len(firsts) < 2:
        return
    steps = [
        f"{at}: {test.record.period[1] if test.record.period else test.record.time[:10]}"
        for at, test in enumerate(firsts, 1)
    ]
    rivals: list[Measured | None] = [test.score.baselines.get(metric) for test in firsts]
    own: list[Measured | None] = [test.metrics[metric] for test in firsts]
    lines = [("tested model", own), ("baseline", rivals)]
    yield Heading("Over time")
    yield Chart(
        f"{metric_title(metric)} on each batch",
        charts.scores(steps, lines, "batch", metric_title(metric)),
        "Bars are the intervals. The looks are listed under History.",
    )
    for at, test in enumerate(firsts, 1):
        if test.fall:
            yield Text(f"Batch {at}: {fallen(test)}", "warning")


def fallen(test: FinalTest) -> str:
    assert test.fall is not None
    return (
        f"The score has fallen beyond chance: {quoted(test.fall.model)} had "
        f"{metric_title(test.record.metric)} {test.fall.estimate} when tested on {test.fall.time}."
    )
