"""Which columns hold which model's output."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

import polars as pl

from heldout.core.errors import InputError
from heldout.core.wording import listed, option, quoted
from heldout.data.coding import Labels
from heldout.files.columns import find_column, usable
from heldout.metrics.classes import named_class
from heldout.metrics.columns import Columns, OutputColumns, is_names, keys_of
from heldout.metrics.request import ANY, Request, names_in


def only_output(asked: Request, columns: Columns) -> OutputColumns:
    """Of one model, or of a long table, where all models share their columns."""
    prediction, scores, value = asked.prediction, asked.scores, asked.value
    if asked.compared:
        prediction, value = _one(prediction, "prediction"), _one(value, "value")
        if names := names_in(scores):
            scores = [name for pattern in names for name in _matches(pattern, asked, columns)]
    if asked.of_values:
        return OutputColumns(columns.column(value, "value"), [])
    return columns.output(prediction, scores)


def wide_outputs(
    asked: Request, columns: Columns, truth: pl.Series | None
) -> dict[str, list[OutputColumns]]:
    """Each model's own columns: one output, or one for each run."""
    outputs: dict[str, list[OutputColumns]] = {}
    for role in ("prediction", "scores", "value"):
        given = getattr(asked, role)
        of_classes = role == "scores" and any(ANY in name for name in names_in(given))
        classes = sorted(Labels.of(truth).classes) if of_classes and truth is not None else []
        for name, runs in _models(given, asked, columns, classes):
            if name in outputs:
                raise InputError(f"The model {quoted(name)} is given twice. Give it once.")
            outputs[name] = [_output(role, said, columns) for said in runs]
            if runs[1:]:  # in `p_0` the 0 is then a seed, not a class
                outputs[name] = [
                    replace(it, scores=[column.alias(name) for column in it.scores])
                    for it in outputs[name]
                ]
    if asked.runs_in_columns and all(len(runs) == 1 for runs in outputs.values()):
        raise InputError(
            f"{option('run', ANY)} takes the columns that a pattern matches as one model's runs, "
            "and no pattern matches several. Give one for each model, such as 'old_*'."
        )
    return outputs


def _output(role: str, said: Any, columns: Columns) -> OutputColumns:
    if role == "value":
        return OutputColumns(columns.column(said, role), [])
    return columns.output(None, said) if role == "scores" else columns.output(said, None)


def _one(given: Any, role: str) -> Any:
    if keys_of(given) is None and not is_names(given):
        return given
    if is_names(given) and len(given) == 1:
        return given[0]
    raise InputError(
        f"With {option('model')} or several files, all models share one column. "
        f"Give {option(role)} once."
    )


def _models(
    given: Any, asked: Request, columns: Columns, classes: Sequence[str]
) -> Iterator[tuple[str, list[Any]]]:
    if given is None:
        return
    if (names := keys_of(given)) is not None:
        yield from ((str(name), [given[name]]) for name in names)
        return
    if columns.frame is None or not (isinstance(given, str) or is_names(given)):
        raise InputError(
            "Give the models as a dict, such as `{'forest': ..., 'linear': ...}`, or as names of "
            "columns of `data=`."
        )
    for pattern in names_in(given):
        matches = _matches(pattern, asked, columns)
        family = pattern.replace(ANY, "").strip("_.- ") or pattern
        one_a_class = {named_class(name, classes) for name in matches} >= set(classes)
        is_pair = classes and one_a_class and len(matches) == 2 and pattern != ANY
        if not _is_pattern(pattern, columns):
            yield matches[0].rstrip(), [pattern]
        elif asked.runs_in_columns:
            yield family, matches
        elif len(classes) > 2 or is_pair:
            yield family, [matches]
        else:
            yield from ((name, [name]) for name in matches)


def _is_pattern(name: str, columns: Columns) -> bool:
    return ANY in name and columns.frame is not None and usable(name) not in columns.frame


def _matches(pattern: str, asked: Request, columns: Columns) -> list[str]:
    """A pattern passes over the columns that have another role."""
    if columns.frame is None:
        return [pattern]
    names = columns.frame.columns
    if not _is_pattern(pattern, columns):
        return [find_column(names, pattern)]
    roles = {find_column(names, name) for name in asked.role_names}
    others = [name for name in names if name not in roles]
    if matches := [name for name in others if fnmatchcase(name, pattern.replace("[", "[[]"))]:
        return matches
    raise InputError(f"No column matches {quoted(pattern)} among {listed(others)}.")
