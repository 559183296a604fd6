"""How a score is shown."""

from collections.abc import Iterator, Sequence

from heldout.core.estimate import Estimate, Undefined, is_clear_lead
from heldout.core.wording import count, joined, number, option, quoted
from heldout.metrics.decision import Decision
from heldout.metrics.evaluate import MOST_CURVES
from heldout.metrics.registry import METRICS
from heldout.metrics.requirements import RequirementCheck
from heldout.metrics.result import Score
from heldout.views.blocks import Block, Cell, Chart, Heading, Table, Text, Tone, Verdict
from heldout.views.charts import predictions
from heldout.views.layouts import subsets

_HEADLINES = ("roc_auc", "roc_auc_macro", "rmse", "balanced_accuracy")
_MOST_CLASSES_DRAWN = 12
_BIAS = {1: ": it scores too high", 0: ", which may be chance", -1: ": it scores too low"}
_PAYS: dict[str, tuple[str, Tone]] = {
    "better": ("Acting on the model pays", "good"),
    "tied": ("Acting on the model is not shown to pay", "warning"),
    "worse": ("Acting on the model does harm", "bad"),
}


def title(score: Score) -> str:
    return f"Score on {count(score.rows, score.unit)}"


def summary(score: Score) -> Iterator[Block]:
    yield from _opening(score)
    yield from metric_table(score)
    if 0 < len(score.confusion) <= subsets.SMALL_MATRIX:
        yield _confusion_table(score)
    yield from tables(score, on_page=False)
    yield from (Text(note, "quiet") for note in score.notes)


def page(score: Score) -> Iterator[Block]:
    yield from _opening(score)
    yield from (Text(note, "quiet") for note in score.notes)
    yield from charts(score)
    yield Heading("Metrics")
    yield from metric_table(score)
    yield from tables(score, on_page=True)


def verdicts(score: Score) -> Iterator[Block]:
    """Whether acting on the model pays, and which slices differ: for under another verdict."""
    if score.decision:
        verdict, detail = _decision(score.decision)
        yield Text(f"{verdict.text} {detail.text}", verdict.tone)
    yield from subsets.slice_verdict(score)


def tables(score: Score, *, on_page: bool) -> Iterator[Block]:
    """By class and by slice."""
    yield from subsets.class_tables(score, on_page=on_page)
    yield from subsets.slice_table(score, on_page=on_page)


def metric_table(score: Score) -> Iterator[Block]:
    """Every metric beside its baseline, then why any is undefined."""
    interval = f"value [{score.level * 100:g}% interval]" if score.level else "value"
    rows: list[list[Cell]] = []
    reasons: dict[str, list[str]] = {}
    shared = _shared_words(score)
    for name, measured in score.metrics.items():
        method = ""
        if isinstance(measured, Undefined):
            reasons.setdefault(measured.reason, []).append(quoted(name))
        elif score.level:
            method = ", ".join(it for it in measured.method.split(", ") if it not in shared)
            method += " (approximate)" * (measured.approximate and "approximate" not in shared)
        baseline = score.baselines.get(name)
        shown = baseline.value if isinstance(baseline, Estimate) else baseline
        rows.append([name, measured, shown, method])
    kept = [0, 1, *([2] if score.baselines else []), *([3] if score.level else [])]
    columns = ["metric", interval, "baseline", "method"]
    yield Table([columns[at] for at in kept], [[row[at] for at in kept] for row in rows])
    if shared:
        yield Text(f"All intervals: {', '.join(shared)}.", "quiet")
    for reason, names in reasons.items():
        yield Text(
            f"{joined(names)} {'is' if len(names) == 1 else 'are'} undefined: {reason}.", "quiet"
        )


def _shared_words(score: Score) -> list[str]:
    """What follows the method's name in every row, such as "over 40 groups"."""
    each = [
        [*it.method.split(", ")[1:], *["approximate"] * it.approximate]
        for it in score.metrics.values()
        if isinstance(it, Estimate) and it.low is not None
    ]
    return [word for word in each[0] if all(word in own for own in each)] if each else []


def charts(score: Score) -> Iterator[Block]:
    if score.confusion:
        shown = _most_confused(score)
        cut = f" {len(shown)} of {len(score.classes):,} classes: those in the commonest mistakes."
        cut *= len(shown) < len(score.classes)
        matrix = predictions.confusion_matrix(score.classes, score.confusion, shown)
        yield Chart("Confusion matrix", matrix, f"Hits are blue and errors orange.{cut}")
    if score.curves:
        on_roc, on_precision = _operating_point(score)
        dot = " The dot is the threshold." if on_roc else ""
        each = "Each class against the rest. " if score.positive is None else ""
        if each and len(score.classes) > MOST_CURVES:
            each = f"The {len(score.curves)} worst classes, each against the rest. "
        roc = predictions.roc(score.curves, on_roc)
        yield Chart("ROC curve", roc, f"{each}Nearer the top left is better.{dot}")
        precision = predictions.precision_recall(score.curves, on_precision)
        yield Chart(
            "Precision and recall", precision, f"{each}Nearer the top right is better.{dot}"
        )
    if score.calibration:
        whose = "The likeliest class's probability. " if score.positive is None else ""
        caption = f"{whose}True probabilities lie on the diagonal."
        yield Chart("Calibration", predictions.calibration(score.calibration), caption)
    if len(score.benefit_curve) > 2:
        at = score.decision.costs.threshold if score.decision else None
        caption = (
            "The model is worth acting on at thresholds where it lies above both other lines."
            + " The dashed line is where your costs put the threshold." * bool(at)
        )
        yield Chart("Net benefit", predictions.net_benefit(score.benefit_curve, at), caption)
    if len(score.residuals) > 2:  # fewer bands show no pattern
        caption = "The mean error and its middle 80%. A bend or a slope is a pattern missed."
        yield Chart("Residuals", predictions.residuals(score.residuals), caption)
    yield from subsets.slice_chart(score)


def _most_confused(score: Score) -> list[int]:
    """The codes of as many classes as a chart can hold."""
    mistaken = (
        name for mistake in score.confusions for name in (mistake.actual, mistake.predicted)
    )
    names = [*dict.fromkeys([*mistaken, *score.classes])][:_MOST_CLASSES_DRAWN]
    return sorted(map(score.classes.index, names))


def _headline(score: Score) -> str | None:
    names = [*_HEADLINES, *score.metrics]
    return next((name for name in names if isinstance(score.metrics.get(name), Estimate)), None)


def requirement_verdicts(checks: Sequence[RequirementCheck]) -> Iterator[Block]:
    if checks:
        failed = sum(not check.holds for check in checks)
        text = f"{'Failed' if failed else 'Passed'}: {count(failed or len(checks), 'requirement')}."
        yield Verdict(text, "bad" if failed else "good")
    are_several = len({check.model for check in checks}) > 1
    for check in checks:
        whose = f"For {quoted(check.model)}, " * are_several
        yield Text(whose + check.message, "good" if check.holds else "bad")


def _opening(score: Score) -> Iterator[Block]:
    yield from requirement_verdicts(score.requirements)
    if score.decision:  # a model can rank well and still not pay
        yield from (*_decision(score.decision), Text(_verdict(score).text))
    else:
        yield _verdict(score)
    yield from subsets.slice_verdict(score)
    yield from (Text(remark, "warning") for remark in score.remarks)
    yield from _narrowing(score)
    if (cut := score.threshold) and score.confusion:
        text = f"Scores of {cut.value:.6g} or more are called positive ({cut.rule})."
        if cut.tuned:
            again = option("threshold", cut.value)
            if score.decision:
                again += " with " + option("costs", "{:g}:{:g}".format(*score.decision.costs))
            text += (
                " It was tuned on these rows, so accuracy, precision and the like flatter it: "
                f"check {again} on other rows."
            )
        yield Text(text, "warning" if cut.tuned else "quiet")


def _narrowing(score: Score) -> Iterator[Text]:
    if not score.narrowing:
        return
    (best, most), *others = sorted(score.narrowing.items(), key=lambda it: -it[1])
    text = f"More {best} would narrow the interval{' most' * bool(others)}: "
    text += f"twice as many by about {most:.0%}"
    text += "".join(f", and twice the {name} by {share:.0%}" for name, share in others)
    if not score.narrowing.keys() & {"repeats", "runs", "trusted grades"}:
        text += ". With one value an item, it cannot be told whether repeats would help"
    yield Text(f"{text}.")


def _verdict(score: Score) -> Verdict:
    name, rows = _headline(score), count(score.rows, score.unit)
    if name is None:
        return Verdict(f"No metric is defined on {rows}.", "warning")
    measured, metric = score.metrics[name], METRICS.get(name)
    words = metric.title if metric else name
    if score.values and name == "mean":
        of_what = f" of {quoted(score.values.name)}" * bool(score.values.name)
        if isinstance(bias := score.metrics.get("judge_bias"), Estimate):
            return Verdict(
                f"The corrected mean{of_what} is {measured} on {rows}. The judge's bias is {bias}"
                f"{_BIAS[is_clear_lead(bias, True) - is_clear_lead(bias, False)]}."
            )
        words = f"the mean{of_what}"
    text = f"{words[0].upper()}{words[1:]} is {measured} on {rows}"
    base = score.baselines[name].value if name in score.baselines else None
    if (
        base is None
        or measured.low is None
        or measured.high is None
        or not (metric and metric.better)
    ):
        return Verdict(f"{text}.")
    against = f"the {number(base)} of always giving the same answer."
    if measured.low <= base <= measured.high:
        return Verdict(f"{text}: not clearly better than {against}", "warning")
    if (measured.low > base) == metric.higher_is_better:
        return Verdict(f"{text}: better than {against}", "good")
    return Verdict(f"{text}: worse than {against}", "bad")


def _decision(decision: Decision) -> tuple[Verdict, Text]:
    rules = {"no one": decision.no_one.value or 0, "everyone": decision.everyone.value or 0}
    cheaper, dearer = sorted(rules, key=rules.__getitem__)
    (opening, tone), (alarm, miss) = _PAYS[decision.verdict], decision.costs
    return Verdict(
        f"{opening}: its errors cost {decision.cost} a row, against {number(rules[cheaper])} for "
        f"flagging {cheaper}.",
        tone,
    ), Text(
        f"The difference is {decision.difference}, at {alarm:,g} a false positive and {miss:,g} a "
        f"false negative. Flagging {dearer} costs {number(rules[dearer])}."
    )


def _confusion_table(score: Score) -> Table:
    names = predictions.short_names(score.classes, 12)
    order = range(len(names))[:: -1 if score.positive is not None else 1]
    return Table(
        ["", *(f"actual {names[at]}" for at in order)],
        [[f"predicted {names[p]}", *(score.confusion[a][p] for a in order)] for p in order],
    )


def _operating_point(score: Score) -> Sequence[tuple[float, float] | None]:
    if score.positive is None or not score.confusion:
        return None, None
    (tn, fp), (fn, tp) = score.confusion
    recall = tp / (tp + fn)
    return (fp / (fp + tn), recall), (recall, tp / (tp + fp)) if tp + fp else None
