"""Held-out rows that are training rows with some cells edited, in a split made elsewhere."""

from dataclasses import replace

import numpy as np

from heldout.data.alignment import aligned
from heldout.data.dataset import Dataset
from heldout.data.linkage import link
from heldout.data.parts import TRAIN, UNUSED
from heldout.stats.codes import components, linked

_MOST_ROWS = 200_000
_FEWEST_LINKS, _FEWEST_SHARE = 10, 0.05  # of the held-out rows: fewer may be look-alikes


def with_edited_copies(dataset: Dataset) -> Dataset:
    """The dataset with such rows among its near copies."""
    parts, matches, rows = dataset.parts, dataset.matches, dataset.frame.height
    if parts is None or rows > _MOST_ROWS or not dataset.features:
        return dataset
    labels = np.arange(rows) if matches.near is None else matches.near
    train = np.flatnonzero((parts == TRAIN) & dataset.labelled)
    is_held = (parts != TRAIN) & (parts != UNUSED) & dataset.labelled
    held = np.flatnonzero(is_held & ~np.isin(labels, labels[train]))
    if len(held) < _FEWEST_LINKS:
        return dataset
    cells = dataset.frame[[*dataset.features, dataset.target.name]]
    links = link(*aligned(cells[held], cells[train]), dataset.target.name)
    if links.sure.sum() < max(_FEWEST_LINKS, _FEWEST_SHARE * len(held)):
        return dataset
    pairs = np.stack([held, train[links.nearest]])[:, links.sure]
    near = components(labels[pairs], int(labels.max()) + 1)[labels]
    matches = matches._replace(near=near, differences=(*matches.differences, "cells"))
    return replace(dataset, matches=matches, copies=linked(near, dataset.copies))
