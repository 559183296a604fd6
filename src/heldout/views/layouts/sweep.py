"""A complexity curve or a learning curve."""

from collections.abc import Iterator

from heldout.analysis.sweep import ROWS, Sweep
from heldout.core.wording import number, quoted
from heldout.views.blocks import Block, Cell, Chart, Command, Rounded, Table, Text, Verdict
from heldout.views.charts import fit as charts
from heldout.views.commands import study_command
from heldout.views.layouts.diagnose import thinned


def title(result: Sweep) -> str:
    return f"{result.model} by {result.parameter}"


def summary(result: Sweep) -> Iterator[Block]:
    yield verdict(result)
    yield from _evidence(result)


def page(result: Sweep) -> Iterator[Block]:
    yield verdict(result)
    yield chart(result)
    yield from _evidence(result)


def chart(result: Sweep) -> Chart:
    return Chart(
        f"Training and validation error by {result.parameter}",
        charts.curve(
            result.models, result.diagnosis.loss, result.parameter, _marks(result), result.estimates
        ),
        "Lower is better. The band is the validation error's interval, cut off at the top.",
    )


def verdict(result: Sweep) -> Verdict:
    chosen, loss = result[result.recommended], result.diagnosis.loss
    if result.parameter == ROWS:
        before = result.models[-2]
        step = (
            f"from {int(before.name):,} to {int(chosen.name):,} rows, validation {loss} went from "
            f"{number(before.validation)} to {number(chosen.validation)}"
        )
        if result.more_rows_help:
            return Verdict(f"More rows would probably help: {step}.", "good")
        return Verdict(f"No clear gain from more rows: {step}, which may be noise.")
    choice = f"{result.parameter} {chosen.name}"
    if all(fit.verdict == "no_skill" or (fit.of_baseline or 0) >= 1 for fit in result.models):
        return Verdict(f"No {result.parameter} beats the baseline; {choice} is as good.", "warning")
    choose = "Of these, choose" if result.beaten_by else "Choose"
    choice = f"{choose} {choice}: validation {loss} {number(chosen.validation)}"
    if result.recommended == result.best:
        return Verdict(f"{choice}, the lowest.", "good")
    return Verdict(
        f"{choice}. It is the simplest setting within a standard error of the lowest, "
        f"{number(result[result.best].validation)} at {result.parameter} {result.best}.",
        "good",
    )


def _marks(result: Sweep) -> dict[str, str]:
    if result.parameter == ROWS:
        return {}
    return {"lowest": result.best, "recommended": result.recommended}


def _evidence(result: Sweep) -> Iterator[Block]:
    marks, loss = _marks(result), result.diagnosis.loss
    estimates = {fit.name: e for fit, e in zip(result.models, result.estimates, strict=True)}
    fits = thinned(result.models, {result.best, result.recommended})
    rows: list[list[Cell]] = [
        [
            fit.name,
            fit.train,
            estimates[fit.name],
            Rounded(fit.gap, fit.validation),
            fit.label,
            ", ".join(mark for mark, name in marks.items() if name == fit.name),
        ]
        for fit in fits
    ]
    columns = [result.parameter, f"training {loss}", f"validation {loss}", "gap", "fit", ""]
    yield Table(columns, rows, fits.index(result[result.recommended]))
    if result.diagnosis.baseline is not None:
        yield Text(f"Predicting a constant gives {number(result.diagnosis.baseline)}.", "quiet")
    yield from (Text(note, "quiet") for note in result.notes)
    if result.beaten_by:
        yield Text(f"{quoted(result.beaten_by)} is ahead of that choice by the study's own metric.")
    if result.study and result.is_sealed and result.parameter != ROWS:
        name = result.beaten_by or f"{result.model} {result.parameter}={result.recommended}"
        yield Command(
            "When you have finished choosing, score it on the test rows, once:",
            study_command("test", result.study, model=[name]),
        )
