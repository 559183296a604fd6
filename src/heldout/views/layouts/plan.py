"""How a plan reads."""

from collections.abc import Iterator

from heldout.core.wording import count, option
from heldout.splits.plan import ENOUGH_VALIDATION, HeldOutPart, Need, Plan
from heldout.views.blocks import Block, Cell, Table, Text, Tone, Verdict

_GRADES: dict[str, tuple[str, Tone]] = {
    "useless": ("is useless", "bad"),
    "rough": ("gives only a rough score", "warning"),
    "enough": ("is enough for most purposes", "good"),
    "plenty": ("is plenty", "good"),
}


def title(result: Plan) -> str:
    return f"Plan for {count(result.rows, 'row')}" if result.rows else "Rows needed"


def summary(result: Plan) -> Iterator[Block]:
    needs = [_need(need, result) for need in result.needs]
    if result.rows is None:
        yield Verdict(needs.pop(_largest(result)))
    else:
        yield _verdict(result)
        yield _table(result, result.rows)
        yield from map(Text, _advice(result, result.rows))
    yield from map(Text, needs)
    yield Text(_assumptions(result), "quiet")


page = summary


def _largest(result: Plan) -> int:
    return max(range(len(result.needs)), key=lambda at: result.needs[at].rows)


def _judged(result: Plan) -> tuple[str, HeldOutPart]:
    return list(result.parts.items())[-1]


def _verdict(result: Plan) -> Verdict:
    name, part = _judged(result)
    grade, tone = _GRADES[part.grade]
    if short := [need for need in result.needs if need.rows > part.rows]:
        grade = f"falls short of the {max(need.rows for need in short):,} that your goal takes"
        tone = "bad"
    elif result.needs and part.grade != "useless":
        grade, tone = "meets your goal", "good"
    scored = "Cross-validation on all" if name == "train" else f"A {name} part of"
    text = (
        f"{scored} {count(part.rows, 'row')} {grade}: it measures an error rate to within "
        f"{_points(part.margin)}"
    )
    if part.positives is not None and part.recall_margin is not None:
        positives = count(round(part.positives), "positive")
        text += f", and recall, on about {positives}, to within {_points(part.recall_margin)}"
    return Verdict(f"{text}.", tone)


def _table(result: Plan, total: int) -> Table:
    columns = ["part", "rows", "share", "standard error", "margin", "verdict"]
    rows: list[list[Cell]] = []
    for name, size in result.sizes.items():
        cells: list[Cell] = [None] * 5
        if part := result.parts.get(name):
            cells = [part.standard_error, part.margin, part.grade]
            cells += [round(part.positives or 0), part.recall_margin]
        if size:
            rows.append([name, size, _percent(size / total), *cells])
    if result.prevalence:
        columns += ["positives", "recall margin"]
    return Table(columns, [row[: len(columns)] for row in rows])


def _advice(result: Plan, total: int) -> Iterator[str]:
    refit, validation = result.refit or 0, result.sizes["validation"]
    if "train" in result.parts:
        yield (
            "With no test part, a study repeats the choice of model inside each fold, and reports "
            "that nested score. Folds share training rows, which can widen the margin by 40%."
        )
    elif result.cross_validate:
        yield (
            f"Cross-validate over the {count(refit, 'row')} outside the test: "
            + (f"a validation part of {validation:,} is" if validation else "there is no part")
            + (" too noisy" if validation else "")
            + " to choose a model by."
        )
    else:
        yield f"One validation part will do: it has {ENOUGH_VALIDATION:,} rows or more."
    if folds := result.folds:
        yield f"With {folds.count} folds, {_rounds(folds.rows, folds.count)}."
        if folds.rows < total:
            yield f"With no test part, over all {total:,} rows, {_rounds(total, folds.count)}."
    if result.small_test:
        yield (
            f"A test this small says little. With {option('ratios', '100/0')} there is none, and "
            f"nested cross-validation scores the choice of model on all {total:,} rows."
        )
    yield f"The final model is refitted on {count(refit, 'row')}, and on no test row."


def _rounds(rows: int, folds: int) -> str:
    size = rows // folds
    about = "about " if rows % folds else ""
    return f"each round trains on {about}{rows - size:,} rows and validates on {about}{size:,}"


def _need(need: Need, result: Plan) -> str:
    goal = {
        "margin": f"Measuring an error rate to within {_points(need.size)}",
        "recall": (
            f"Measuring recall to within {_points(need.size)} at a prevalence of "
            f"{_percent(result.prevalence or 0)}"
        ),
        "difference": (
            f"Telling apart, four times in five, two models that are {_percent(need.size)} apart "
            f"and disagree on {_percent(need.assumed)} of rows"
        ),
    }[need.goal]
    return (
        f"{goal} takes {count(need.rows, 'held-out row')}: a table of {need.table_rows:,} if "
        f"{_percent(need.share)} is held out."
    )


def _assumptions(result: Plan) -> str:
    rate = f"an error rate of {result.error:g}"
    if result.error == 0.5:
        rate += f" (the worst case; see `{option('error')}`)"
    text = (
        f"Margins are at {_percent(result.level)} confidence, for {rate} and independent rows. "
        "Where rows come in groups, count the groups."
    )
    rows = [part.rows for part in result.parts.values()] + [need.rows for need in result.needs]
    if min(rows) * min(result.error, 1 - result.error) < 5:
        text += " With fewer than five errors expected, a real interval is wider."
    return text


def _points(margin: float) -> str:
    points = float(f"{100 * min(margin, 1):.3g}")
    return f"±{points:g} point{'s' * (points != 1)}"


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%"
