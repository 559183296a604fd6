"""The questions that stand under a verdict, each with the score under the other answer."""

from collections.abc import Iterator, Sequence

from heldout.checks.evidence import Reliance
from heldout.core.wording import listed, number, option, quoted
from heldout.metrics.registry import METRICS
from heldout.study.questions import Question, SplitQuestion
from heldout.study.report import Report
from heldout.views.blocks import Text

_NO_FALL = 0.01  # in ROC AUC, accuracy or R²
_NEW = {
    "group_leak": "values of {} that it has not seen",
    "time_leak": "later values of {}",
    "order_leak": "rows from another recording",
}


def asked(report: Report) -> Iterator[Text]:
    questions = report.questions
    yield from (_suspect(report, question) for question in questions.suspects)
    yield from (_split(report, question) for question in questions.splits if question.estimate)
    if report.state.oversampled:
        yield Text("This score is too good: some rows were made up by oversampling.", "bad")
    suspects = {name for question in questions.suspects for name in question.columns}
    is_hidden = report.state.suspects(blocking=True) or suspects.issuperset(report.rests_on)
    if report.has_candidates and not is_hidden:
        price = None
        if report.comparison and questions.without:
            price = f"validation {report.comparison.title} is {questions.without}"
        yield rests_on(questions.reliance, report.state.settings.accept, price)


def rests_on(reliance: Reliance, accepted: Sequence[str], price: str | None = None) -> Text:
    """`price` is a better score without the columns than the quick model's."""
    columns = reliance.columns
    text = f"The score rests on {listed(columns)}."
    if reliance.score and reliance.without and reliance.without > reliance.score - _NO_FALL:
        text = f"The score rests on {listed(columns)}, though other columns can stand in."
    if price is None and reliance.metric and None not in (reliance.score, reliance.without):
        scores = (number(score or 0) for score in (reliance.score, reliance.without))
        price = "a quick model's {} goes from {} to {}".format(
            METRICS[reliance.metric].title, *scores
        )
    if price:
        text += f" Without {'it' if len(columns) == 1 else 'them'}, {price}."
    if unsettled := [name for name in columns if name not in accepted]:
        one, everything = len(unsettled) == 1, len(unsettled) == len(columns)
        they = ("it" if one else "they") if everything else listed(unsettled)
        text += f" {'Is' if one else 'Are'} {they} known when you predict?"
    return Text(text)


def _suspect(report: Report, question: Question) -> Text:
    one = len(question.columns) == 1
    text = f"{'Is' if one else 'Are'} {listed(question.columns)} known when you predict?"
    if report.comparison and question.without:
        best, them = report.comparison.models[0], "it" if one else "them"
        too = " too" if not question.blocking and report.state.suspects(blocking=True) else ""
        text += (
            f" Validation {report.comparison.title} is {best.estimate} with {them} and "
            f"{question.without} without {them}{too}."
        )
    return Text(text, "bad" if question.blocking else "warning")


def _split(report: Report, question: SplitQuestion) -> Text:
    finding, title = question.finding, report.comparison.title if report.comparison else "score"
    new = _NEW[finding.code].format(*map(quoted, finding.columns))
    by = " ".join(option(name, *values) for name, values in finding.split_by.items())
    return Text(
        f"Will the model predict for {new}? Then validation {title} is {question.estimate}: "
        f"use {by}.",
        "warning",
    )
