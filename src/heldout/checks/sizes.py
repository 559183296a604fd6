"""Counts: of the rows that will give the final score, of each class, and of what crosses parts."""

from typing import Literal

import numpy as np

from heldout.checks.evidence import ClassSize, Crossing, HeldOutSize
from heldout.core.arrays import Mask
from heldout.data.dataset import Dataset
from heldout.data.keys import group_values, time_values
from heldout.data.parts import PART_NAMES, TEST, TRAIN, VALIDATION, count_crossings
from heldout.data.times import as_times
from heldout.splits.ratios import default_ratios
from heldout.stats.codes import group_labels


def held_out_size(dataset: Dataset) -> HeldOutSize:
    (part, rows, share), group = _final_part(dataset), dataset.roles.group
    groups = None
    if group is not None:
        values = group_values(dataset.frame, group)
        groups = (
            round(share * values.n_unique()) if rows is None else values.filter(rows).n_unique()
        )
    return HeldOutSize(part, round(share * dataset.frame.height), group, groups)


def class_sizes(dataset: Dataset) -> list[ClassSize]:
    classes, values, labelled = dataset.target.classes, dataset.target.values, dataset.labelled
    if not classes:
        return []

    def sizes(rows: Mask) -> list[int]:
        return list(np.bincount(values[rows], minlength=len(classes)).tolist())

    (_, final, share), known = _final_part(dataset), sizes(labelled)
    expected = [round(rows * share * len(values) / sum(known)) for rows in known]
    if final is not None and labelled[final].all():
        expected = sizes(final)
    learnt = known if dataset.parts is None else sizes(labelled & (dataset.parts == TRAIN))
    return [
        ClassSize(label, rows, tested, bool(trained or not rows), not labelled.all())
        for label, rows, tested, trained in zip(classes, known, expected, learnt, strict=True)
    ]


def crossing(dataset: Dataset, role: Literal["group", "time"], name: str) -> Crossing | None:
    """None before a split."""
    if (parts := dataset.parts) is None:
        return None
    column = (group_values if role == "group" else time_values)(dataset.frame, name)
    if role == "group":
        crossed = count_crossings(parts, group_labels(column))
    else:
        times = as_times(column.drop_nulls())
        parts = parts[column.is_not_null().to_numpy()]
        crossed = 0
        for part in (VALIDATION, TEST):
            if len(before := times[parts < part]):
                crossed += int(np.count_nonzero(times[parts == part] < before.max()))
    return Crossing(role, name, crossed, int(np.isin(parts, (VALIDATION, TEST)).sum()))


def neighbours(dataset: Dataset) -> Crossing | None:
    """The held-out rows that lie beside a training row in the file. None before a split."""
    if (parts := dataset.parts) is None:
        return None
    trains, held = np.pad(parts == TRAIN, 1), np.isin(parts, (VALIDATION, TEST))
    return Crossing("order", "", int(np.sum(held & (trains[:-2] | trains[2:]))), int(held.sum()))


def _final_part(dataset: Dataset) -> tuple[str | None, Mask | None, float]:
    """The name, rows and share of the part that gives the final score. Only a share, if unsplit."""
    if dataset.parts is None:
        return None, None, default_ratios(0)[TEST]
    part = next((part for part in (TEST, VALIDATION) if part in dataset.parts), TRAIN)
    return PART_NAMES[part], dataset.parts == part, float(np.mean(dataset.parts == part))
