"""Dealing rows, alone or in units that must stay whole, into parts or folds ("bins")."""

import numpy as np

from heldout.core.arrays import Array
from heldout.data.parts import VALIDATION
from heldout.splits.balance import balance
from heldout.splits.quotas import scaled
from heldout.stats.codes import counts_of
from heldout.stats.deal import bin_type, deal_rows, rows_by_bin
from heldout.stats.draws import Draws

_POOL = 200  # units that are traded between bins at a time


def deal(
    strata: Array | None, units: Array | None, quotas: Array, draws: Draws, *, cover: bool = False
) -> Array:
    """Each row's bin, with units whole and the quotas met as nearly as the units allow.

    The largest units go first and single rows last, so that the small fill in around the large.
    Given enough units, no bin that has a quota stays empty. With `cover`, a stratum that is in
    only a few units is spread over the bins, even if it then misses its quotas by more.
    """
    if units is None:
        return deal_rows(strata, quotas, draws)
    strata = np.zeros(len(units), np.int8) if strata is None else strata
    table = _Deal(strata.astype(np.min_scalar_type(len(quotas))), units, quotas)
    several = np.flatnonzero(table.sizes > 1)
    several = several[draws.order(len(several))]
    by_size = several[np.argsort(-table.sizes[several], kind="stable")]
    largest, others = by_size[:_POOL], by_size[_POOL:]
    table.spread(largest, draws)
    table.trade(largest)
    table.spread(others, draws)
    table.fill_with_single_rows(draws)
    table.fill_empty_bins()
    if (table.held != quotas).any():
        pool = draws.some(len(table.sizes), _POOL)
        table.trade(pool)
        if cover and (spread := table.cover_strata()):
            table.trade(pool[~np.isin(table.leads[pool], spread)])
    return np.asarray(table.bins[units])


class _Deal:
    """The state of one deal: each unit's bin (−1 until dealt) and the rows that each bin holds."""

    def __init__(self, strata: Array, units: Array, quotas: Array) -> None:
        self.quotas = quotas
        self.sizes = counts_of(units, kind=np.int32)
        self.bins = np.full(len(self.sizes), -1, bin_type(quotas))
        self.held = np.zeros_like(quotas)
        # A unit is dealt with the rarest stratum that it has, which is the hardest to spread.
        by_rarity = np.argsort(quotas.sum(axis=1), kind="stable").astype(strata.dtype)
        rarest = np.full(len(self.sizes), len(quotas) - 1, strata.dtype)
        np.minimum.at(rarest, units, np.argsort(by_rarity).astype(strata.dtype)[strata])
        self.leads = by_rarity[rarest]
        shared = (self.sizes > 1)[units]
        self.shared_units, self.shared_strata = units[shared], strata[shared]

    def spread(self, chosen: Array, draws: Draws) -> None:
        """Lay each stratum's units round a circle, and cut it in proportion to the room left."""
        chosen = chosen[draws.order(len(chosen), self.leads[chosen])]
        room, turns = self._room(), draws.fractions(len(self.quotas))
        for alike in np.split(chosen, np.flatnonzero(np.diff(self.leads[chosen])) + 1):
            if len(alike):
                sizes, lead = self.sizes[alike], self.leads[alike[0]]
                places = ((np.cumsum(sizes) - sizes / 2) / sizes.sum() + turns[lead]) % 1
                cuts = np.cumsum(room[lead]) / room[lead].sum()
                self.bins[alike] = np.searchsorted(cuts, places, side="right")
        self.held = rows_by_bin(self.shared_strata, self.bins[self.shared_units], self.quotas.shape)

    def fill_with_single_rows(self, draws: Draws) -> None:
        single = self.sizes == 1
        quotas = scaled(self._room(), self.quotas.sum(axis=1) - self.held.sum(axis=1))
        self.bins[single] = deal_rows(self.leads[single], quotas, draws)
        self.held += quotas

    def fill_empty_bins(self) -> None:
        for empty in np.flatnonzero(self.quotas.any(axis=0) & ~self.held.any(axis=0)):
            spare = np.flatnonzero(self._members()[self.bins] > 1)
            if len(spare):
                self._move_smallest(spare, int(empty))

    def cover_strata(self) -> list[int]:
        """Move a spare unit into each bin that lacks a stratum. Returns the strata that moved."""
        moved = []
        for to in sorted(range(self.quotas.shape[1]), key=lambda at: at == VALIDATION):
            budget = self.quotas[:, to].sum() / 2
            for stratum in np.flatnonzero((self.held[:, to] == 0) & (self.quotas[:, to] > 0)):
                alike = np.flatnonzero(self.leads == stratum)
                spare = alike[np.bincount(self.bins[alike])[self.bins[alike]] > 1]
                if len(spare) and self.sizes[spare].min() <= budget:
                    budget -= self._move_smallest(spare, to)
                    moved.append(int(stratum))
        return moved

    def trade(self, pool: Array) -> None:
        """Move and swap these units until the rows dealt so far are shared as the quotas are."""
        if not len(pool):
            return
        done = self.held.sum(axis=1) / np.maximum(self.quotas.sum(axis=1), 1)
        excess = self.held - self.quotas * done[:, None]
        contents = self._contents(pool)
        bins = balance(contents, self.bins[pool], excess, self.quotas, self._members())
        self._move(pool, contents, bins)

    def _room(self) -> Array:
        return np.asarray(np.maximum(self.quotas - self.held, 0))

    def _members(self) -> Array:
        return np.asarray(rows_by_bin(None, self.bins, (1, self.quotas.shape[1]))[0])

    def _contents(self, pool: Array) -> Array:
        """Rows by stratum for each unit of the pool."""
        place = np.full(len(self.sizes), -1, np.int16)
        place[pool] = np.arange(len(pool))
        places = place[self.shared_units]
        contents = np.zeros((len(pool), len(self.quotas)), np.int64)
        np.add.at(contents, (places[places >= 0], self.shared_strata[places >= 0]), 1)
        single = np.flatnonzero(self.sizes[pool] == 1)
        contents[single, self.leads[pool[single]]] = 1
        return contents

    def _move_smallest(self, among: Array, to: int) -> int:
        smallest = among[[np.argmin(self.sizes[among])]]
        self._move(smallest, self._contents(smallest), np.array([to]))
        return int(self.sizes[smallest[0]])

    def _move(self, pool: Array, contents: Array, bins: Array) -> None:
        np.subtract.at(self.held.T, self.bins[pool], contents)
        np.add.at(self.held.T, bins, contents)
        self.bins[pool] = bins
