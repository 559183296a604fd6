"""Reading a study's ledger into its report."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import get_args

from heldout.analysis.diagnosis import diagnose_errors
from heldout.core.finding import Finding, Status
from heldout.core.wording import option, quoted
from heldout.metrics.evaluate import evaluate
from heldout.metrics.measure import measure
from heldout.metrics.result import Score, Threshold
from heldout.metrics.thresholds import parse_rule
from heldout.models.builtin import BASELINE
from heldout.models.encoding import is_prose
from heldout.study import ledger
from heldout.study.bench import Bench
from heldout.study.leaderboard import Board, lost_metric
from heldout.study.looks import recalled
from heldout.study.records import State
from heldout.study.results import Question, Report


def read_report(folder: Path, bench: Bench, require: Sequence[str] = ()) -> Report:
    """`require` is held against the leader's validation score."""
    state = bench.state
    with ledger.opened(folder) as book:
        board = Board.read(book, bench)
        tests = tuple(recalled(folder, book, look) for look in book.looks())
        history = tuple(book.history())
        questions = tuple(_question(book, board, *asked) for asked in suspects(state))
    comparison = diagnosis = validation = None
    if board.fits:
        comparison = board.comparison
        errors, loss = bench.errors(board.arrays)
        ranked = [errors[model.name] for model in comparison.models]
        diagnosis = diagnose_errors(ranked, errors[BASELINE], loss)
        if comparison[BASELINE].estimate.value is not None:
            diagnosis = diagnosis.reconciled(board.beats_baseline, comparison.title)
        validation = _validation(board, require)
    recipes = [it.recipe for it in board.entries.values() if it.recipe]
    return Report(
        str(folder),
        state,
        _findings(state),
        questions,
        comparison,
        diagnosis,
        validation,
        comparison is not None and board.beats_baseline(comparison.best),
        tests,
        tests[-1] if tests else None,
        history,
        {"heldout": version("heldout")}
        | {name: it for fit in board.fits.values() for name, it in fit.versions.items() if it},
        built_in=tuple(
            name
            for name, it in board.entries.items()
            if it.recipe == {"source": name, "params": {}}
        ),
        encoded=tuple(name for name, fit in board.fits.items() if fit.feed == "encoded"),
        prose=tuple(it for it in state.features if is_prose(bench.data.frame[it])),
        sources=tuple(dict.fromkeys(it["source"] for it in recipes if it["source"] != BASELINE)),
        keys=frozenset(map(board.key, board.fits)),
        failures={},
        news=(f"{lost} The usual one stands in.",) if (lost := lost_metric(state)) else (),
    )


def suspects(state: State) -> list[tuple[tuple[str, ...], bool]]:
    """The columns in question and whether they block the test: the graver ones first."""
    asked = []
    for status in ("failed", "warning"):
        leaks = [it for it in state.findings if (it.code, it.status) == ("target_leak", status)]
        if columns := tuple(dict.fromkeys(name for it in leaks for name in it.columns)):
            asked.append((columns, status == "failed"))
    return asked


def left_out(state: State, columns: Sequence[str]) -> list[str]:
    """A milder suspect is priced with the blocking ones gone too, or they would hide its effect."""
    return [*columns, *(name for finding in state.blocking for name in finding.columns)]


def _question(
    book: ledger.Ledger, board: Board, columns: tuple[str, ...], blocking: bool
) -> Question:
    state = board.bench.state
    gone = left_out(state, columns)
    sample = board.without(book, board.comparison.best, gone) if board.fits else None
    without = measure(sample, board.metric, state.settings.level) if sample else None
    return Question(columns, blocking, without)


def _validation(board: Board, require: Sequence[str]) -> Score:
    best, settings = board.comparison.best, board.bench.state.settings
    score = evaluate(
        board.sample(best), level=settings.level, baseline=board.sample(BASELINE), require=require
    )
    if settings.threshold is None or best == BASELINE:
        return score
    rule, value = parse_rule(settings.threshold), board.threshold(best)
    if value is None:
        asked = option("threshold", settings.threshold)
        return replace(score, remarks=(f"{quoted(best)} cannot meet {asked}.", *score.remarks))
    return replace(score, threshold=Threshold(value, rule.words, rule.kind != "fixed"))


def _findings(state: State) -> tuple[Finding, ...]:
    """The gravest first, without those that the user has since answered."""
    settings = state.settings

    def is_answered(finding: Finding) -> bool:
        if finding.code == "id_column":
            return {*settings.drop, *settings.accept}.issuperset(finding.columns)
        is_question = finding.status == "warning" and finding.code in ("group_leak", "time_leak")
        return is_question and set(settings.accept).issuperset(finding.columns)

    everything = (*state.findings, *state.design_findings)
    current = [it for it in everything if not (it.columns and is_answered(it))]
    return tuple(sorted(current, key=lambda it: get_args(Status).index(it.status)))
