"""From a request to models on the same rows: the one way in for `score` and `compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import PurePath

import numpy as np
import polars as pl

from heldout.core.arrays import Floats, Mask
from heldout.core.errors import InputError
from heldout.core.limits import MAX_CANDIDATES
from heldout.core.wording import count, joined, listed, option, quoted
from heldout.files.columns import folded
from heldout.files.stack import Stack
from heldout.metrics.columns import Columns, OutputColumns
from heldout.metrics.interpret import interpret, with_design
from heldout.metrics.outputs import only_output, wide_outputs
from heldout.metrics.pairing import Items, Run, Unscored, check_one_file, row_names, rows_by_label
from heldout.metrics.predictions import Predictions
from heldout.metrics.request import Request
from heldout.metrics.slices import banding_notes
from heldout.metrics.values import Values, read_values


@dataclass(frozen=True)
class Entries:
    """Models on the same rows, and all that was learnt in reading them.

    Attributes
    ----------
    names
        Each row's name, where that is not just its number.
    noise
        For each row, the variance that more repeats would take away.
    """

    models: Mapping[str, Predictions]
    notes: Sequence[str] = ()
    remarks: Sequence[str] = ()
    by: pl.DataFrame | None = None
    against: str | None = None
    names: pl.Series | None = None
    unscored: Sequence[Unscored] = ()
    values: Values | None = None
    noise: Floats | None = None

    @property
    def lacking(self) -> int:
        """How many items lack any score."""
        return len({item for lack in self.unscored for item in lack.items})


def read_entries(asked: Request) -> Entries:
    stack = asked.read()
    if stack.values:  # logs, which name their own columns
        asked = replace(
            asked,
            value=list(stack.values) if asked.compared else stack.values[0],
            item=list(stack.items) if asked.item is None else asked.item,
            lower_is_better=asked.lower_is_better or stack.lower_is_better,
        )
    if not asked.compared and len(stack.logged_models) > 1:
        raise InputError(
            f"The logs are of {listed(stack.logged_models)}. Give one model's, or use `compare`."
        )
    columns, truth = Columns(stack.frame), None
    if asked.truth is not None:
        truth = (columns.column if asked.of_values else columns.filled)(asked.truth, "truth")
    labels = stack.models if asked.compared else None
    if asked.model is not None:
        labels = columns.filled(asked.model, "model")
    if labels is None and (asked.compared or asked.runs_in_columns):
        outputs = wide_outputs(asked, columns, truth)
    else:
        outputs = {"": [only_output(asked, columns)]}
    _check_count(asked, outputs, labels)
    is_long = labels is not None or not (asked.run is None or asked.runs_in_columns)
    if is_long and asked.item is None:
        raise InputError(
            f"Models and runs are paired by item, never by the order of rows. Name the column "
            f"that tells the items apart with {option('item')}."
        )
    if asked.of_values or asked.item is not None:
        found = _by_item(asked, stack, columns, truth, labels, outputs)
    else:
        asked = replace(asked, against=_reference(asked.against, [*outputs], {}))
        found = _by_row(asked, columns, truth, outputs)
    notes = [*stack.notes, *found.notes] if stack.values else [*found.notes, *stack.notes]
    remarks = [*(lack.message for lack in found.unscored), *stack.remarks]
    if asked.run is not None:
        notes += _runs_note(found.models)
        remarks += _single_runs(found.models)
    notes += [] if found.by is None else banding_notes(found.by)
    return replace(found, notes=notes, remarks=remarks)


def _check_count(asked: Request, outputs: Mapping[str, object], labels: pl.Series | None) -> None:
    if not asked.compared and len(outputs) > 1:
        raise InputError(f"{listed(outputs)} are several models. Give one, or use `compare`.")
    if labels is not None and asked.runs_in_columns:
        raise InputError(f"In a long table, {option('run')} names the column that holds the runs.")
    if not 0 < len(outputs) <= MAX_CANDIDATES:
        raise wrong_count(len(outputs))


def wrong_count(models: int) -> InputError:
    return InputError(
        f"A comparison takes 2 to {MAX_CANDIDATES:,} models, not {models:,}. Give a file for each; "
        f"or {option('scores')}, {option('prediction')} or {option('value')} for each; or a long "
        f"table with {option('model')}. For one model, use `score`."
    )


def _reference(given: str | None, models: Sequence[str], aliases: Mapping[str, str]) -> str | None:
    if given is None:
        return None
    if (name := str(given)) in models:
        return name
    for spelling in (name, PurePath(name).name, PurePath(name).stem):
        if aliases.get(spelling) in models:
            return aliases[spelling]
    if len(alike := [model for model in models if folded(model) == folded(name)]) == 1:
        return alike[0]
    raise InputError(
        f"There is no model {quoted(name)}. Give {option('against')} {listed(models, 'or', 20)}."
    )


def _by_row(
    asked: Request,
    columns: Columns,
    truth: pl.Series | None,
    outputs: Mapping[str, Sequence[OutputColumns]],
    names: pl.Series | None = None,
    unscored: Sequence[Unscored] = (),
) -> Entries:
    assert truth is not None
    each, notes = interpret(
        truth,
        [output for runs in outputs.values() for output in runs],
        task=asked.task,
        positive=asked.positive,
        classes=asked.classes,
        weights=None,
        groups=None,
    )
    models, rest = {}, iter(each)
    for name, runs in outputs.items():
        own = tuple(next(rest) for _ in runs)
        models[name] = replace(own[0], runs=own) if own[1:] else own[0]
    return _designed(asked, columns, Entries(models, notes, names=names, unscored=unscored))


def _designed(asked: Request, columns: Columns, found: Entries) -> Entries:
    """With the weights, groups and slices, and without the rows that weigh nothing."""
    weights = columns.weights(asked.weight)
    models, notes = with_design([*found.models.values()], weights, columns.groups(asked.group))
    found = replace(
        found,
        models=dict(zip(found.models, models, strict=True)),
        notes=[*found.notes, *notes],
        by=None if asked.by is None else columns.table(asked.by, "by"),
        against=asked.against,
    )
    if weights is None or weights.min() > 0:
        return found
    kept = weights > 0
    if found.names is not None:
        found = replace(found, names=found.names.filter(kept))
    elif asked.against is not None:
        found = replace(found, names=row_names(np.flatnonzero(kept)))
    by = None if found.by is None else found.by.filter(kept)
    return replace(found, by=by, noise=None if found.noise is None else found.noise[kept])


def _by_item(
    asked: Request,
    stack: Stack,
    columns: Columns,
    truth: pl.Series | None,
    labels: pl.Series | None,
    outputs: Mapping[str, Sequence[OutputColumns]],
) -> Entries:
    rows = np.arange(columns.rows or 0)
    if asked.item is None:
        items = Items.of_rows(len(rows))
    else:
        items = Items.of([columns.filled(key, "item") for key in columns.table(asked.item, "item")])
    if labels is None:
        models = {name: [Run(rows, output) for output in own] for name, own in outputs.items()}
    else:
        by_model = rows_by_label(labels, rows, "model")
        models = {name: [Run(own, outputs[""][0])] for name, own in by_model.items()}
    if asked.run is not None and not asked.runs_in_columns:
        runs = columns.filled(asked.run, "run")
        models = {
            name: [Run(part, own.output) for part in rows_by_label(runs, own.rows, "run").values()]
            for name, (own,) in models.items()
        }
    if stack.files is not None:
        for run in chain(*models.values()):
            check_one_file(items, run, stack.files)
    asked = replace(asked, against=_reference(asked.against, [*models], stack.aliases))
    if asked.of_values:
        valued = read_values(asked, items, models, truth)
        kept, unscored = valued.kept, valued.unscored
        found = Entries(valued.models, valued.notes, values=valued.values, noise=valued.noise)
    else:
        kept, unscored = _common(asked, items, models)
    by = None if asked.by is None else columns.table(asked.by, "by")
    by = None if by is None else pl.DataFrame([items.own(it, kept, needed=False) for it in by])
    weight, group = (
        None if given is None else items.own(columns.column(given, role), kept)
        for role, given in (("weight", asked.weight), ("group", asked.group))
    )
    asked = replace(asked, by=by, weight=weight, group=group)
    names = items.names.filter(kept)
    if asked.of_values:
        return _designed(asked, Columns(), replace(found, names=names, unscored=unscored))
    assert truth is not None
    lined_up = {name: [_lined_up(items, run, kept) for run in own] for name, own in models.items()}
    return _by_row(asked, Columns(), items.own(truth, kept), lined_up, names, unscored)


def _common(
    asked: Request, items: Items, models: Mapping[str, Sequence[Run]]
) -> tuple[Mask, list[Unscored]]:
    """The items that every run predicted. Predictions cannot be averaged, so each has one row."""
    kept, unscored = np.ones(len(items), bool), list[Unscored]()
    for name, runs in models.items():
        if item := next(filter(None, (items.repeated(run.rows) for run in runs)), None):
            raise InputError(
                f"Item {quoted(item)} has several predictions from one model. If they come from "
                f"seeds or reruns, name that column with {option('run')}. Rows that only belong "
                f"together go in {option('group')}."
            )
        present = np.logical_and.reduce([items.among(run.rows) for run in runs])
        unscored += items.unscored(name if asked.compared else None, {"absent": ~present})
        kept &= present
    items.check_some(kept, unscored)
    return kept, unscored


def _lined_up(items: Items, run: Run, kept: Mask) -> OutputColumns:
    rows = np.zeros(len(items), np.intp)
    rows[items.codes[run.rows]] = run.rows
    said, scores = run.output.prediction, [it.gather(rows[kept]) for it in run.output.scores]
    return replace(run.output, prediction=said if said is None else said[rows[kept]], scores=scores)


def _runs_note(models: Mapping[str, Predictions]) -> list[str]:
    numbers = sorted({len(model.runs) or 1 for model in models.values()})
    runs = joined([*map(str, numbers[:-1]), count(numbers[-1], "run")], "or")
    note = f"Each figure is the mean over {runs}, and intervals allow for how runs differ."
    return [note] * (numbers[-1] > 1)


def _single_runs(models: Mapping[str, Predictions]) -> list[str]:
    single = [name for name, model in models.items() if not model.runs]
    if len(single) == len(models):
        return [
            "With one run, the spread of runs is unknown: this is about that run, not a method."
        ]
    return [
        f"There is one run of {listed(single)}. In differences it is taken to vary a little more "
        "than the other model's runs do."
    ] * bool(single)
