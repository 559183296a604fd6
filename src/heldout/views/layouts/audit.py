"""How an audit is shown."""

from collections.abc import Iterator

from heldout.checks.audit import Audit
from heldout.core.wording import count, joined, listed, quoted
from heldout.views.blocks import Block, Chart, Facts, Findings, Heading, Text, Verdict
from heldout.views.charts.audit import strength_bars
from heldout.views.questions import rests_on

_ROWS = {"order_leak": "neighbouring rows", "synthetic_rows": "made-up rows"}
_LIMIT = "The audit sees only this data, not when each column becomes known or how it was made."


def title(result: Audit) -> str:
    return f"Leakage audit of {result.name}"


def summary(result: Audit) -> Iterator[Block]:
    yield from _headline(result)
    if shown := [finding for finding in result.findings if finding.status in ("failed", "warning")]:
        yield Findings(shown)
    yield Facts([*_facts(result), *_quiet_checks(result)])
    for note in result.notes:
        yield Text(note, "quiet")


def page(result: Audit) -> Iterator[Block]:
    yield from _headline(result)
    yield Facts(_facts(result))
    yield Heading("Findings")
    yield Findings(result.findings)
    if result.strengths:
        suspects = {
            name
            for finding in result.findings
            if finding.code == "target_leak"
            for name in finding.columns
        }
        yield Chart(
            "What each column explains alone.",
            strength_bars(result.strengths, suspects),
            "Out-of-fold R² (Brier skill for classes): 0 is the mean, 1 is no error.",
        )
    for note in (*result.notes, _LIMIT):
        yield Text(note, "quiet")


def _headline(result: Audit) -> Iterator[Block]:
    yield _verdict(result)
    if result.rests_on and result.ok:
        yield rests_on(result.reliance, result["target_leak"].accepted)


def _verdict(result: Audit) -> Verdict:
    failed = [finding for finding in result.findings if finding.status == "failed"]
    warnings = sum(finding.status == "warning" for finding in result.findings)
    if failed:
        names = [name for finding in failed for name in finding.columns]
        ways = [listed(names, most=4)] * bool(names)
        ways += dict.fromkeys(_ROWS.get(f.code, "copied rows") for f in failed if not f.columns)
        through = " and through ".join(ways)
        return Verdict(f"Scores will be too good: the data leaks through {through}.", "bad")
    if warnings:
        return Verdict(f"No check failed, but see {count(warnings, 'warning')}.", "warning")
    if result["target_leak"].status == "skipped":
        return Verdict("No check failed, but target leaks could not be looked for.")
    return Verdict("No leak was found.", "good")


def _facts(result: Audit) -> list[tuple[str, str]]:
    rows = f"{result.rows:,}"
    if result.sizes:
        rows += ": " + ", ".join(f"{n:,} {part}" for part, n in result.sizes.items() if n)
    by = [f"by {quoted(name)}" for name in (result.group, result.time) if name is not None]
    split = joined(by) if result.strategy in ("group", "time", "group_time") else result.strategy
    return [("Rows", rows), ("Target", quoted(result.target)), ("Split to use", split)]


def _quiet_checks(result: Audit) -> Iterator[tuple[str, str]]:
    if passed := [finding.code for finding in result.findings if finding.status == "passed"]:
        yield "Passed", ", ".join(passed)
    for finding in result.findings:
        if finding.status == "skipped":
            yield "Skipped", f"{finding.code}: {finding.message}"
