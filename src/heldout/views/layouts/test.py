"""A score on held-out rows."""

from collections.abc import Iterator

from heldout.core.estimate import is_clear_lead
from heldout.core.wording import count, joined, number, percent, quoted
from heldout.metrics.registry import METRICS
from heldout.models.builtin import BASELINE
from heldout.study.final_test import FinalTest, Paired
from heldout.views.blocks import Block, Cell, Table, Text, Tone, Verdict
from heldout.views.layouts import score as score_layout
from heldout.views.layouts.subsets import metric_title
from heldout.views.layouts.time import fallen


def title(result: FinalTest) -> str:
    return f"Test of {result.model}, {result.record.time}"


def _opening(result: FinalTest) -> Iterator[Block]:
    yield verdict(result)
    yield from warnings(result)
    yield from (Text(doubt, "warning") for doubt in result.record.doubts)


def summary(result: FinalTest) -> Iterator[Block]:
    yield from _opening(result)
    yield from details(result, on_page=False)


def page(result: FinalTest) -> Iterator[Block]:
    yield from _opening(result)
    yield from details(result, on_page=True)


def verdict(result: FinalTest) -> Verdict:
    record, score = result.record, result.score
    metric = METRICS.get(record.metric)
    rows = count(score.rows, "fresh row" if record.table else "test row")
    text = (
        f"{quoted(result.model)} scores {metric_title(record.metric)} "
        f"{score.metrics[record.metric]} on {rows}"
    )
    if result.model == BASELINE:
        return Verdict(f"{text}. It predicts a constant: no model did better.", "warning")
    constant = score.baselines[record.metric].value
    if constant is None or metric is None:
        return Verdict(f"{text}.")
    text += f", against {number(constant)} for {rival_words(result.rival)}."
    if is_clear_lead(result.lead, not metric.higher_is_better):
        return Verdict(f"{text} That is clearly worse.", "bad")
    if not is_clear_lead(result.lead, metric.higher_is_better):
        return Verdict(f"{text} It does not clearly beat it.", "warning")
    return Verdict(text, "good" if result.look == 1 and result.ok else "warning")


def rival_words(name: str) -> str:
    return "the baseline" if name == BASELINE else f"the rule {quoted(name)}"


def _paired(result: FinalTest, other: Paired) -> Iterator[Text]:
    how = {"better": "is better than", "worse": "is worse than", "tied": "cannot be told from"}
    tones: dict[str, Tone] = {"better": "good", "worse": "bad", "tied": "warning"}
    yield Text(
        f"It {how[other.verdict]} {other.about}, which scores {other.estimate} on the same rows. "
        f"The difference is {other.difference}, where above zero is better.",
        tones[other.verdict],
    )
    if result.record.rejected:
        yield Text("It does not take that model's place: `predict` goes on as before.", "warning")


def warnings(result: FinalTest) -> Iterator[Text]:
    if result.against:
        yield from _paired(result, result.against)
    if result.fall:
        yield Text(fallen(result), "bad")
    if (coming := result.next_period) and coming.low is not None and coming.high is not None:
        yield Text(
            f"That interval is for this period. For the next, expect {number(coming.low)} to "
            f"{number(coming.high)}, to judge by how the score varied from period to period."
        )
    if result.warning:
        yield Text(result.warning, "bad")
    if result.record.caution:
        yield Text(str(result.record.caution), "warning")
    if result.unregistered:
        yield Text(result.unregistered, "warning")
    for outcome in result.score.requirements:
        yield Text(outcome.message, "good" if outcome.holds else "bad")


def held(result: FinalTest) -> Iterator[Text]:
    """How often the ranges of `predict` held the truth."""
    if coverage := result.coverage:
        text = (
            f"The {coverage.share * 100:g}% ranges that `predict` gives held {coverage.held} of "
            f"the true values in the test, and are {number(coverage.width)} wide on average."
        )
        if coverage.is_short:
            yield Text(f"{text} They are too narrow for these rows.", "warning")
        else:
            yield Text(text)


def details(result: FinalTest, *, on_page: bool) -> Iterator[Block]:
    record, score = result.record, result.score
    yield from score_layout.verdicts(score)
    yield from held(result)
    yield from score_layout.metric_table(score)
    if on_page and result.coverage and len(bands := result.coverage.bands) > 1:
        rows: list[list[Cell]] = [[f"{number(a)} to {number(b)}", it.n, it] for a, b, it in bands]
        yield Table(["prediction", "rows", "ranges that held"], rows)
    if result.rivals:
        scores = (f"{quoted(name)} {it.pieces()[0]}" for name, it in result.rivals.items())
        yield Text(
            f"The baseline here is {quoted(result.rival)}, the best of the rules on these rows: "
            f"{joined(scores)}."
        )
    yield from (Text(remark) for remark in score.remarks)
    said = [f"Brackets hold {percent(record.level)} intervals."]
    if record.trained_on:
        parts = "" if record.learnt and record.learnt.refit_of else " of train and validation"
        said.append(f"Refitted on {count(record.trained_on, 'row')}{parts}.")
    if score.positive:
        said.append(f"{quoted(score.positive)} is the positive class.")
    if record.threshold is not None:
        said.append(f"The threshold, {number(record.threshold)}, was fixed before the test.")
    if result.replayed:
        said.append(f"Replayed from look {result.look}, recorded on {record.time}.")
    yield Text(" ".join([*said, *score.notes]), "quiet")
    if on_page:
        yield from score_layout.charts(score)
    yield from score_layout.tables(score, on_page=on_page)
