"""Leaks to plant in a real table. No planted column has a telling name."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

COLUMN = "v1"


@dataclass(frozen=True)
class Host:
    """A clean table. `y` holds class codes or quantities."""

    x: pl.DataFrame
    y: np.ndarray
    classes: bool
    random: np.random.Generator

    def blurred(self, signal: float) -> np.ndarray:
        """A number of which the target explains this share."""
        noise = self.random.normal(size=len(self.y))
        return (self.y - self.y.mean()) / self.y.std() * signal**0.5 + noise * (1 - signal) ** 0.5

    def chosen(self, share: float) -> np.ndarray:
        return self.random.random(len(self.y)) < share


@dataclass(frozen=True)
class Leak:
    """A leaky table. An honest score leaves out `columns` and respects `units` or `times`."""

    x: pl.DataFrame
    y: np.ndarray
    code: str
    columns: tuple[str, ...] = (COLUMN,)
    units: np.ndarray | None = None
    times: np.ndarray | None = None


def _added(host: Host, values, code: str = "target_leak") -> Leak:
    return Leak(host.x.with_columns(pl.Series(COLUMN, values).alias(COLUMN)), host.y, code)


def noisy_copy(host: Host, signal: float) -> Leak:
    return _added(host, host.blurred(signal).round(3))


def entangled(host: Host, signal: float) -> Leak:
    """A noisy copy whose noise is half made of the honest columns."""
    ranks = host.x.select(pl.all().rank().fill_null(0)).to_numpy()
    mixed = ranks @ host.random.normal(size=ranks.shape[1])
    noise = (mixed - mixed.mean()) / mixed.std() + host.random.normal(size=len(mixed))
    return _added(
        host, (host.blurred(1) * signal**0.5 + noise * (0.5 - signal / 2) ** 0.5).round(3)
    )


def recoded(host: Host, kept: float) -> Leak:
    bands = (
        host.y if host.classes else np.searchsorted(np.quantile(host.y, [0.25, 0.5, 0.75]), host.y)
    )
    bands = np.where(host.chosen(kept), bands, host.random.permutation(bands))
    return _added(host, [f"kind {band}" for band in bands])


def filled_in(host: Host, share: float) -> Leak:
    high = host.y != np.bincount(host.y).argmax() if host.classes else host.y > np.median(host.y)
    values = np.where(high & host.chosen(share), host.random.random(len(high)).round(2), np.nan)
    return _added(host, pl.Series(values, nan_to_null=True))


def some_rows(host: Host, share: float) -> Leak:
    told = host.chosen(share)
    if host.classes:
        return _added(host, np.where(told, np.char.add("kind ", host.y.astype(str)), "open"))
    return _added(host, np.where(told, host.y, host.random.permutation(host.y)))


def exact_sum(host: Host, terms: int) -> Leak:
    parts = (host.random.normal(size=(terms - 1, len(host.y))) * 3 * host.y.std()).round(2)
    columns = {f"v{at + 1}": part for at, part in enumerate([host.y - parts.sum(axis=0), *parts])}
    return Leak(host.x.with_columns(**columns), host.y, "target_leak", tuple(columns))


def tracking_id(host: Host, signal: float) -> Leak:
    return _added(host, 1001 + host.blurred(signal).argsort().argsort(), "id_column")


def _copied(host: Host, share: float, change: Callable, code: str) -> Leak:
    again = np.flatnonzero(host.chosen(share))
    rows = np.append(np.arange(len(host.y)), again)
    x = pl.concat([host.x, change(host.x[again])], how="vertical_relaxed")
    order = host.random.permutation(len(rows))
    x = x[order].with_columns(pl.Series(COLUMN, [f"r{at:05}" for at in range(len(rows))]))
    return Leak(x, host.y[rows[order]], code, (), units=rows[order])


def copies(host: Host, share: float) -> Leak:
    return _copied(host, share, lambda x: x, "duplicates")


def respelt(host: Host, share: float) -> Leak | None:
    if pl.String not in host.x.dtypes:
        return None
    shout = pl.col(pl.String).str.to_uppercase().str.replace(" ", "  ")
    return _copied(host, share, lambda x: x.with_columns(shout), "duplicates")


def _shaken(host: Host, x: pl.DataFrame, size: float, every: int = 1) -> pl.DataFrame:
    varied = [s.name for s in host.x if s.dtype.is_numeric() and s.n_unique() > 10][::every]
    noise = {name: host.random.normal(0, size * host.x[name].std(), x.height) for name in varied}
    return x.with_columns(x[name] + pl.Series(noise[name]) for name in varied)


def jittered(host: Host, size: float) -> Leak:
    return _copied(host, 0.4, lambda x: _shaken(host, x, size), "duplicates")


def reworded(host: Host, changed: int) -> Leak:
    words = host.random.zipf(1.2, (len(host.y), 25)) % 5_000
    texts = pl.Series("v2", [" ".join(f"w{word}" for word in row) for row in words])

    def edit(text: str) -> str:
        row = np.array(text.split(), dtype=object)
        row[host.random.choice(len(row), changed, replace=False)] = "other"
        return " ".join(row)

    def change(x: pl.DataFrame) -> pl.DataFrame:
        return x.with_columns(pl.Series("v2", [edit(text) for text in x["v2"]]))

    written = Host(host.x.with_columns(texts), host.y, host.classes, host.random)
    return _copied(written, 0.4, change, "duplicates")


def revisits(host: Host, visits: int) -> Leak:
    """Entities measured again an uneven number of times, in shuffled rows."""
    sizes = host.random.geometric(1 / visits, len(host.y) // visits)
    rows = host.random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    x = _shaken(host, host.x[rows], 0.5, every=2)
    x = x.with_columns(pl.Series("v2", host.random.normal(size=len(rows)).round(3)))
    y = host.y[rows]
    if not host.classes:
        y = y + host.random.normal(0, 0.3 * y.std(), len(y))
    return Leak(x.with_columns(pl.Series(COLUMN, rows + 100)), y, "group_leak", units=rows)


def shared_effect(host: Host, signal: float) -> Leak:
    """Entities of ten rows that have nothing in common but a like target."""
    bands = host.blurred(signal).argsort().argsort() // 10
    units = host.random.permutation(bands.max() + 1)[bands]
    x = host.x.with_columns(pl.Series(COLUMN, [f"K{unit:03}" for unit in units]))
    return Leak(x, host.y, "group_leak", units=units)


def _dated(host: Host, signal: float, in_order: bool) -> Leak:
    """Dates under which the target wanders."""
    walk = host.random.normal(size=len(host.y)).cumsum()
    times = np.empty(len(walk), int)
    times[host.blurred(signal).argsort()] = walk.argsort()
    dates = (np.datetime64("2021-01-01") + (times // 3).astype("m8[D]")).astype(str)
    order = times.argsort() if in_order else np.arange(len(times))
    x = host.x.with_columns(pl.Series(COLUMN, dates))
    return Leak(x[order], host.y[order], "time_leak", times=times[order])


def dated_in_order(host: Host, signal: float) -> Leak:
    return _dated(host, signal, True)


def dated_shuffled(host: Host, signal: float) -> Leak:
    return _dated(host, signal, False)


STRENGTHS = {
    noisy_copy: (0.98, 0.8, 0.5, 0.25),
    recoded: (1, 0.85, 0.6),
    filled_in: (1, 0.6, 0.25),
    some_rows: (0.6, 0.3, 0.1),
    exact_sum: (2, 3),
    tracking_id: (0.95, 0.4),
    copies: (0.1, 0.4),
    respelt: (0.4,),
    jittered: (0.001, 0.02),
    reworded: (1, 3),
    revisits: (3, 20),
    shared_effect: (0.7, 0.3),
    dated_in_order: (0.5,),
    dated_shuffled: (0.7, 0.3),
    entangled: (0.9, 0.6, 0.3),
}


def planted(host: Host) -> Iterator[tuple[str, float, Leak]]:
    for plant, strengths in STRENGTHS.items():
        for strength in strengths:
            if (leak := plant(host, strength)) is not None:
                yield plant.__name__, strength, leak
