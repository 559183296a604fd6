"""Applying a study's final model to new rows, and what the user should know of it."""

from collections.abc import Iterator, Sequence

import polars as pl

from heldout.analysis.ranges import Ranges, check_share
from heldout.checks.finding import Finding
from heldout.checks.new_rows import Comparer
from heldout.core.errors import InputError
from heldout.core.wording import Note, count, listed, option, quoted
from heldout.data.task import Task
from heldout.experiment.leaderboard import Leaderboard
from heldout.files.columns import find_column
from heldout.files.load import load_verbatim
from heldout.files.source import Source
from heldout.metrics.predictions import Predictions
from heldout.models.workers import quietly
from heldout.study.candidates import chosen_name
from heldout.study.in_use import recipe_tested
from heldout.study.records import Look
from heldout.study.store import Store

_CATEGORY_LEVELS = 50


def predict_rows(
    comparer: Comparer, source: Source, keep: Sequence[str], ranges: Ranges | None
) -> tuple[pl.DataFrame, list[Note], list[Finding]]:
    model, trained = comparer.model, comparer.trained.frame
    read = model.read(source)
    table, notes = model.table(read.frame), [*read.notes, *_strange_levels(read.frame, trained)]
    if ranges:
        low, high = ranges.around(table["prediction"].to_numpy())
        table = table.with_columns(low=low, high=high)
        notes.append(
            f"`low` to `high` should hold {ranges.share * 100:g}% of the true values, judging by "
            "the errors on validation. That needs the new rows to be like the old."
        )
    if keep:
        table, renamed = beside(_kept(source, keep), table)
        notes += renamed
    with quietly(1):
        return table, notes, [] if model.is_rule else comparer.findings(read.frame)


def held_out(store: Store, look: Look | None, board: Leaderboard) -> Predictions:
    """What the model in use, or its recipe, predicted for rows that it did not learn from."""
    if standing := _standing(store, look, board):
        return standing
    assert look is not None
    return store.look_predictions(recipe_tested(store, look))[0]


def validation_errors(store: Store, look: Look | None, board: Leaderboard) -> Predictions:
    """What the ranges of the model in use are made from."""
    kept = look and store.look_validation(recipe_tested(store, look))
    if found := kept or _standing(store, look, board):
        return found
    raise InputError(
        "The tested model no longer stands as it was, and an older heldout did not keep its "
        f"validation errors. Leave out {option('interval')}, or test again."
    )


def _standing(store: Store, look: Look | None, board: Leaderboard) -> Predictions | None:
    if look is None:
        return board.predictions(chosen_name(board, None))
    tested = recipe_tested(store, look)
    stands = tested.model in board.fits and board.key(tested.model) == tested.key
    return board.predictions(tested.model) if stands else None


def beside(given: pl.DataFrame, output: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """A table's columns and then a model's, with a note for each name that had to give way."""
    notes = []
    for name in (name for name in given.columns if name in output):
        spare = name
        while spare in given or spare in output:
            spare = f"input_{spare}"
        given = given.rename({name: spare})
        notes.append(f"The table's own {quoted(name)} is kept as {quoted(spare)}.")
    return given.hstack(output), notes


def check_interval(share: float | None, task: Task) -> None:
    if share is not None and task.classes:
        raise InputError(
            f"{option('interval')} gives a range for an amount, and the task is {task.name}. "
            "For classes, the probabilities say how sure the model is."
        )
    if share is not None:
        check_share(share)


def _kept(source: Source, keep: Sequence[str]) -> pl.DataFrame:
    names = dict.fromkeys(find_column(source.names, name, "keep") for name in keep)
    kept = load_verbatim(source).select(list(names)).collect()
    return kept if source.typed else pl.DataFrame([_as_written(cells) for cells in kept])


def _as_written(cells: pl.Series) -> pl.Series:
    """A text file's cells, as numbers only where those are printed just as they were written."""
    for kind in (pl.Int64, pl.Float64):
        if (numbers := cells.cast(kind, strict=False)).cast(pl.String).equals(cells):
            return numbers
    return cells


def _strange_levels(new: pl.DataFrame, trained: pl.DataFrame) -> Iterator[str]:
    for column in new:
        if column.dtype == pl.String and trained.schema.get(column.name) == pl.String:
            known = trained[column.name].unique()
            strange = column.filter(~column.is_in(known.implode())).drop_nulls()
            if len(strange) and len(known) <= _CATEGORY_LEVELS:
                values = listed(strange.unique(maintain_order=True), most=4)
                yield (
                    f"In {count(len(strange), 'row')}, {quoted(column.name)} holds what no "
                    f"training row did: {values}."
                )
