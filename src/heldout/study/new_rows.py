"""Reading later tables as the study read its own."""

from typing import Any

import polars as pl

from heldout.core.errors import InputError
from heldout.core.wording import Note, count, listed, quoted
from heldout.data.keys import key_columns
from heldout.data.weights import ratio_columns, with_ratio
from heldout.files.columns import folded
from heldout.files.labels import label_text
from heldout.files.load import load, open_table
from heldout.files.options import ReadOptions
from heldout.study.revision import Revision


def read_labelled(
    revision: Revision, data: Any, reading: ReadOptions
) -> tuple[pl.DataFrame, list[Note]]:
    """The new rows that have a target, under the study's own column names and types."""

    state, known = revision.state, revision.snapshot.dataset.frame
    target, split = state.target, state.split
    data = open_table(data, reading)
    present = set(map(folded, data.names))
    ratio = None if folded(target) in present else ratio_columns(target, state.columns)
    needed = {*(ratio or [target]), *state.features, *split.sources(state.columns)}
    roles = revision.experiment.dataset.roles
    needed |= {*filter(None, [roles.id, roles.weight, roles.baseline])}
    needed |= {*key_columns(roles.series, state.columns)}
    names = [name for name in known.columns if name in needed or folded(name) in present]
    like = revision.schema.of_columns(needed)
    table = load(data, columns=names, labels=[target, split.group], like=like)
    frame = table.frame.rename(dict(zip(table.frame.columns, names, strict=True)))
    frame = with_ratio(frame, target)
    frame = frame.filter(frame[target].is_not_null())
    lacking = table.frame.height - frame.height
    notes = [f"Set aside {count(lacking, 'row')} without a target."] if lacking else []
    if frame.is_empty():
        raise InputError(
            f"No new row has a value in {quoted(target)}. To only predict, use `predict`."
        )
    labels = set(label_text(frame[target])) if state.classes else set()
    strange = labels - set(state.classes)
    is_misspelt = set(map(folded, strange)) & set(map(folded, state.classes))
    if strange and (strange == labels or is_misspelt):
        raise InputError(
            f"The new rows' {quoted(target)} holds {listed(sorted(strange))}, but the study's "
            f"classes are {listed(state.classes)}. Spell them alike."
        )
    return frame, [*table.notes, *notes]
