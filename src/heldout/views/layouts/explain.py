"""Where a model fails and what it relies on. A study's report shows the same sections."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice

from heldout.analysis.explanation import Explanation
from heldout.analysis.importance import leading
from heldout.analysis.segments import FALSE_REPORTS, MOST_SEGMENTS, Segment
from heldout.core.estimate import Measured
from heldout.core.wording import count, joined, listed, number, option, quoted
from heldout.metrics.result import Score
from heldout.views.blocks import Block, Cell, Chart, Heading, Spec, Table, Text, Verdict
from heldout.views.charts import comparison
from heldout.views.charts.predictions import short_names
from heldout.views.layouts import score as score_layout
from heldout.views.layouts.subsets import metric_title

_LONGEST_RULE = 200
_MOST_COLUMNS, _MOST_MISTAKES = 8, 5  # in the terminal
_MOST_COLUMNS_ON_A_PAGE, _LONGEST_LABEL = 12, 50
_FEW_ROWS, _MOST_NAMED = 1_000, 12
_MOSTLY_MISSED = 0.5
_CALIBRATION = ("calibration_slope", "calibration_intercept", "observed_expected")
_LOSSES = {
    "brier": "Brier score, the mean squared error of the probabilities",
    "mae": "MAE, the mean size of the errors",
    "error_rate": "share of rows given the wrong class",
}
_SLOPES = {
    "too extreme": "its high predictions are too high, and its low ones too low",
    "too timid": "its high predictions are too low, and its low ones too high",
}
_KINDS = {
    "biased": "Biased: the predictions are off in a steady way there, so do not act on them as "
    "they are. Another model, a column that this one lacks, or more such rows may mend that.",
    "harder": "Harder: the predictions show no clear bias there, but single ones miss by more. "
    "Give such rows more room for error, or a second look.",
    "unknown": "Predicted classes cannot tell a biased model from rows that are merely harder. "
    "Probabilities can.",
}


def title(result: Explanation) -> str:
    return f"Where {result.model or 'the model'} fails"


def summary(result: Explanation) -> Iterator[Block]:
    yield from _explanation(result, on_page=False)


def page(result: Explanation) -> Iterator[Block]:
    yield from _explanation(result, on_page=True)


def _explanation(result: Explanation, *, on_page: bool) -> Iterator[Block]:
    score = result.score
    if score.requirements:  # they decide the exit status, so they lead
        yield from islice(score_layout.summary(score), 1 + len(score.requirements))
    yield verdict(result)
    yield from (Text(doubt, "warning") for doubt in result.doubts)
    yield from limits(result)
    yield from segments(result, on_page=on_page)
    yield from importance(result, on_page=on_page)
    yield Heading("Whether its numbers can be acted on")
    yield from _numbers(result, on_page=on_page)
    if on_page:
        yield from score_layout.charts(score)
    yield from score_layout.tables(score, on_page=on_page)
    yield from mistakes(result, on_page=on_page)
    yield from (Text(note, "quiet") for note in (*score.notes, *result.notes))


def verdict(result: Explanation) -> Verdict:
    model = quoted(result.model) if result.model else "The model"
    rows = count(result.score.rows, "validation row" if result.model else "row")
    if not result.searched:
        return Verdict("There is no feature to look for weak segments by.", "warning")
    if not result.segments:
        few = " With so few rows, only a large or very weak one would show."
        text = f"No weak segment was found in {rows}, by {count(len(result.searched), 'column')}."
        return Verdict(text + few * (result.score.rows < _FEW_ROWS), "good")
    found = f"{model} is weak in {count(len(result.segments), 'segment')} of the {rows}."
    return Verdict(f"{found} {sentence(result, result.gravest)}", "warning")


def sentence(result: Explanation, segment: Segment) -> str:
    """One segment in plain words."""
    score, times = result.score, segment.times
    where = f"Where {quoted(segment.rule, _LONGEST_RULE)} ({count(segment.rows, 'row')})"
    if segment.predicted is None or segment.actual is None:
        own, rest = (_share(it.value or 0) for it in (segment.estimate, segment.rest))
        return f"{where} it is wrong {own} of the time, against {rest} elsewhere."
    (said, actual, elsewhere), target = _means(segment, score), quoted(result.target)
    means = f"it predicts {said} on average, and {target} averages {actual}"
    if score.positive is not None:
        means = (
            f"it gives a chance of {said} that {target} is {quoted(score.positive)}, and the true "
            f"share is {actual}"
        )
    elif score.classes:
        means = f"it expects to be right {said} of the time, and is right {actual} of the time"
    if segment.bias:
        return f"{where} it is biased: {_SLOPES.get(segment.bias, means)}."
    size = f"{times:,.1f} times those elsewhere" if times else "the only ones that it makes"
    return (
        f"{where} its errors are {size}. Those rows are harder to predict, though it is not "
        f"clearly off on average: {means} ({elsewhere} elsewhere)."
    )


def limits(result: Explanation) -> Iterator[Block]:
    """What else not to trust, for a reader who knows no metric by name."""
    score, target = result.score, quoted(result.target)
    for code, name in enumerate(("specificity", "recall")):
        caught = score.metrics.get(name)
        # Whoever has given costs has chosen what to miss.
        if caught and (caught.high or 1) < _MOSTLY_MISSED and not score.decision:
            counts, share = score.confusion[code], f"{_share(caught.value or 0)} of the rows"
            if isinstance(counts[code], int):
                share = f"{counts[code]:,} of the {count(int(sum(counts)), 'row')}"
            yield Text(
                f"Do not trust its yes-or-no answers: they catch {share} where {target} is "
                f"{quoted(score.classes[code])}. Another threshold would catch more of those, and "
                "get more of the others wrong.",
                "warning",
            )
    if result.miscalibration:
        yield Text(result.miscalibration, "warning")
    if result.importance and (top := leading(result.importance))[0].is_clear:
        names = [name for it in top for name in it.columns]
        yield Text(
            f"It relies most on {listed(names, most=_MOST_NAMED)}. Do not trust it, or its score, "
            f"unless {'that is' if len(names) == 1 else 'all of those are'} already known at the "
            "moment when you predict."
        )


def segments(result: Explanation, *, on_page: bool) -> Iterator[Block]:
    found, score = result.segments, result.score
    if not found:
        return
    if on_page:
        yield from (Text(sentence(result, it)) for it in found if it is not result.gravest)
    kinds = [kind for kind in _KINDS if any(segment.kind == kind for segment in found)]
    columns = ["where", "rows", "error", "error elsewhere" if on_page else "elsewhere"]
    rows: list[list[Cell]] = [
        [it.rule, it.rows, it.estimate, it.rest if on_page else it.rest.value] for it in found
    ]
    if "unknown" not in kinds:
        columns += ["predicted", "actual", "kind"]
        for row, segment in zip(rows, found, strict=True):
            kind = f"biased: {segment.bias}" if segment.bias else segment.kind
            row += [*_means(segment, score)[:2], kind]
    yield Table(columns, rows)
    yield from (Text(_KINDS[kind]) for kind in kinds)
    for bias, words in _SLOPES.items():
        if any(it.bias == bias for it in found):
            yield Text(f"{bias.capitalize()}: {words}.")
    yield Text(
        f"The error is the {_LOSSES[result.loss]}: {result.overall} on all rows. Chance alone "
        f"gives a segment in at most 1 table of {1 / FALSE_REPORTS:.0f}. These rows were picked "
        "for looking bad, so new ones like them may do a little better."
        + f" The search stops at {MOST_SEGMENTS}."
        * (len(found) == MOST_SEGMENTS),
        "quiet",
    )
    if on_page and len(found) > 1:
        spec = _intervals({it.rule: it.estimate for it in found}, "error", result.overall.value)
        yield Chart("Weak segments", spec, "The dashed line is all rows together.")


def importance(result: Explanation, *, on_page: bool) -> Iterator[Block]:
    if not (found := result.importance):
        return
    title = metric_title(str(result.importance_metric))
    yield Heading("What it relies on")
    unclear = "" if any(it.is_clear for it in found) else " No column clearly matters."
    yield Text(
        f"The more a column matters, the more the score suffers when it is shuffled.{unclear}"
    )
    shown = found[: _MOST_COLUMNS_ON_A_PAGE if on_page else _MOST_COLUMNS]
    labels = [joined(it.columns, most=6) for it in shown]
    loss = f"{title} worsens by"
    rows: list[list[Cell]] = [[name, it.estimate] for name, it in zip(labels, shown, strict=True)]
    yield Table(["with this shuffled", loss], rows)
    said = [
        f"Measured on {count(found[0].estimate.n, 'validation row')}.",
        "This shows what the model uses, not what causes the target.",
    ]
    if result.is_importance_partial:
        said[0] += " That is a quick look; `explain` takes more."
    if any(len(it.columns) > 1 for it in shown):
        said.append("Columns that say much the same are shuffled together.")
    if len(shown) < len(found):
        said.append(f"The {len(shown)} largest of {len(found):,}; `--json` or `to_dict()` has all.")
    yield Text(" ".join(said), "quiet")
    if on_page:
        spec = _intervals(
            {name: it.estimate for name, it in zip(labels, shown, strict=True)}, loss, 0
        )
        caption = "A column matters where its interval lies to the right of the dashed line."
        yield Chart("Importance", spec, caption)


def cautions(score: Score, but: str | None = None) -> Iterator[Block]:
    yield from score_layout.verdicts(score)
    yield from (Text(remark, "warning") for remark in score.remarks if remark != but)


def _numbers(result: Explanation, *, on_page: bool) -> Iterator[Block]:
    """The score, its cost and its calibration."""
    score = result.score
    headline = next(score_layout.summary(replace(score, requirements=(), decision=None)))
    yield Text(headline.text) if isinstance(headline, Verdict) else headline
    yield from cautions(score, but=result.miscalibration)
    ideals = zip(_CALIBRATION, ("1", "0", "1"), strict=True)
    if rows := [[metric_title(n), score.metrics[n], it] for n, it in ideals if n in score.metrics]:
        if not result.miscalibration:
            yield Text("Over all rows, no clear fault was found in its probabilities.")
        yield Table(["calibration", "value", "ideal"], rows)
    if score.positive is not None and not score.decision:
        costs = option("costs", "1:5")
        if result.model:
            costs = f"choose again with {option('threshold', 'cost=1:5')}"
        yield Text(f"To see whether acting on it pays, say what its errors cost: {costs}.", "quiet")


def mistakes(result: Explanation, *, on_page: bool, by_id: bool = True) -> Iterator[Block]:
    """A study's report gets passed on, and an id may be a person's name, so it only counts rows."""
    if not (found := result.mistakes[: None if on_page else _MOST_MISTAKES]):
        return
    named = result.id_column if by_id else None
    columns = [named or "row", "truth", "prediction"]
    rows: list[list[Cell]] = [[it.id if named else str(it.row), *it[1:3]] for it in found]
    if result.score.classes:
        columns.append("chance given to the truth")
        for row, mistake in zip(rows, found, strict=True):
            row.append(_share(mistake.probability or 0))
    yield Heading("The most confident mistakes" if result.score.classes else "The largest errors")
    yield Table(columns, rows)
    said = "Check these rows first: a wrong label often looks like this."
    if not named:
        table = "the table as the study first read it" if result.model else "the table"
        said += f" Rows are counted from 1 in {table}."
    if result.id_column and not named:
        said += f" `explain` names them by {quoted(result.id_column)}."
    yield Text(said, "quiet")


def _intervals(rows: Mapping[str, Measured], title: str, mark: float | None) -> Spec:
    """With room for labels of several names."""
    spec = comparison.intervals([(name, it, "") for name, it in rows.items()], title, mark)
    for row, name in zip(
        spec["data"]["values"], short_names([*rows], _LONGEST_LABEL), strict=False
    ):
        row["name"] = name
    return {**spec, "config": {"axisY": {"labelLimit": 0}}}


def _means(segment: Segment, score: Score) -> list[str]:
    means = [segment.predicted or 0, segment.actual or 0, segment.actual_elsewhere or 0]
    return [_share(it) if score.classes else number(it, max(map(abs, means))) for it in means]


def _share(value: float) -> str:
    return f"{value:.1%}" if value == 0 or value >= 0.001 else "under 0.1%"
