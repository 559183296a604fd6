"""Applying a study's final model to new rows, and what the user should know of it."""

from collections.abc import Iterator, Sequence

import polars as pl

from heldout.core.wording import Note, count, listed, quoted
from heldout.files.load import load
from heldout.files.source import Source
from heldout.models.model import Model
from heldout.study.records import Look

_CATEGORY_LEVELS = 50


def predict_rows(
    model: Model, source: Source, keep: Sequence[str], trained: pl.DataFrame
) -> tuple[pl.DataFrame, list[Note]]:
    read = model.read(source)
    table = model.table(read.frame)
    if keep:
        kept = load(source, columns=keep, labels=keep).frame
        table = kept.drop(table.columns, strict=False).hstack(table)
    return table, [*read.notes, *_strange_levels(read.frame, trained)]


def model_in_use(tested: Look | None) -> str:
    """Which model predicts, and how far its test can be trusted."""
    if tested is None:
        return "Predicting with the leader on validation, which has not been tested."
    taint = f", at look {tested.number}: no longer a clean test" if tested.number > 1 else ""
    return f"Predicting with {quoted(tested.model)}, as tested on {tested.time}{taint}."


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
