"""What to do next with a study, to fit its verdict."""

from collections.abc import Iterator, Sequence

from heldout.core.estimate import is_clear_lead
from heldout.core.wording import count, on_command_line, option, quoted
from heldout.metrics.registry import METRICS
from heldout.models.builtin import BASELINE, DEFAULT_MODELS
from heldout.study.final_test import FinalTest
from heldout.study.report import Report
from heldout.views.blocks import Command
from heldout.views.commands import new_rows, study_command
from heldout.views.layouts.test import rival_words


def next_steps(report: Report) -> Iterator[Command]:
    if report.open_questions and not report.looks:
        columns = report.open_questions[0].columns
        they = "it is" if len(columns) == 1 else "they are"
        yield Command(f"If {they} known when you predict:", _again(report, accept=columns))
        yield Command("If not:", _again(report, drop=columns))
        if report.state.suspects(blocking=True):
            return
    if report.test and (report.looks or report.test.record.trained_on):
        yield from _after(report.test, report.study)
    elif not report.looks and not report.has_candidates:
        yield Command("Next, compare the built-in models:", study_command("run", report.study))
    elif not report.looks:
        yield from _before_the_test(report)


def _after(test: FinalTest, study: str) -> Iterator[Command]:
    metric, rival = METRICS.get(test.record.metric), rival_words(test.rival)
    retest = study_command("test", study, data=[new_rows()])
    better = "Improve the columns or the model, and then test on rows that it has not met:"
    if not test.ok:
        yield Command(f"Do not use this model yet: it fails a requirement. {better}", retest)
    elif test.record.rejected:
        yield Command(f"Keep the model in use, as this one is no better. {better}", retest)
    elif test.model == BASELINE:
        yield Command(f"There is no model worth using yet. {better}", retest)
    elif metric and is_clear_lead(test.lead, not metric.higher_is_better):
        yield Command(f"Do not use this model: {rival} does better. {better}", retest)
    elif (
        metric
        and test.lead.value is not None
        and not is_clear_lead(test.lead, metric.higher_is_better)
    ):
        why = f"This test does not show that it beats {rival}. To settle that, score more rows:"
        yield Command(why, retest)
    elif test.record.model_file:
        use = study_command("predict", study, new_rows())
        yield Command("Next, to use the tested model:", use)


def _before_the_test(report: Report) -> Iterator[Command]:
    study, used, rows = report.study, report.in_use, report.split.sizes["test"]
    is_refit = used and used.learnt and used.learnt.refit_of
    against = {"against": ["refitted" if is_refit else "tested"]} if used else {}
    scores = (report.validation, report.nested and report.nested.score)
    if not all(score.ok for score in scores if score):
        why = "The leader fails a requirement, so keep the test for a better one. Next, see why:"
        yield Command(why, study_command("explain", study))
    elif report.selected == BASELINE:
        why = "No model has any skill, so keep the test. Add columns that bear on the target, and:"
        yield Command(why, _again(report))
    elif not rows:
        why = "Next, to test the leader on new rows when you have some:"
        yield Command(why, study_command("test", study, data=[new_rows()], **against))
    else:
        if report.small_test and report.split.strategy != "column" and not used:
            why = f"A test of {count(rows, 'row')} will say little. To use every row for a nested "
            yield Command(f"{why}estimate instead:", _without_test(report))
        why = "Next, when you have finished choosing, score the leader on the test rows, once:"
        if report.selected in report.rivals:
            why = (
                f"Next, give the models what {quoted(report.selected)} knows, such as earlier "
                f"values of the target under {option('horizon')}. Or else test the rule, once:"
            )
        yield Command(why, study_command("test", study, **against))


def _without_test(report: Report) -> str:
    if on_command_line.get():
        return _again(report, ratios=["100/0"])
    return f"study = heldout.Study({report.study!r}, ratios='100/0'); {_again(report)}"


def _again(report: Report, **answer: Sequence[str]) -> str:
    """The command that compares the same models once more, with an answer."""
    is_usual = set(report.sources) in (set(), set(DEFAULT_MODELS))
    if on_command_line.get():
        answer |= {} if is_usual else {"models": report.sources}
    elif report.comparison and set(report.comparison) - {*report.built_in, *report.rivals}:
        return study_command("run", report.study, "my_models", **answer)
    return study_command("run", report.study, **answer)
