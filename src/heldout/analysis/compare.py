"""`heldout.compare`: which of several models wins, and which tie."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from heldout.core.errors import InputError
from heldout.core.names import TaskName, UnscoredRule, as_list
from heldout.core.wording import count, option, quoted
from heldout.files.options import ReadOptions
from heldout.metrics.comparison import Comparison
from heldout.metrics.definition import Metric
from heldout.metrics.entries import Entries, read_entries, wrong_count
from heldout.metrics.evaluate import evaluate
from heldout.metrics.gates import advantage, check_difference, is_difference, parse_difference
from heldout.metrics.measure import lacking, usable_metric
from heldout.metrics.predictions import Predictions
from heldout.metrics.rank import rank
from heldout.metrics.registry import find_metric
from heldout.metrics.remarks import unusual_grades
from heldout.metrics.request import Request
from heldout.metrics.requirements import RequirementCheck
from heldout.metrics.slices import CROSS, slice_rows
from heldout.metrics.thresholds import at_threshold
from heldout.metrics.versus import Gap, Versus, flips

_MOST_GAPS = 20_000  # models times slices


def compare(
    truth: Any = None,
    prediction: Any = None,
    *,
    scores: Any = None,
    data: Any = None,
    value: Any = None,
    model: Any = None,
    item: Any = None,
    run: Any = None,
    against: str | None = None,
    require: str | Iterable[str] = (),
    by: Any = None,
    metric: object = None,
    task: TaskName | None = None,
    positive: object = None,
    classes: Sequence[object] | None = None,
    threshold: float | str | None = None,
    scale: str | Sequence[float] | None = None,
    lower_is_better: bool = False,
    unscored: UnscoredRule | None = None,
    weight: Any = None,
    group: Any = None,
    tried: int | None = None,
    level: float = 0.95,
    reading: ReadOptions | None = None,
) -> Comparison:
    """Rank models that predicted the same rows, and say which of them are really worse.

    Parameters
    ----------
    truth
        The true classes or amounts, or the name of a column of `data`.
    prediction, scores, value
        A dict from each model's name to its output, as `heldout.score` takes it; or names of
        columns of `data`. "*" takes every other column. A pattern such as "forest_*" that matches
        a column for each class is one model. With `model` or several files, the models' columns.
    data
        A table or a path; or one for each model, as a list of paths or a dict by name.
    model
        What names each row's model, in a long table.
    item
        What pairs the rows of different models and runs. Logs name their own items.
    against
        The model to set the others against, such as the one in use.
    require
        Conditions on each other model. "difference>=-0.01" is on its advantage over `against`.
    by
        Also give the differences in each slice of this column, allowing for their number.
    metric
        By default ROC AUC for two classes' scores, log loss for more classes' probabilities,
        accuracy for labels or at a threshold, RMSE for amounts, and the mean for per-item scores.
    tried
        How many models were tried on these rows in all, where some are not given here.
    run, task, positive, classes, threshold, scale, lower_is_better, unscored, weight, group, level
        As for `heldout.score`, and so is `reading`.

    Examples
    --------
    >>> compare([0, 0, 1, 1], {"old": [0, 1, 0, 1], "new": [0, 0, 1, 1]})["old"].verdict
    'tied'
    """
    if level is None:
        raise InputError(f"Verdicts need a confidence level, such as {option('level', 0.95)}.")
    entries = read_entries(
        Request(
            compared=True,
            data=data,
            reading=reading,
            truth=truth,
            prediction=prediction,
            scores=scores,
            value=value,
            model=model,
            item=item,
            run=run,
            against=against,
            weight=weight,
            group=group,
            by=by,
            task=task,
            positive=positive,
            classes=classes,
            threshold=threshold,
            scale=scale,
            lower_is_better=lower_is_better,
            unscored=unscored,
        )
    )
    if max(len(entries.models), tried if tried and against is None else 0) < 2:
        raise wrong_count(len(entries.models))
    if threshold is not None and not entries.values:
        entries, metric = _at_threshold(entries, threshold), metric or "accuracy"
    models, notes = entries.models, [*entries.notes]
    chosen = _metric(models, metric)
    if tried is not None and 1 <= tried < len(models):
        notes.append(f"All {count(len(models), 'model')} here count as tried, not only {tried}.")
    ranked = rank(models, chosen.name, level=level, tried=tried)
    if run is None and any(it.verdict == "worse" for it in ranked.models):
        notes.append(
            "This is about these very outputs. If training or running again would change them, "
            f"compare several runs with {option('run')}."
        )
    missing = 0 if unscored else entries.lacking
    checks = _checks(entries, as_list(require), chosen, level)
    doubts = (f"{quoted(name)}: {it}" for name in models for it in unusual_grades(models[name]))
    of_what = entries.values and entries.values.name
    return replace(
        ranked,
        title=f"{ranked.title} {of_what}" if of_what else ranked.title,
        against=entries.against,
        by=None if entries.by is None else CROSS.join(entries.by.columns),
        requirements=tuple(replace(check, unscored=missing) for check in checks),
        versus=tuple(_versus(entries, ranked, chosen)),
        values=entries.values,
        unscored=tuple(entries.unscored),
        remarks=(*entries.remarks, *doubts),
        notes=tuple(notes),
    )


def _metric(models: Mapping[str, Predictions], wanted: object) -> Metric:
    first = next(iter(models.values()))
    chosen = find_metric(wanted, first.task) if wanted else usable_metric(models.values())
    for name, predictions in models.items():
        if reason := lacking(predictions, chosen):
            raise InputError(
                f"{quoted(chosen.name)} {reason}, which {quoted(name)} does not give. "
                f"Choose another {option('metric')}."
            )
    return chosen


def _at_threshold(entries: Entries, rule: float | str) -> Entries:
    """Models that give only classes stay as they are."""
    scored = {name: it for name, it in entries.models.items() if it.scores is not None}
    called = {name: at_threshold(it, rule, None) for name, it in (scored or entries.models).items()}
    entries = replace(entries, models={**entries.models, **{k: v[0] for k, v in called.items()}})
    _, cut = next(iter(called.values()))
    if cut and not cut.tuned:
        note = f"Scores of {cut.value:.6g} or more are called positive."
        return replace(entries, notes=[*entries.notes, note])
    remark = (
        "Each model's threshold was tuned on these rows, which flatters its score, and the "
        f"intervals do not allow for that. For a gate, give {option('threshold')} a number."
    )
    return replace(entries, remarks=[*entries.remarks, remark])


def _checks(
    entries: Entries, require: Sequence[str], metric: Metric, level: float
) -> Iterator[RequirementCheck]:
    """Every requirement on every model but the reference."""
    gated = {name: it for name, it in entries.models.items() if name != entries.against}
    for name, model in gated.items():
        for text in require:
            if entries.against is not None and is_difference(text):
                check: RequirementCheck = check_difference(
                    parse_difference(text, metric),
                    model,
                    entries.models[entries.against],
                    metric,
                    level=level,
                    comparisons=len(gated),
                    by=entries.by,
                )
            else:
                scored = evaluate(model, metrics=[], level=level, require=[text], by=entries.by)
                (check,) = scored.requirements
            yield replace(check, model=name)


def _versus(entries: Entries, ranked: Comparison, metric: Metric) -> Iterator[Versus]:
    """Against the reference; without one, slices are still shown, against the leader."""
    if entries.against is None and entries.by is None:
        return
    models, level = entries.models, ranked.level
    reference = models[ranked.best if entries.against is None else entries.against]
    # The data picked a leader, so any pair could have been the one compared.
    pairs = math.comb(len(models), 2) if entries.against is None else len(models) - 1
    slices = [] if entries.by is None else slice_rows(entries.by)
    if len(slices) * len(models) > _MOST_GAPS:
        raise InputError(
            f"{count(len(models), 'model')} in {count(len(slices), 'slice')} are more than the "
            f"limit of {_MOST_GAPS:,} differences. Give fewer of either."
        )
    parts = [(name, rows, reference.take(rows)) for name, rows in slices]
    for name in (it.name for it in ranked.models if models[it.name] is not reference):
        model, tests = models[name], pairs * len(parts)
        yield Versus(
            name,
            model.rows,
            *advantage(model, reference, metric, level, pairs),
            tuple(
                Gap(label, len(rows), *advantage(model.take(rows), part, metric, level, tests))
                for label, rows, part in parts
            ),
            None if entries.against is None else flips(model, reference, entries.names),
        )
