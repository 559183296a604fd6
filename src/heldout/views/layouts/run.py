"""A study: one screen in the terminal, and the full report on a page."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeGuard

from heldout.analysis.diagnosis import Diagnosis, Fit
from heldout.core.wording import (
    Advice,
    Note,
    count,
    joined,
    listed,
    number,
    on_command_line,
    percent,
    quoted,
)
from heldout.metrics.comparison import Comparison
from heldout.metrics.result import Score
from heldout.metrics.thresholds import parse_rule
from heldout.models.builtin import BASELINE, BUILT_IN
from heldout.models.description import as_text
from heldout.study.report import Report
from heldout.views import story
from heldout.views.blocks import (
    Block,
    Cell,
    Command,
    Contents,
    Facts,
    Figures,
    Findings,
    Heading,
    Table,
    Text,
)
from heldout.views.commands import study_command
from heldout.views.layouts import compare as compare_layout
from heldout.views.layouts import diagnose as diagnose_layout
from heldout.views.layouts import explain as explain_layout
from heldout.views.layouts import score as score_layout
from heldout.views.layouts import subsets
from heldout.views.layouts import test as test_layout
from heldout.views.layouts import time as time_layout
from heldout.views.methods import methods
from heldout.views.next_steps import next_steps

_MOST_MODELS = 8
_MOST_DESCRIBED = 50
_MOST_EVENTS = 40
_MOST_FEATURES = 60


def title(report: Report) -> str:
    state = report.state
    name = state.source.name if state.source.file else Path(report.study).stem
    return f"{name}: predicting {state.settings.target}"


def summary(report: Report) -> Iterator[Block]:
    yield story.verdict(report)
    yield from story.warnings(report)
    facts = [*_facts(report), ("Test", story.seal_fact(report))]
    yield Facts(facts + [("Report", str(report.path))] * on_command_line.get())
    if report.comparison and report.diagnosis:
        yield _leaderboard(report.comparison, report.diagnosis, report.rivals)
        yield Text(_reading_aid(report, report.comparison, report.diagnosis), "quiet")
        shown = report.diagnosis.models[:_MOST_MODELS]
        yield from diagnose_layout.explanations([fit for fit in shown if _needs_mending(fit)])
    if report.backtest and not report.test:
        yield from time_layout.backtest(report.backtest, on_page=False)
    yield from _to_know(report)
    # An open question already stands under the verdict, with its price and its commands.
    asked = {
        name for question in report.open_questions if question.without for name in question.columns
    }
    if raised := [f for f in report.findings if f.status not in ("passed", "skipped")]:
        yield Findings(
            raised, [f for f in raised if f.code == "target_leak" and asked & {*f.columns}]
        )
    yield from (Text(note, "quiet") for note in _notes(report, in_brief=True))
    yield from next_steps(report)


def page(report: Report) -> Iterator[Block]:
    comparison, diagnosis, test = report.comparison, report.diagnosis, report.test
    yield story.verdict(report)
    yield Figures([*_score_figures(report), *_seal_figures(report)])
    yield from story.warnings(report)
    if (explained := report.explanation) and explained.segments:
        yield Text(explain_layout.verdict(explained).text)
    yield from next_steps(report)
    yield Contents()
    yield Heading("Data and split")
    yield Facts(_facts(report))
    yield Text(f"Features: {listed(report.state.features, most=_MOST_FEATURES)}.", "quiet")
    yield Heading("Leakage audit")
    if shown := [finding for finding in report.findings if finding.status != "passed"]:
        yield Findings(shown)
    if any(finding.effect for finding in shown):
        yield Text(
            "Prices come from a quick model on a sample, and differ from the scores.", "quiet"
        )
    raised = {finding.code for finding in shown}
    if passed := dict.fromkeys(f.code for f in report.findings if f.code not in raised):
        yield Text(f"Passed: {', '.join(map(quoted, passed))}.", "quiet")
    yield from (Text(note, "quiet") for note in _notes(report))
    if explained:
        yield Heading("Where not to trust it")
        yield Text(explain_layout.verdict(explained).text)
        yield from explain_layout.limits(explained)
        yield from explain_layout.segments(explained, on_page=True)
        yield from explain_layout.cautions(explained.score, but=explained.miscalibration)
        yield Text("All of this is from validation rows, never from the test.", "quiet")
        yield from score_layout.tables(explained.score, on_page=True)
        yield from explain_layout.importance(explained, on_page=True)
    if comparison and diagnosis:
        yield Heading("Comparison on validation")
        yield from compare_layout.table(comparison)
        yield Text(_flattery(report, comparison))
        yield from compare_layout.charts(comparison)
        if report.backtest:
            yield from time_layout.backtest(report.backtest, on_page=True)
        yield from _candidates(report, comparison)
        yield Heading("Fit diagnosis")
        fits = diagnose_layout.thinned(diagnosis.models, {comparison.best})
        yield diagnose_layout.table(diagnosis, fits, marked=comparison.best)
        yield diagnose_layout.gap_chart(diagnosis)
        yield from diagnose_layout.complexity_charts(diagnosis[comparison.best])
        yield from diagnose_layout.explanations(
            [fit for fit in fits if fit.name not in report.rivals]
        )
    if test:
        yield Heading(f"{quoted(test.model)} on held-out rows")
        yield from test_layout.details(replace(test, replayed=False), on_page=True)
    elif report.nested and (whole := report.nested.score):
        yield Heading("The whole choice, by nested cross-validation")
        yield from _score(whole)
    elif report.validation:
        yield Heading(f"{quoted(report.selected)} on validation")
        yield from _score(report.validation, is_explained=bool(explained))
    if explained:
        yield from explain_layout.mistakes(explained, on_page=True, by_id=False)
    yield from time_layout.batches(report.tests)
    yield Heading("History")
    if len(report.tests) > 1:
        yield _looks(report)
    yield from (Text(f"{when}: {event}", "quiet") for when, event in report.history[-_MOST_EVENTS:])
    yield Heading("Methods")
    yield Text(methods(report))


def _to_know(report: Report) -> Iterator[Block]:
    """The slices and costs that were asked for, and what `explain` would say first."""
    result = report.test or report.nested
    if score := (result and result.score) or report.validation:
        yield from score_layout.verdicts(score)
        yield from subsets.slice_table(score, on_page=False)
    if report.test:
        yield from test_layout.held(report.test)
    if not (explained := report.explanation) or report.state.suspects(blocking=True):
        return
    if explained.miscalibration:
        yield Text(explained.miscalibration, "warning")
    if explained.segments:
        more = study_command("explain", report.study)
        yield Command(f"{explain_layout.verdict(explained).text} For more:", more)


def _score(score: Score, *, is_explained: bool = False) -> Iterator[Block]:
    """`is_explained`: its cautions and its tables already stand higher on the page."""
    yield from score_layout.metric_table(score)
    yield from () if is_explained else explain_layout.cautions(score)
    yield from score_layout.charts(score)
    yield from () if is_explained else score_layout.tables(score, on_page=True)


def _candidates(report: Report, comparison: Comparison) -> Iterator[Block]:
    names = [name for name in comparison if name in report.candidates and name not in report.rivals]
    if names:
        yield Heading("Candidates")
    for name in names[:_MOST_DESCRIBED]:
        yield Text(f"{quoted(name)} is {as_text(dict(report.candidates[name]))}.", "quiet")
    if (hidden := len(names) - _MOST_DESCRIBED) > 0:
        yield Text(f"And {hidden:,} more; `--json` has all.", "quiet")


def _facts(report: Report) -> list[tuple[str, str]]:
    return [
        ("Task", str(report.state.target_note)),
        ("Data", story.data_fact(report)),
        ("Split", story.split_fact(report)),
    ]


def _score_figures(report: Report) -> Iterator[tuple[str, str, str]]:
    """The score that the verdict rests on, and the baseline's on the same rows."""
    if test := report.test:
        metric, level = test.record.metric, test.record.level
        label = f"Test {subsets.metric_title(metric)}"
        estimate, constant = test.metrics[metric], test.score.baselines[metric]
    elif comparison := report.comparison:
        label, level = f"Validation {comparison.title}", comparison.level
        estimate, constant = (
            comparison.models[0].estimate,
            comparison[report.rival or BASELINE].estimate,
        )
        if report.nested and report.nested.score:
            label, estimate = f"Nested {comparison.title}", report.nested.estimate
    else:
        return
    value, ends = estimate.pieces()
    yield label, value, ends if estimate.low is None else f"{percent(level)} interval {ends}"
    rival = report.test.rival if report.test else report.rival
    how = "predicting a constant" if rival == BASELINE else f"the rule {rival}"
    yield "Baseline", constant.pieces()[0], how


def _seal_figures(report: Report) -> Iterator[tuple[str, str, str]]:
    standing = ["still sealed", "used once", "no longer a clean test"][min(report.looks, 2)]
    if report.looks_elsewhere or report.is_repeat:
        standing = "already used by another study"
    rows = count(report.split.sizes["test"], "row")
    about = f"{rows}, {standing}" if report.split.sizes["test"] else "no test rows"
    yield "Looks at the test", str(report.looks), about
    asked = [name for question in report.open_questions for name in question.columns]
    doubts = (question.finding for question in report.questions.splits)
    asked += [name for doubt in doubts for name in doubt.columns or ["row order"]]
    yield "Open questions", str(len(asked)), listed(asked, most=3) or "none to answer"


def _leaderboard(comparison: Comparison, diagnosis: Diagnosis, rivals: Sequence[str]) -> Table:
    rows: list[list[Cell]] = []
    for at, model in enumerate(comparison.models):
        if at < _MOST_MODELS or model.name in rivals:
            errors = diagnose_layout.error_cells(diagnosis[model.name])
            rows.append([model.name, model.estimate, model.verdict, *errors])
    columns = ["model", comparison.title, "rank", "train error", "valid. error", "gap", "fit"]
    return Table(columns, rows, marked=0)


def _needs_mending(fit: Fit) -> bool:
    return fit.name != BASELINE and fit.verdict in ("underfit", "overfit", "miscalibrated")


def _reading_aid(report: Report, comparison: Comparison, diagnosis: Diagnosis) -> str:
    better = "higher" if comparison.higher_is_better else "lower"
    said = [
        f"Validation {comparison.title} ({better} is better) with {percent(comparison.level)} "
        f"intervals; errors are {diagnosis.loss}.",
        _flattery(report, comparison),
    ]
    if hidden := sum(model.name not in report.rivals for model in comparison.models[_MOST_MODELS:]):
        said.append(f"The report has {hidden} more.")
    if report.dropped_trials:
        trials = count(report.dropped_trials, "trial")
        said.append(f"That counts {trials} that fell behind in the first folds.")
    if report.state.settings.calibrate:
        said.append("Probabilities are calibrated, each validation row's by other rows.")
    if report.validation and (threshold := report.validation.threshold):
        said.append(f"Threshold {number(threshold.value)}: {threshold.rule}.")
        if parse_rule(str(report.state.settings.threshold)).kind != "fixed":
            said.append("Each validation row is scored at a threshold that other rows chose.")
    return " ".join(filter(None, said))


def _flattery(report: Report, comparison: Comparison) -> str:
    if (nested := report.nested) and nested.score:
        times = Counter(nested.chosen).most_common()
        chosen = joined(f"{quoted(name)} in {count(folds, 'fold')}" for name, folds in times)
        others = f" The estimate also allows for {nested.others:,} more tried." * bool(
            nested.others
        )
        return f"Choosing again inside each fold picked {chosen}.{others}"
    if comparison.corrected.value is None or comparison.best == BASELINE:
        return ""
    return (
        f"Allowing for the {comparison.tried} tried, expect {comparison.corrected} of the leader."
    )


def _notes(report: Report, *, in_brief: bool = False) -> list[str]:
    """`in_brief`, those on columns that were left as they are take one line."""
    dropped, rows = report.state.settings.drop, report.rows - report.split.sizes["test"]
    standing = [note for note in report.notes if getattr(note, "column", None) not in dropped]
    kept = {note: note.column for note in standing if in_brief and _is_kept_as_text(note)}
    notes = [str(note) for note in standing if note not in kept]
    if kept:
        notes.append(f"Kept as text: {listed(dict.fromkeys(kept.values()))}. The report says why.")
    for name in report.built_in:
        if rows > (BUILT_IN[name].samples_above or rows):
            notes.append(f"{quoted(name)} is {BUILT_IN[name].description}.")
    if report.prose and set(report.built_in) - {*report.rivals}:
        notes.append(
            f"Built-in models read {listed(report.prose)} as text, by the topics of the words."
        )
    if report.unweighted:
        notes.append(
            f"{listed(report.unweighted)} cannot be fitted with weights, and so learnt from all "
            "rows alike. Scores are weighted all the same."
        )
    if report.encoded:
        notes.append(
            f"{listed(report.encoded)} could not take the columns as they are, so they were "
            "imputed, scaled and one-hot coded within each fold."
        )
    causes = {error: name for name, error in reversed([*report.encoded.items()]) if error}
    notes += [f"As they are, {quoted(name)} raised {error}" for error, name in causes.items()][:3]
    return notes


def _is_kept_as_text(note: Note) -> TypeGuard[Advice]:
    return isinstance(note, Advice) and any(it.name == "as_number" for it in note.options)


def _looks(report: Report) -> Table:
    rows: list[list[Cell]] = [
        [
            "fresh rows" if test.record.table else "test rows",
            test.look,
            test.model,
            test.record.metric,
            test.metrics[test.record.metric],
            "clean" if test.look == 1 else f"not clean: {test.record.reason or 'used elsewhere'}",
        ]
        for test in report.tests
    ]
    return Table(["on", "look", "model", "metric", "score", "standing"], rows)
