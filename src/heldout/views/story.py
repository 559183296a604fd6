"""A study in sentences: its verdict, its facts and its next step."""

from collections.abc import Iterator

from heldout.core.estimate import is_clear_lead
from heldout.core.wording import count, listed, number, option, quoted
from heldout.data.keys import LONGEST_KEY
from heldout.experiment.nested import Nested
from heldout.metrics.comparison import Comparison
from heldout.metrics.result import Score
from heldout.models.builtin import BASELINE
from heldout.study.report import Report
from heldout.views import questions
from heldout.views.blocks import Text, Verdict
from heldout.views.layouts import test as test_layout


def verdict(report: Report) -> Verdict:
    comparison = report.comparison
    if report.test:
        return test_layout.verdict(report.test)
    if comparison is None or report.rival is None or not report.has_candidates:
        if report.failures:
            return Verdict("No model could be fitted.", "bad")
        return Verdict("No model has been compared on these columns and this split yet.")
    best, constant = comparison.models[0], comparison[report.rival].estimate
    rival = next(model for model in comparison.models if model.name not in report.rivals)
    baseline = test_layout.rival_words(report.rival)
    if rival.estimate.value is None:
        return Verdict(
            f"The models cannot be ranked: {comparison.title} is {rival.estimate}. "
            f"Choose another {option('metric')}.",
            "bad",
        )
    score = f"{comparison.title} {best.estimate}"
    if blocking := report.state.suspects(blocking=True):
        return Verdict(
            f"Do not trust this score yet: {listed(blocking)} may give the target away.", "bad"
        )
    if best.name == report.rival:
        gives = "Predicting a constant gives" if best.name == BASELINE else "It gives"
        return Verdict(
            f"Nothing beats {baseline}. {gives} {score} on validation; the "
            f"best model, {quoted(rival.name)}, gives {rival.estimate}.",
            "warning",
        )
    if report.nested and report.nested.score:
        return _nested_verdict(report.nested, report.nested.score, comparison, report.rival)
    if constant.value is None:
        return Verdict(f"{quoted(best.name)} leads: {score} on validation. A constant has none.")
    against = f"{score} on validation, against {number(constant.value)}"
    if not report.beats_baseline:
        return Verdict(
            f"Nothing beats {baseline} by more than noise. {quoted(best.name)} leads with "
            f"{against}.",
            "warning",
        )
    tied = [model.name for model in comparison.models if model.verdict == "tied"]
    ties = f" {listed(tied, most=3)} {'is' if len(tied) == 1 else 'are'} tied with it." * bool(tied)
    return Verdict(f"{quoted(best.name)} leads: {against} for {baseline}.{ties}", "good")


def _nested_verdict(nested: Nested, score: Score, comparison: Comparison, rival: str) -> Verdict:
    text = (
        f"{quoted(comparison.best)} leads. Expect {comparison.title} {nested.estimate}, by nested "
        f"cross-validation on {count(score.rows, 'row')}"
    )
    if (constant := comparison[rival].estimate.value) is None:
        return Verdict(f"{text}.")
    text += f", against {number(constant)} for {test_layout.rival_words(rival)}."
    if is_clear_lead(nested.lead, comparison.higher_is_better):
        return Verdict(text, "good")
    return Verdict(f"{text} It does not clearly beat it.", "warning")


def warnings(report: Report) -> Iterator[Text]:
    """What must be read together with the verdict."""
    if report.refused:
        yield Text(f"Refused: {report.refused}", "bad")
    if report.caution and not report.test:
        yield Text(str(report.caution), "warning")
    if report.nested and not report.nested.score:
        yield Text(f"The nested estimate is {report.nested.estimate}.", "warning")
    if report.test:
        yield from test_layout.warnings(report.test)
        record = report.test.record
        if record.trained_on and record.key not in report.keys and not report.state.since:
            yield Text(
                f"That score, of {record.time}, is of a model that no longer stands: its settings, "
                "the columns or the split have changed.",
                "warning",
            )
        elif record.trained_on and report.selected not in (None, record.model):
            yield Text(
                f"The leader on validation is {quoted(report.selected)}, which was not tested here."
            )
    if report.looks_elsewhere and not report.looks:
        others = count(report.looks_elsewhere, "other model")
        yield Text(
            f"Another study has already scored {others} on these test rows, so a test here will "
            f"not be clean. For a clean one, give `test` new rows with {option('data')}.",
            "warning",
        )
    own = [
        t for t in report.tests if (t.record.table, t.record.since) == (None, report.state.since)
    ]
    if report.test and report.test.record.table and own and own[-1].warning:
        yield Text(f"On the study's own test rows: {own[-1].warning}", "bad")
    for finding in report.state.failed:
        if finding.code != "target_leak":
            yield Text(f"The scores may be too good: the {finding.code} check failed.", "bad")
    for outcome in report.validation.requirements if report.validation else ():
        yield Text(f"On validation, {outcome.message}", "good" if outcome.holds else "bad")
    for outcome in (
        report.nested.score.requirements if report.nested and report.nested.score else ()
    ):
        yield Text(
            f"In nested cross-validation, {outcome.message}", "good" if outcome.holds else "bad"
        )
    yield from questions.asked(report)
    yield from (Text(news, "warning") for news in report.news)
    for name, error in report.failures.items():
        yield Text(f"{quoted(name)} could not be fitted. {error}", "warning")


def data_fact(report: Report) -> str:
    state = report.state
    text = f"{count(report.rows, 'row')}, {count(len(state.features), 'feature')}"
    if state.source.without_target:
        text += f"; {count(state.source.without_target, 'row')} without a target set aside"
    if state.settings.weight:
        text += f"; weighted by {quoted(state.settings.weight)}"
    if state.settings.drop:
        text += f"; dropped {listed(state.settings.drop)}"
    return f"{text}."


def split_kind(report: Report) -> str:
    split = report.split
    if split.strategy == "column":
        return f"as given in {quoted(report.state.settings.split_column)}"
    by = [
        f"by {role} {quoted(name, LONGEST_KEY)}"
        for role in ("group", "time")
        if (name := getattr(split, role))
    ]
    if split.strategy == "hash":
        by.append("by hashed key")
    if split.strategy == "blocks":
        by.append("into blocks of consecutive rows")
    plain = "at random" if split.strategy == "random" else "at random, stratified by the target"
    return " and ".join(by) or plain


def validation_kind(report: Report) -> str:
    folds = report.split.folds
    if folds is None:
        return "the validation rows"
    forward = "forward " if report.split.time else ""
    rows = "all the rows" if report.split.is_nested else "train + validation"
    if horizon := report.state.settings.horizon:
        rows += f", at a horizon of {horizon}"
    return f"{folds} {forward}folds of {rows}"


def sizes(report: Report) -> str:
    return " / ".join(f"{size:,} {part}" for part, size in report.split.sizes.items())


def split_fact(report: Report) -> str:
    ranked = f" Ranked on {validation_kind(report)}." if report.comparison else ""
    if report.split.is_nested:
        return f"No row is held out. Folds are made {split_kind(report)}.{ranked}"
    series = f" Each {quoted(report.series, LONGEST_KEY)} is a series." * bool(report.series)
    return f"{sizes(report)}, {split_kind(report)}.{series}{ranked}"


def seal_fact(report: Report) -> str:
    fresh = sum(bool(test.record.table) for test in report.tests)
    also = f" Fresh rows were scored {count(fresh, 'time')}." * bool(fresh)
    if (used := report.in_use) and used.key not in report.keys:
        also += f" The model in use is {quoted(used.model)} of {used.time}."
    if not report.split.sizes["test"]:
        return f"This split has no test rows.{also}"
    if report.state.lost_track and not report.looks:
        return f"Not scored yet, but it may hold edited rows that were used before.{also}"
    if others := report.looks_elsewhere:
        here = f"Looked at {count(report.looks, 'time')} here" if report.looks else "Sealed here"
        return f"{here}, but not clean: another study scored {count(others, 'model')} on it.{also}"
    if report.is_repeat:
        return (
            f"Another study scored this model on these rows. A test here only repeats that.{also}"
        )
    if report.looks < 2:
        return ("Looked at once." if report.looks else "Sealed: never looked at.") + also
    return f"Looked at {report.looks} times: no longer a clean test.{also}"
