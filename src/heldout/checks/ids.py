"""Whether the order of a column of row ids tracks the target."""

from dataclasses import replace

import polars as pl

from heldout.checks.evidence import RowIds
from heldout.checks.policy import STANDARD_ERRORS
from heldout.checks.prices import Price, Share
from heldout.checks.quick_model import fit, gain, two_scores
from heldout.checks.subsample import subsample
from heldout.data.dataset import Dataset
from heldout.stats.paired import Lead

_TRACKS = 0.02  # skill


def measure(dataset: Dataset, seed: int) -> tuple[RowIds, Price | None]:
    ids, features = dataset.ids, dataset.features
    dataset = replace(
        dataset, frame=dataset.frame.with_columns(map(_in_order, dataset.frame[list(ids)]))
    )
    if (alone := subsample(dataset, ids, seed, dataset.copies)) is None:
        return RowIds(ids, ()), None
    skills = {}
    for name in ids:
        lead = Lead.of_rows((alone.spread - alone.alone[name]) / alone.spread.mean(), alone.units)
        if lead.value > max(STANDARD_ERRORS * lead.error, _TRACKS):
            skills[name] = lead.value
    sample = subsample(dataset, [*features, *skills], seed, dataset.copies) if skills else None
    if sample is None:
        return RowIds(ids, ()), None
    using, without = (
        fit(sample, names, sample.folds) for names in ([*features, *skills], features)
    )
    flattery, tracking = gain(using, without), RowIds(ids, tuple(skills))
    if flattery.value <= flattery.error:
        return tracking, Share("target", max(skills.values()))
    return tracking, two_scores(using, without, "column")


def _in_order(series: pl.Series) -> pl.Series:
    """A text id has an order too: that of its prefix, then of its number."""
    if series.dtype != pl.String:
        return series
    keys = pl.DataFrame({"stem": series.str.replace(r"\d+$", ""), "size": series.str.len_bytes()})
    return keys.select(pl.struct(pl.all(), whole=series).rank("min").alias(series.name)).to_series()
