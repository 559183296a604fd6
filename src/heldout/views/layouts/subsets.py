"""How a score's slices and classes are shown. Where there are too many, the worst stay."""

import math
from collections.abc import Iterator, Sequence

from heldout.core.wording import count, joined, quoted
from heldout.metrics.per_class import WORST_CLASSES
from heldout.metrics.registry import METRICS
from heldout.metrics.result import Score
from heldout.metrics.subsets import Slice, Subset, worst_first
from heldout.views.blocks import Block, Cell, Chart, Heading, Table, Text
from heldout.views.charts import comparison

SMALL_MATRIX = 6  # classes whose whole confusion matrix fits a terminal
_MOST_NAMED, _MOST_MISTAKES_IN_TEXT = 3, 5
_MOST_IN_TEXT, _MOST_ON_A_PAGE = 12, 200
_SHORT_NAME = 14  # leaves a terminal room for three metrics
_ALL = "`--json` or `to_dict()` has all."


def metric_title(name: str) -> str:
    return METRICS[name].title if name in METRICS else name  # a user's own may not be loaded


def slice_verdict(score: Score) -> Iterator[Text]:
    """Which slices differ beyond chance."""
    if not score.slices or not score.level:
        return
    slices = f"{count(len(score.slices), 'slice')} by {quoted(score.by)}"
    tested = [part for part in score.slices if any(part.contrasts.values())]
    differing = [part for part in _worst_first(score) if part.differences]
    if len(score.slices) == 1:
        yield Text(f"There is only {slices}, so there is nothing to compare.", "quiet")
    elif not tested:
        yield Text(f"The {slices} have too few {score.unit}s or groups to be compared.", "warning")
    elif not differing:
        metrics = joined(map(metric_title, tested[0].contrasts), "or")
        yield Text(f"None of the {slices} differs from the rest beyond chance in {metrics}.")
    else:
        verb = "differs" if len(differing) == 1 else "differ"
        named = " ".join(map(_differences, differing[:_MOST_NAMED]))
        cut = f" The first {_MOST_NAMED}:" * (len(differing) > _MOST_NAMED)
        text = f"{len(differing):,} of the {slices} {verb} from the rest beyond chance."
        yield Text(f"{text}{cut} {named}", "warning")
    if tested and (untested := len(score.slices) - len(tested)):
        few = f"too few {score.unit}s or groups"
        yield Text(f"{count(untested, 'slice')} had {few} to compare.", "quiet")


def slice_table(score: Score, *, on_page: bool) -> Iterator[Block]:
    if not score.slices:
        return
    most = _MOST_ON_A_PAGE if on_page else _MOST_IN_TEXT
    shown, names = _kept(score, most), [*score.slices[0].contrasts]
    if not on_page and max(len(part.name) for part in shown) > _SHORT_NAME:
        names = [name for name in names if name in _most_telling(score)[:2]]
    columns, rows = [str(score.by), f"{score.unit}s", *names], _rows(shown, names)
    if any(part.differences for part in shown):
        columns.append("differs")
        for row, part in zip(rows, shown, strict=True):
            verdicts = set(part.differences.values())
            row.append("mixed" if len(verdicts) > 1 else "".join(verdicts))
    if on_page:
        yield Heading("Slices")
    yield Table(columns, rows)
    if len(shown) < len(score.slices):
        yield Text(f"{_cut(score, most)} {_ALL}", "quiet")


def slice_chart(score: Score) -> Iterator[Chart]:
    if score.slices and (name := next(iter(_most_telling(score)), None)):
        most = comparison.MOST_ROWS
        rows = [(part.name, part.metrics[name], "") for part in _kept(score, most)]
        spec = comparison.intervals(rows, name, score.metrics[name].value)
        cut = f" {_cut(score, most)}" * (len(score.slices) > most)
        caption = f"The dashed line is all {score.unit}s together.{cut}"
        yield Chart(f"By {quoted(score.by)}", spec, caption)


def class_tables(score: Score, *, on_page: bool) -> Iterator[Block]:
    """The classes, worst first, and the commonest mistakes unless the whole matrix is shown."""
    if not score.per_class:
        return
    classes = worst_first(score.per_class)
    shown = classes[: WORST_CLASSES if on_page else _MOST_IN_TEXT]
    names = [*classes[0].metrics][: None if on_page else 3]
    if on_page:
        yield Heading("Classes")
    yield Table(["class, worst first", "rows", *names], _rows(shown, names))
    if len(shown) < len(classes):
        by = metric_title("f1" if "f1" in names else "roc_auc")
        yield Text(f"The {len(shown)} worst of {len(classes):,} classes, by {by}. {_ALL}", "quiet")
    if score.confusions and len(classes) > SMALL_MATRIX:
        mistakes = score.confusions[: None if on_page else _MOST_MISTAKES_IN_TEXT]
        rows: list[list[Cell]] = [[*it[:3], f"{it.share:.1%}"] for it in mistakes]
        amount = "rows" if isinstance(mistakes[0].rows, int) else "weight"
        yield Table(["class", "mistaken for", amount, "share of the class"], rows)
        yield Text("The commonest mistakes. `confusion` in the JSON has all.", "quiet")


def _most_telling(score: Score) -> list[str]:
    """The compared metrics that any slice has, by the number of slices that differ in them."""
    slices = score.slices
    names = [
        n for n in slices[0].contrasts if any(it.metrics[n].value is not None for it in slices)
    ]
    return sorted(names, key=lambda name: -sum(name in it.differences for it in slices))


def _differences(part: Slice) -> str:
    ways: dict[str, list[str]] = {}
    for name, way in part.differences.items():
        ways.setdefault(way, []).append(f"{metric_title(name)} ({part.metrics[name].pieces()[0]})")
    gaps = (f"{way} in {joined(names)}" for way, names in ways.items())
    return f"{quoted(part.name)} is {joined(gaps, 'but')}."


def _worst_first(score: Score) -> list[Slice]:
    """Those shown to be worse, then the others; each lot by the first metric."""

    def place(part: Slice) -> tuple[bool, float]:
        name = next(iter(part.contrasts), "")
        value = part.metrics[name].value if name else None
        way = score.values or METRICS.get(name)
        sign = -1 if way and way.better == "lower" else 1
        worse = "worse" in part.contrasts.values()
        return not worse, math.inf if value is None else sign * value

    return sorted(score.slices, key=place)


def _kept(score: Score, most: int) -> Sequence[Slice]:
    return score.slices if len(score.slices) <= most else _worst_first(score)[:most]


def _cut(score: Score, most: int) -> str:
    return f"The {most} worst of {len(score.slices):,} slices."


def _rows(parts: Sequence[Subset], names: Sequence[str]) -> list[list[Cell]]:
    return [[part.name, part.rows, *(part.metrics[name] for name in names)] for part in parts]
