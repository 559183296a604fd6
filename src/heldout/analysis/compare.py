"""`heldout.compare`: which of several models wins, and which tie."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from heldout.core.errors import InputError
from heldout.core.limits import MAX_CANDIDATES
from heldout.core.names import TaskName
from heldout.core.wording import count, listed, option, quoted
from heldout.data.coding import Labels
from heldout.files.columns import find_column, usable
from heldout.files.load import load
from heldout.files.options import ReadOptions
from heldout.metrics.classes import named_class
from heldout.metrics.columns import Columns, OutputColumns, is_names, keys_of
from heldout.metrics.comparison import Comparison
from heldout.metrics.interpret import interpret
from heldout.metrics.measure import lacking, usable_metric
from heldout.metrics.rank import rank
from heldout.metrics.registry import find_metric


def compare(
    truth: Any,
    prediction: Any = None,
    *,
    scores: Any = None,
    data: Any = None,
    metric: object = None,
    task: TaskName | None = None,
    positive: object = None,
    classes: Sequence[object] | None = None,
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
    prediction, scores
        A dict from each model's name to its output, as `heldout.score` takes it; or names of
        columns of `data`. "*" takes every other column. A pattern such as "forest_*" that matches
        a column for each class is one model.
    metric
        By default ROC AUC for two classes' scores, log loss for more classes' probabilities,
        accuracy for labels and RMSE for amounts.
    tried
        How many models were tried on these rows in all, where some are not given here.
    data, task, positive, classes, weight, group, level, reading
        As for `heldout.score`.

    Examples
    --------
    >>> compare([0, 0, 1, 1], {"old": [0, 1, 0, 1], "new": [0, 0, 1, 1]})["old"].verdict
    'tied'
    """
    if level is None:
        raise InputError(f"Verdicts need a confidence level, such as {option('level', 0.95)}.")
    named = [*_names(prediction), *_names(scores)]
    patterns = any("*" in name for name in named)
    labels = [name for name in (truth, group, *_names(prediction)) if isinstance(name, str)]
    if data is not None and patterns:
        table = load(data, reading, labels=labels)
        columns = Columns(table.frame, table.notes)
    else:
        columns = Columns.read(data, reading, labels, [*named, weight])
    actual = columns.filled(truth, "truth")
    taken = [name for name in (truth, weight, group) if isinstance(name, str)]
    outputs: dict[str, OutputColumns] = {}
    for given, are_scores in ((prediction, False), (scores, True)):
        of_classes = are_scores and any("*" in name for name in _names(given))
        class_names = sorted(Labels.of(actual).classes) if of_classes else []
        for name, said in _models(given, columns, taken, class_names):
            if name in outputs:
                raise InputError(f"The model {quoted(name)} is given twice. Give it once.")
            outputs[name] = columns.output(None, said) if are_scores else columns.output(said, None)
    if not outputs or max(len(outputs), tried or 0) < 2 or len(outputs) > MAX_CANDIDATES:
        raise InputError(
            f"A comparison takes 2 to {MAX_CANDIDATES:,} models, not {len(outputs):,}. Give "
            f"{option('scores')} or {option('prediction')} for each, or use `score` for one."
        )
    predicted, notes = interpret(
        actual,
        [*outputs.values()],
        task=task,
        positive=positive,
        classes=classes,
        weights=columns.weights(weight),
        groups=columns.groups(group),
    )
    notes += map(str, columns.notes)
    models = dict(zip(outputs, predicted, strict=True))
    chosen = find_metric(metric, predicted[0].task) if metric else usable_metric(predicted)
    for name, predictions in models.items():
        if reason := lacking(predictions, chosen):
            raise InputError(
                f"{quoted(chosen.name)} {reason}, which {quoted(name)} does not give. "
                f"Choose another {option('metric')}."
            )
    if tried is not None and 1 <= tried < len(models):
        notes.append(f"All {count(len(models), 'model')} here count as tried, not only {tried}.")
    return replace(rank(models, chosen.name, level=level, tried=tried), notes=tuple(notes))


def _names(given: Any) -> list[str]:
    """The column names and patterns among what was given."""
    if isinstance(given, Mapping):
        return [name for value in given.values() for name in _names(value)]
    return [given] if isinstance(given, str) else list(given) if is_names(given) else []


def _models(
    given: Any, columns: Columns, taken: Sequence[str], classes: Sequence[str]
) -> list[tuple[str, Any]]:
    if given is None:
        return []
    if (names := keys_of(given)) is not None:
        return [(str(name), given[name]) for name in names]
    if columns.frame is None or not (isinstance(given, str) or is_names(given)):
        raise InputError(
            "Give the models as a dict, such as `{'forest': ..., 'linear': ...}`, or as names of "
            "columns of `data=`."
        )
    names = columns.frame.columns
    roles = {find_column(names, name) for name in taken}
    others = [name for name in names if name not in roles]
    models: list[tuple[str, Any]] = []
    for pattern in _names(given):
        if "*" not in pattern or usable(pattern) in names:
            models.append((find_column(names, pattern).rstrip(), pattern))
            continue
        matches = [name for name in others if fnmatchcase(name, pattern.replace("[", "[[]"))]
        if not matches:
            raise InputError(f"No column matches {quoted(pattern)} among {listed(others)}.")
        one_a_class = {named_class(name, classes) for name in matches} >= set(classes)
        if len(classes) > 2 or (classes and one_a_class and len(matches) == 2 and pattern != "*"):
            models.append((pattern.replace("*", "").strip("_.- ") or pattern, matches))
        else:
            models += [(name, name) for name in matches]
    return models
