"""How a comparison is shown."""

from collections.abc import Iterator

from heldout.core.estimate import Estimate, Undefined
from heldout.core.wording import count, listed, number, quoted
from heldout.metrics.comparison import Comparison
from heldout.views.blocks import Block, Cell, Chart, Table, Text, Verdict
from heldout.views.charts.comparison import MOST_ROWS, intervals

_MOST_MODELS = 15  # in the terminal


def title(comparison: Comparison) -> str:
    return f"{count(len(comparison.models), 'model')} compared by {comparison.title}"


def summary(comparison: Comparison) -> Iterator[Block]:
    yield from _opening(comparison)
    yield from table(comparison, _MOST_MODELS)
    yield from _closing(comparison)


def page(comparison: Comparison) -> Iterator[Block]:
    yield from _opening(comparison)
    yield from charts(comparison)
    yield from table(comparison)
    yield from _closing(comparison)


def table(comparison: Comparison, most: int = 200) -> Iterator[Block]:
    rows: list[list[Cell]] = [
        [m.name, m.estimate, m.difference, _p(m.p_value), m.verdict, m.rows_to_settle]
        for m in comparison.models[:most]
    ]
    columns = ["model", comparison.title, "minus the best", "p", "verdict", "rows to settle"]
    width = 6 if any(row[-1] for row in rows) else 5
    yield Table(columns[:width], [row[:width] for row in rows], marked=0)
    if (hidden := len(comparison.models) - most) > 0:
        yield Text(f"And {hidden:,} more; `--json` or `to_frame()` has all.", "quiet")
    for model in comparison.models[:most]:
        if isinstance(model.estimate, Undefined):
            yield Text(f"{quoted(model.name)} is {model.estimate}.", "quiet")


def charts(comparison: Comparison) -> Iterator[Block]:
    models = comparison.models
    if models[0].estimate.value is None:
        return
    way = "Higher" if comparison.higher_is_better else "Lower"
    cut = f" The best {MOST_ROWS} are shown." if len(models) > MOST_ROWS else ""
    scores = intervals([(m.name, m.estimate, m.verdict) for m in models], comparison.title, None)
    caption = f"{way} is better. Lines are {comparison.level * 100:g}% intervals.{cut}"
    yield Chart("Scores", scores, caption)
    gaps = [(m.name, m.difference, m.verdict) for m in models if isinstance(m.difference, Estimate)]
    if gaps:
        spec = intervals(gaps, f"{comparison.title} minus the best's", 0.0)
        yield Chart(
            "Differences from the best", spec, "Paired by row. A line that crosses 0 is a tie."
        )


def _opening(comparison: Comparison) -> Iterator[Block]:
    leader, *others = comparison.models
    best, rows = quoted(leader.name), count(comparison.rows, "row")
    if leader.estimate.value is None:
        yield Verdict(
            f"No model can be ranked: {comparison.title} is {leader.estimate}.", "warning"
        )
        return
    tied = [model.name for model in others if model.verdict == "tied"]
    lead = f"{best} has the best {comparison.title}, {leader.estimate}"
    if tied:
        yield Verdict(f"{lead}, but {rows} cannot tell it from {listed(tied, 'or', most=4)}.")
    else:
        yield Verdict(f"{lead}{', and its lead is real' if others else ''}.", "good")
    if comparison.flattery is not None and comparison.tried > 1:
        luck = comparison.flattery
        size = (
            f"by about {number(luck)}"
            if luck > 5e-4 * abs(leader.estimate.value)
            else "very little"
        )
        yield Text(
            f"Being picked as the best of {comparison.tried:,} flatters it {size}. "
            f"On new rows expect {comparison.corrected}."
        )


def _closing(comparison: Comparison) -> Iterator[Block]:
    gaps = [m.difference for m in comparison.models if isinstance(m.difference, Estimate)]
    if gaps:
        adjusted = ", adjusted for every pair that could have been compared" * (len(gaps) > 1)
        rough = " They are approximate." * gaps[0].approximate
        yield Text(f"Differences and p: {gaps[0].method}{adjusted}.{rough}", "quiet")
    yield from (Text(note, "quiet") for note in comparison.notes)


def _p(p_value: float | None) -> str | None:
    if p_value is None:
        return None
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"
