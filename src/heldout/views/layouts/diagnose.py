"""A fit diagnosis."""

from collections.abc import Collection, Iterator, Sequence

from heldout.analysis.diagnosis import Diagnosis, Fit
from heldout.core.wording import number, quoted
from heldout.views.blocks import Block, Cell, Chart, Rounded, Table, Text, Tone, Verdict
from heldout.views.charts import fit as charts

_MOST_ROWS = 20
_TONES: dict[str, Tone] = {"good": "good", "inconclusive": "plain"}


def title(result: Diagnosis) -> str:
    return "Fit diagnosis"


def summary(result: Diagnosis) -> Iterator[Block]:
    best = result[result.best]
    yield Verdict(_verdict(result, best), _TONES.get(best.verdict, "warning"))
    fits = thinned(result.models, {result.best, result.overfits_from})
    if len(result.models) == 1:
        yield from (Text(best.reason), Text(best.advice))
    else:
        yield table(result, fits, result.step or "model")
        yield from explanations([best, *fits], f"{result.step} " if result.step else "")
    yield from (Text(note, "quiet") for note in result.notes)


def page(result: Diagnosis) -> Iterator[Block]:
    yield from summary(result)
    if result.step:
        marks = {"keep": result.best}
        if result.overfits_from:
            marks["overfits from here"] = result.overfits_from
        curve = charts.curve(result.models, result.loss, result.step, marks)
        yield Chart("Training and validation error", curve)
    else:
        yield gap_chart(result)


def table(
    result: Diagnosis, fits: Sequence[Fit], heading: str = "model", marked: str | None = None
) -> Table:
    rows = [[fit.name, *error_cells(fit)] for fit in fits]
    at = [fit.name for fit in fits].index(marked or result.best)
    return Table([heading, f"training {result.loss}", "validation", "gap", "fit"], rows, at)


def error_cells(fit: Fit) -> list[Cell]:
    """The training error, the validation error, the gap and the verdict."""
    scale = max(fit.train, fit.validation)
    return [*(Rounded(error, scale) for error in (fit.train, fit.validation, fit.gap)), fit.label]


def gap_chart(result: Diagnosis) -> Chart:
    return Chart(
        "Training and validation error",
        charts.gaps(result, thinned(result.models, {result.best})),
        "Lower is better. The line is the gap: what does not carry over to new rows.",
    )


def complexity_charts(fit: Fit) -> Iterator[Chart]:
    """A blend has one for each of its members."""
    for curve in fit.curves:
        *owner, parameter = curve.parameter.split("__")
        whose = quoted(fit.name) + "".join(f", its {quoted(part)} part" for part in owner[-1:])
        marks = {"chosen" if curve.is_tuned else "in use": curve.own}
        yield Chart(
            f"{whose}: error by {quoted(parameter)}",
            charts.curve(curve.points, curve.loss, parameter, marks, close_up=True),
            "Lower is better. The model is simpler to the left, and more flexible to the right.",
        )


def explanations(fits: Sequence[Fit], prefix: str = "") -> Iterator[Text]:
    """The reason and the advice for the first model that got each verdict."""
    for label in dict.fromkeys(fit.label for fit in fits):
        fit = next(fit for fit in fits if fit.label == label)
        yield Text(f"{prefix}{quoted(fit.name)}, {label}: {fit.reason} {fit.advice}")


def thinned(fits: Sequence[Fit], keep: Collection[str | None]) -> list[Fit]:
    """A screenful of a long table: evenly spaced rows, the last one and those in `keep`."""
    every = -(-len(fits) // _MOST_ROWS)
    return [
        fit for at, fit in enumerate(fits) if at % every == 0 or fit is fits[-1] or fit.name in keep
    ]


def _verdict(result: Diagnosis, best: Fit) -> str:
    level = f"validation {result.loss} {number(best.validation)}"
    if best.of_baseline is not None:
        level += f" ({best.of_baseline:.0%} of the baseline's)"
    level += f", gap {number(best.gap, best.validation)}"
    if len(result.models) == 1:
        lean = f", but it leans {best.lean}" if best.lean else ""
        return f"{best.verdict.replace('_', ' ').capitalize()}{lean}: {level}."
    if not result.step:
        return f"Choose {quoted(best.name)}: {level}."
    keep = f"Keep {result.step} {best.name}: {level}."
    if result.overfits_from:
        return f"{keep} Overfitting is clear from {result.step} {result.overfits_from} on."
    if best is result.models[-1]:
        return f"{keep} It was still improving, so going on may help."
    return f"{keep} Going on brought no gain."
