"""How a comparison is shown."""

from collections.abc import Iterator

from heldout.core.estimate import Estimate, Undefined
from heldout.core.wording import count, listed, number, quoted
from heldout.metrics.comparison import Comparison
from heldout.views.blocks import Block, Cell, Chart, Table, Text, Verdict
from heldout.views.charts.comparison import MOST_ROWS, intervals
from heldout.views.layouts import versus
from heldout.views.layouts.score import requirement_verdicts

_MOST_MODELS = 15  # in the terminal
_SHORT_NAME = 18  # leaves a terminal room for one more column


def title(comparison: Comparison) -> str:
    return f"{count(len(comparison.models), 'model')} compared by {comparison.title}"


def summary(comparison: Comparison) -> Iterator[Block]:
    yield from _opening(comparison)
    yield from table(comparison, _MOST_MODELS)
    yield from versus.details(comparison, on_page=False)
    yield from _closing(comparison)


def page(comparison: Comparison) -> Iterator[Block]:
    yield from _opening(comparison)
    yield from charts(comparison)
    yield from table(comparison)
    yield from versus.details(comparison, on_page=True)
    yield from _closing(comparison)


def table(comparison: Comparison, most: int = 200) -> Iterator[Block]:
    yield from (_ranking if comparison.against is None else versus.table)(comparison, most)
    for model in comparison.models[:most]:
        if isinstance(model.estimate, Undefined):
            yield Text(f"{quoted(model.name)} is {model.estimate}.", "quiet")


def _ranking(comparison: Comparison, most: int) -> Iterator[Block]:
    shown = comparison.models[:most]
    columns = ["model", comparison.title, "minus the best", "p", "verdict"]
    rows: list[list[Cell]] = [
        [m.name, m.estimate, m.difference, versus.p_text(m.p_value), m.verdict] for m in shown
    ]
    ties = [m for m in shown if m.rows_to_settle]
    fits = not any(len(m.name) > _SHORT_NAME or m.runs_to_settle for m in shown)
    if ties and fits:
        columns.append(f"{comparison.unit}s to settle")
        rows = [[*row, m.rows_to_settle] for row, m in zip(rows, shown, strict=True)]
    yield Table(columns, rows, marked=0)
    for tie in [] if fits else ties:
        runs = f" and {tie.runs_to_settle:,} runs of each" if tie.runs_to_settle else ""
        needed = count(tie.rows_to_settle or 0, comparison.unit)
        yield Text(f"About {needed}{runs} would settle the tie with {quoted(tie.name)}.")
    if (hidden := len(comparison.models) - most) > 0:
        yield Text(f"And {hidden:,} more; `--json` or `to_frame()` has all.", "quiet")


def charts(comparison: Comparison) -> Iterator[Block]:
    models = comparison.models
    if models[0].estimate.value is None:
        return
    way = "Higher" if comparison.higher_is_better else "Lower"
    cut = f" The best {MOST_ROWS} are shown." if len(models) > MOST_ROWS else ""
    is_ranking = comparison.against is None
    rows = [(m.name, m.estimate, m.verdict * is_ranking) for m in models]
    scores = intervals(rows, comparison.title, None)
    caption = f"{way} is better. Lines are {comparison.level * 100:g}% intervals.{cut}"
    yield Chart("Scores", scores, caption)
    gaps = [(m.name, m.difference, m.verdict) for m in models if isinstance(m.difference, Estimate)]
    if not is_ranking:
        yield from versus.chart(comparison)
    elif gaps:
        spec = intervals(gaps, f"{comparison.title} minus the best's", 0.0)
        caption = f"Paired by {comparison.unit}. A line that crosses 0 is a tie."
        yield Chart("Differences from the best", spec, caption)


def _opening(comparison: Comparison) -> Iterator[Block]:
    yield from requirement_verdicts(comparison.requirements)
    yield from _leader(comparison) if comparison.against is None else [versus.verdict(comparison)]
    yield from versus.slice_verdicts(comparison)
    yield from (Text(remark, "warning") for remark in comparison.remarks)


def _leader(comparison: Comparison) -> Iterator[Block]:
    leader, *others = comparison.models
    best, rows = quoted(leader.name), count(comparison.rows, comparison.unit)
    if leader.estimate.value is None:
        yield Verdict(
            f"No model can be ranked: {comparison.title} is {leader.estimate}.", "warning"
        )
        return
    tied = [model.name for model in others if model.verdict == "tied"]
    lead = f"{best} has the best {comparison.title}, {leader.estimate}"
    if tied:
        rows += " with these runs" * any(model.runs_to_settle for model in others)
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
            f"On new {comparison.unit}s expect {comparison.corrected}."
        )


def _closing(comparison: Comparison) -> Iterator[Block]:
    gaps = [m.difference for m in comparison.models if isinstance(m.difference, Estimate)]
    if gaps:
        pairs = "every pair that could have been compared"
        if comparison.against is not None:
            pairs = f"the {len(comparison.versus):,} models"
            yield Text("An advantage above 0 is better, whatever the metric's direction.", "quiet")
        adjusted = f", adjusted for {pairs}" * (len(gaps) > 1)
        rough = " They are approximate." * gaps[0].approximate
        yield Text(f"Differences and p: {gaps[0].method}{adjusted}.{rough}", "quiet")
    yield from (Text(note, "quiet") for note in comparison.notes)
