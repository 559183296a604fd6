"""Columns that look like row ids: whether they are titles, and whether they track the target."""

from dataclasses import replace

import polars as pl

from heldout.checks.evidence import RowIds
from heldout.checks.policy import STANDARD_ERRORS
from heldout.checks.prices import Price, Share
from heldout.checks.quick_model import fit, gain, two_scores
from heldout.checks.subsample import subsample
from heldout.data.dataset import Dataset
from heldout.data.words import is_spaced_prose
from heldout.stats.codes import dense
from heldout.stats.paired import Lead

_TRACKS, _TELLS = 0.02, 0.04  # skills


def without_titles(dataset: Dataset, seed: int) -> Dataset:
    """A name and a title look alike. A title's words tell what the other columns do not."""
    found = (name for name in dataset.ids if name != dataset.roles.id)
    texts = [name for name in found if is_spaced_prose(dataset.frame[name])]
    if not texts:
        return dataset
    features = dataset.features
    units = dataset.copies if dataset.groups is None else dense(dataset.groups)
    if (sample := subsample(dataset, [*features, *texts], seed, units)) is None:
        return dataset
    without = fit(sample, features, sample.folds)
    leads = {n: gain(fit(sample, [*features, n], sample.folds), without) for n in texts}
    titles = [n for n in texts if leads[n].value > max(STANDARD_ERRORS * leads[n].error, _TELLS)]
    return replace(dataset, ids=tuple(name for name in dataset.ids if name not in titles))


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
