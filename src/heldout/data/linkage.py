"""Record linkage: which rows are old ones, by the evidence of all their columns.

Fellegi and Sunter weigh each equal cell by how seldom chance would make it so. Chance is measured
here, not assumed: it is how an old row agrees with the most similar other old row. So columns that
go together, and rows of one patient or one day, are not mistaken for evidence.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from heldout.core.arrays import Array, Floats, Integers, Mask
from heldout.data.blocking import nearest
from heldout.data.copies import find_copies

_SAMPLE = 5_000  # rows from which chance and the edits are learnt
_MOST_COLUMNS = 64
_FEWEST_ROWS = 10
_STEPS = 20
_PRIOR_KEPT, _PRIOR_ROWS = 0.9, 2  # until pairs show otherwise, a cell is seldom edited
_MOST_KEPT = 0.995
_FALSE_LINKS = 0.02  # the expected share of links that are look-alikes
_TAIL = 3  # of weight, in which chance is taken to fall by e beyond the most that was seen
_RECODED_PAIRS = 3
_CHANGED_TARGETS = 0.5  # of those that would differ between strangers
_EXCESS, _SURPRISE = 0.25, 3  # beyond chance: as a share of it, plus standard errors
_CLOSE = 0.05  # the share of look-alikes that count as close
_RARELY, _MOSTLY = 0.1, 0.5  # the share of old rows that have a look-alike


class Links(NamedTuple):
    """Each new row's `nearest` old row, and the `weight` of evidence that they are one.

    A pair is `sure` if it agrees beyond what look-alikes do. It is `doubtful` if it agrees as an
    old row would, but the table is too coarse to rule out chance.
    """

    nearest: Integers
    weight: Floats
    sure: Mask
    doubtful: Mask


def link(new: pl.DataFrame, old: pl.DataFrame, target: str) -> Links:
    """Link two tables of `aligned` cells."""
    links, targets = _linked(new, old), old[target].to_numpy()
    paired = links.sure | links.doubtful
    changed = np.sum(new[target].to_numpy()[paired] != targets[links.nearest[paired]])
    if changed <= _CHANGED_TARGETS * mismatch_by_chance(targets) * paired.sum():
        return links
    # Next year's days share this year's calendar, but not its targets.
    return links._replace(sure=np.zeros_like(paired), doubtful=np.zeros_like(paired))


def mismatch_by_chance(values: Array) -> float:
    """How often two of these values, drawn at random, differ."""
    return float(1 - np.sum((np.unique(values, return_counts=True)[1] / len(values)) ** 2))


def _linked(new: pl.DataFrame, old: pl.DataFrame) -> Links:
    ours, theirs = _codes(new, old)
    copies = find_copies(old)
    distinct = np.arange(old.height) if copies is None else np.unique(copies)
    copied = 0.0 if copies is None else float(np.mean(np.bincount(copies)[copies] > 1))
    theirs = theirs[distinct]
    if len(theirs) < _FEWEST_ROWS or not theirs.size or not ours.size:
        nobody = np.zeros(new.height, bool)
        return Links(nobody.astype(np.intp), nobody.astype(float), nobody, nobody)
    # A sample shows which columns changed, and then, without those, how their values were recoded.
    sample, kept = _drawn(len(ours)), np.full(ours.shape[1], _PRIOR_KEPT)
    for _ in range(2):
        first, shown = _weighed(ours[sample], theirs, kept, copied)
        kept = np.minimum(kept, shown)
    paired, partners = ours[sample[first.sure]], theirs[first.nearest[first.sure]]
    for at in range(ours.shape[1]):
        before, after = _recoding(paired[:, at], partners[:, at])
        if len(before):
            ours[:, at] = pl.Series(ours[:, at]).replace(before, after).to_numpy()
            kept[at] = _PRIOR_KEPT
    links, _ = _weighed(ours, theirs, kept, copied)
    return links._replace(nearest=distinct[links.nearest])


def _codes(new: pl.DataFrame, old: pl.DataFrame) -> tuple[Array, Array]:
    """Cells as small numbers, in the columns that vary most."""
    ranks = pl.concat([new, old]).select(pl.all().rank("dense"))
    levels = {column.name: column[new.height :].n_unique() for column in ranks}
    varied = sorted((name for name in levels if levels[name] > 1), key=lambda name: -levels[name])
    codes = np.empty((ranks.height, min(len(varied), _MOST_COLUMNS)), np.uint32)
    for at, name in enumerate(varied[:_MOST_COLUMNS]):
        codes[:, at] = ranks[name].to_numpy()
    return codes[: new.height], codes[new.height :]


def _drawn(rows: int) -> Integers:
    return np.random.default_rng(0).permutation(rows)[:_SAMPLE]


def _weighed(new: Array, old: Array, kept: Floats, copied: float) -> tuple[Links, Floats]:
    """The links, and each column's share of `kept` cells. `old` had a share of `copied` rows."""
    probes = _drawn(len(old))
    rows = np.vstack([new, old[probes]])
    ours, theirs = slice(len(new)), slice(len(new), None)
    frequency = np.empty(rows.shape, np.float32)
    for at, codes in enumerate(rows.T):
        counts = np.bincount(old[:, at], minlength=int(codes.max()) + 1)[codes]
        counts[theirs] -= 1  # an old row must not count itself, as a new one cannot
        frequency[:, at] = np.maximum(counts, 1) / (len(old) + 1)
    gains = np.log1p((kept / (1 - kept)).astype(np.float32) / frequency)
    partners = nearest(rows, old, gains, probes, kept)
    equal = old[partners] == rows
    by_chance = _by_chance(frequency, equal[theirs])
    sample = _drawn(len(new))
    kept, prior_odds = _edits(equal[sample], by_chance[sample])
    weight = _weight(equal, by_chance, kept) + np.log(prior_odds)
    sure = (weight[ours] > 0) & _beyond_chance(weight[ours], weight[theirs])
    # Where pairs do not stand out one by one, more of them may agree than chance explains.
    identical, doubtful = equal.all(axis=1), np.zeros(len(new), bool)
    close = (weight > np.quantile(weight[theirs], 1 - _CLOSE)) & sure.any()
    for alike in (identical, equal[:, kept > 1 / 2].all(axis=1), close):
        chance = copied + (1 - copied) * alike[theirs].mean()
        are_many = _exceeds(alike[ours][~sure & ~doubtful], chance, len(probes))
        if are_many and chance < _RARELY:
            sure |= alike[ours]
        elif are_many or (alike is identical and chance >= _MOSTLY):
            doubtful |= alike[ours]
    return Links(partners[ours], weight[ours], sure, doubtful & ~sure), kept


def _exceeds(alike: Mask, chance: float, probes: int) -> bool:
    """Whether more rows are alike than the share by `chance`, as measured on so many `probes`."""
    variance = len(alike) * chance * (1 - chance) * (1 + len(alike) / probes)
    expected = len(alike) * (chance + _EXCESS * min(chance, 1 - chance))
    return bool(alike.sum() > expected + _SURPRISE * np.sqrt(variance + 1))


def _by_chance(frequency: Array, equal: Array) -> Array:
    """How likely a look-alike is to share each cell. The last rows' look-alikes are so `equal`.

    A value's odds are its frequency's, raised in each column until they predict those rows.
    """
    odds, lift = frequency / (1 - frequency), np.ones(frequency.shape[1], np.float32)
    known, hits = odds[-len(equal) :], equal.sum(axis=0) + 1 / 2
    for _ in range(_STEPS):
        expected = (known * lift / (1 + known * lift)).sum(axis=0)
        lift *= hits / (len(equal) + 1 - hits) * (len(equal) + 1 - expected) / expected
    odds *= np.maximum(lift, 1)
    return np.asarray(odds / (1 + odds))


def _weight(equal: Array, by_chance: Array, kept: Floats) -> Floats:
    """The log likelihood ratio of an old row, whose cells are kept or else equal by chance."""
    share = kept.astype(np.float32)
    return np.asarray(np.log(1 - share + equal * share / by_chance).sum(axis=1), float)


def _edits(equal: Array, by_chance: Array) -> tuple[Floats, float]:
    """By expectation-maximisation: each column's kept share, and the odds that a row is old."""
    kept, odds = np.full(equal.shape[1], _PRIOR_KEPT), 1.0
    for _ in range(_STEPS):
        is_old = (1 + np.tanh((_weight(equal, by_chance, kept) + np.log(odds)) / 2)) / 2
        cells, rows = is_old @ (equal * kept / (kept + (1 - kept) * by_chance)), is_old.sum()
        kept = np.minimum((cells + _PRIOR_KEPT * _PRIOR_ROWS) / (rows + _PRIOR_ROWS), _MOST_KEPT)
        odds = (rows + 1) / (len(equal) - rows + 1)
    return kept, odds


def _beyond_chance(weight: Floats, look_alikes: Floats) -> Mask:
    """Benjamini and Hochberg's rule, with each p-value read from the look-alikes' weights."""
    heavier = len(look_alikes) - np.searchsorted(np.sort(look_alikes), weight)
    beyond = np.maximum(weight - look_alikes.max(), 0)
    p = (heavier + np.exp(-beyond / _TAIL)) / (len(look_alikes) + 1)
    ordered = np.sort(p)
    passing = ordered[ordered <= _FALSE_LINKS * np.arange(1, len(p) + 1) / len(p)]
    return np.asarray(p <= passing.max(initial=-1))


def _recoding(new: Array, old: Array) -> tuple[pl.Series, pl.Series]:
    """New values, and the other, old value that most of their pairs have in its place."""
    pairs = pl.DataFrame({"new": new, "old": old}).group_by("new", "old").len()
    rows = pl.col("len")
    usual = pairs.filter(rows >= _RECODED_PAIRS, 2 * rows > rows.sum().over("new"))
    usual = usual.filter(pl.col("new") != pl.col("old"))
    return usual["new"], usual["old"]
